// A Debian 13 system in a folder of the cache, for tools that older hosts lack: Wine 10 and qemu-user 10.
// It needs root. Every mount is made in a mount namespace of its own, so none outlives the command.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { apt, cacheDir } from './toolchain.js';

export const trixieDir = cacheDir('trixie');

const PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

const BOOTSTRAP = `
  test -e "$1/.complete" && exit
  rm -rf --one-file-system "$1"
  debootstrap --variant=minbase trixie "$1"
  cp /etc/hosts "$1/etc/hosts"
  mount -t proc proc "$1/proc"
  mount --rbind /dev "$1/dev"
  DEBIAN_FRONTEND=noninteractive chroot "$1" apt-get install -y --no-install-recommends wine wine64 qemu-user
  chroot "$1" apt-get clean
  touch "$1/.complete"`;

const ENTER = `
  root=$1 cwd=$2; shift 2
  mount -t proc proc "$root/proc"
  mount --rbind /dev "$root/dev"
  while [ "$1" != -- ]; do mkdir -p "$root$2"; mount --bind "$1" "$root$2"; shift 2; done; shift
  exec chroot "$root" env -C "$cwd" "$@"`;

/** Creates the system unless it is there, which takes a few minutes. Concurrent callers wait for the first. */
export function ensureTrixie() {
  if (process.getuid?.() !== 0) throw new Error('The Debian 13 chroot needs Linux and root. Run this with sudo.');
  if (existsSync(`${trixieDir}/.complete`)) return;
  apt(['debootstrap']);
  mkdirSync(cacheDir(), { recursive: true });
  const script = ['unshare', '--mount', 'sh', '-ec', BOOTSTRAP, 'sh', trixieDir];
  const { status } = spawnSync('flock', [`${trixieDir}.lock`, ...script], { stdio: ['ignore', 2, 2] });
  if (status !== 0) throw new Error(`Could not set up Debian 13 in ${trixieDir}; the output above says why.`);
}

/**
 * The `[file, args]` that run `command` (an array) in the system, with only `env` as its environment. `binds` maps
 * folders of the host to their paths inside. The command is pid 1's only child in a PID namespace of its own, so
 * whatever it leaves running ends with it.
 */
export function trixieCommand(command, { binds = {}, cwd = '/', env = {} } = {}) {
  const namespaces = ['--mount', '--pid', '--fork', '--kill-child'];
  const pairs = Object.entries({ PATH, HOME: '/root', LANG: 'C.UTF-8', ...env }).map((pair) => pair.join('='));
  const init = ['sh', '-c', '"$@"; exit', 'sh'];
  const inside = ['env', '-i', ...pairs, ...init, ...command];
  return [
    'unshare',
    [...namespaces, 'sh', '-ec', ENTER, 'sh', trixieDir, cwd, ...Object.entries(binds).flat(), '--', ...inside],
  ];
}

/** Runs `command` in the system, and throws if it fails. Takes the options of `trixieCommand()`. */
export function runInTrixie(command, options) {
  execFileSync(...trixieCommand(command, options), { stdio: ['ignore', 'inherit', 'inherit'] });
}
