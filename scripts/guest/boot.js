// Runs one command in a new guest, as an ordinary user in a login session. The guest sees the checkout and Node, read-only.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from '../toolchain.js';
import { USER } from './image.js';

const DEADLINE_MS = 40 * 60_000;

/** The mounts and the guest's processes end with their namespaces. It keeps its memory in $TMPDIR. */
const ENTER = `
  mount --bind -o ro "$1" host/project
  mount -t tmpfs -o size=3G none memory
  shift
  TMPDIR=$PWD/memory setsid --wait "$@"`;

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

function writeJob(host, command) {
  const script = `cd /mnt/project && exec ${command.map(quote).join(' ')}`;
  const job = `cp /mnt/node /usr/local/bin/node
    runuser --login ${USER} --command ${quote(script)} </dev/null >/mnt/output 2>&1
    echo $? >/mnt/status`;
  writeFileSync(join(host, 'job.sh'), job);
}

/** Resolves with its exit status and all that it printed. Changes to the disk are thrown away. */
export async function runInGuest(image, command) {
  const scratch = mkdtempSync(join(tmpdir(), 'spawn-contained-guest-'));
  try {
    const host = join(scratch, 'host');
    for (const folder of ['host/project', 'memory']) mkdirSync(join(scratch, folder), { recursive: true });
    writeFileSync(join(host, 'node'), readFileSync(realpathSync(process.execPath)), { mode: 0o755 });
    writeJob(host, command);
    const kernel = [
      ...['env', `LD_PRELOAD=${join(image, 'preload.so')}`, join(image, 'kernel')],
      ...['mem=2G', 'uml_dir=.', `ubd0=changes,${join(image, 'disk')}`, `hostfs=${host}`],
      ...['root=/dev/ubda', 'rw', 'con=null', 'con0=null,fd:1', 'apparmor=0', 'systemd.unit=job.service'],
    ];
    const namespaces = ['--mount', '--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
    const options = { cwd: scratch, stdio: ['ignore', 'pipe', 'pipe'], timeout: DEADLINE_MS, killSignal: 'SIGKILL' };
    const guest = spawn('unshare', [...namespaces, 'sh', '-ec', ENTER, 'sh', root, ...kernel], options);
    let log = '';
    for (const stream of [guest.stdout, guest.stderr]) {
      stream.on('data', (chunk) => {
        log += chunk;
      });
    }
    await once(guest, 'close');
    const read = (name) => (existsSync(join(host, name)) ? readFileSync(join(host, name), 'utf8') : '');
    if (read('status')) return { status: Number(read('status')), output: read('output') };
    return { status: 1, output: `${read('output')}\nThe guest ended early. Its console said:\n${log.slice(-4000)}` };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
