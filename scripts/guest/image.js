// A Debian 12 disk with systemd, Docker and rootless Podman, and the user-mode Linux kernel that boots it.
import { copyFileSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fingerprint } from '../cache.js';
import { apt, cached, run } from '../toolchain.js';

export const USER = 'tester';

const PRELOAD = 'scripts/guest/whole-xstate.c';

const PACKAGES = [
  ...['user-mode-linux', 'kmod', 'systemd-sysv', 'libpam-systemd', 'dbus-user-session', 'sudo', 'procps'],
  ...['docker.io', 'podman', 'crun', 'uidmap', 'catatonit', 'busybox-static', 'libstdc++6'],
];

const FILES = {
  'etc/hostname': 'guest',
  'etc/hosts': '127.0.0.1 localhost guest',
  'etc/resolv.conf': '',
  'etc/modules-load.d/overlay.conf': 'overlay',
  'etc/sudoers.d/tester': `${USER} ALL=(ALL) NOPASSWD: ALL`,
  // There is no network.
  'etc/docker/daemon.json': JSON.stringify({ bridge: 'none', iptables: false, 'ip-masq': false }),
  'etc/containers/containers.conf': '[containers]\nnetns = "none"',
  'etc/systemd/system/job.service': `[Unit]
Wants=dbus.service docker.socket systemd-logind.service systemd-user-sessions.service
After=dbus.service docker.socket systemd-logind.service systemd-user-sessions.service
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
Type=oneshot
ExecStart=/bin/mount -t hostfs none /mnt
ExecStart=/bin/sh /mnt/job.sh`,
};

function furnish(system) {
  for (const [path, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(system, path)), { recursive: true });
    rmSync(join(system, path), { force: true });
    writeFileSync(join(system, path), `${text}\n`);
  }
  const [release] = readdirSync(join(system, 'usr/lib/uml/modules'));
  mkdirSync(join(system, 'usr/lib/modules'), { recursive: true });
  symlinkSync(`../uml/modules/${release}`, join(system, 'usr/lib/modules', release));
  run('chroot', [system, 'depmod', release]);
  run('chroot', [system, 'useradd', '--create-home', '--groups', 'docker', USER]);
}

/** The folder that holds `kernel`, its `preload.so` and `disk`. Building it takes a minute or two, and root. */
export function guestImage() {
  return cached(`guest-${fingerprint(['scripts/guest/image.js', PRELOAD])}`, (folder) => {
    apt(['mmdebstrap', 'e2fsprogs', 'gcc']);
    const system = join(folder, 'system');
    mkdirSync(folder, { recursive: true });
    const options = ['--quiet', '--mode=unshare', '--variant=apt', '--dpkgopt=force-unsafe-io'];
    run('mmdebstrap', [...options, `--include=${PACKAGES}`, 'bookworm', system]);
    furnish(system);
    copyFileSync(join(system, 'usr/bin/linux.uml'), join(folder, 'kernel'));
    run('gcc', ['-O2', '-Wall', '-Werror', '-shared', '-fPIC', PRELOAD, '-o', join(folder, 'preload.so')]);
    run('mke2fs', ['-q', '-t', 'ext4', '-d', system, join(folder, 'disk'), '3G']);
    rmSync(system, { recursive: true });
  });
}
