import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { native } from '../../dist/native.js';

export const windows = process.platform === 'win32';
export const wine = process.env.SPAWN_CONTAINED_TEST_WINE === '1';
export const linux = process.platform === 'linux';
export const darwin = process.platform === 'darwin';
export const superuser = process.getuid?.() === 0;
export const node = process.execPath;
export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));
export const cli = join(projectRoot, 'dist', 'cli', 'bin.cjs');

/** Graces for tests that are not about the graces. */
export const quick = { stdinGraceMs: 100, termGraceMs: 100 };
/** Longer than any test may take, to prove that a wait ends early. */
export const endless = { stdinGraceMs: 600_000, termGraceMs: 600_000 };

/** Runs the macOS tracker in place of the subreaper. */
export const trackerOnly = { [Symbol.for('spawn-contained.trackerOnly')]: true };

/** Arguments for Node to run this code, and to exit after a minute at the latest. */
export function script(code) {
  return ['-e', `setTimeout(() => process.exit(99), 60000).unref(); ${code}`];
}

/** Code that keeps a script running until it self-destructs. */
export const idle = 'setInterval(() => {}, 1000);';

/** Code that starts a detached `helper`, which runs `code` and prints nothing, and prints its pid once it is ready. */
export function startsHelper(code = '', stdio = "'ignore'") {
  const args = JSON.stringify(script(`${code} process.send(0, () => process.disconnect()); ${idle}`));
  return `const helper = require('child_process').spawn(process.execPath, ${args},
      { detached: true, stdio: [${stdio}, ${stdio}, ${stdio}, 'ipc'] });
    helper.on('message', () => console.log(helper.pid));`;
}

export function record(pid) {
  // A pid that was misread must neither pass for a dead process's nor be signalled.
  if (!(Number.isInteger(pid) && pid > 0)) throw new Error(`${pid} is no pid`);
  return native().listProcesses([pid])[0];
}

export function isAlive(pid) {
  return record(pid)?.zombie === false;
}

/** Zombies included. On Windows an older process can name an earlier holder of the pid as its parent. */
export function childrenOf(pid) {
  const all = native().listProcesses();
  const since = BigInt(all.find((parent) => parent.pid === pid)?.start ?? 0);
  return all.filter(({ ppid, start }) => ppid === pid && (!windows || BigInt(start) >= since));
}

/** Kills a process that the test started, at the test's end, if that very process is still there. */
export function killAfterTest(pid) {
  const id = record(pid);
  if (id) onTestFinished(() => void native().signalProcess(id, 9));
  return pid;
}

/** Linux only. */
export function descriptorCount(pid = process.pid) {
  return readdirSync(`/proc/${pid}/fd`).length;
}

export function tempDir() {
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), 'spawn-contained-')));
  onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 10 }));
  return folder;
}

/** Resolves with the next line, and leaves the stream flowing. */
export function nextLine(stream) {
  return new Promise((resolve, reject) => {
    let seen = '';
    const onEnd = () => reject(new Error(`The stream ended without a line: ${seen}`));
    const onData = (chunk) => {
      seen += chunk;
      if (!seen.includes('\n')) return;
      stream.off('data', onData).off('end', onEnd);
      resolve(seen.split(/\r?\n/)[0]);
    };
    stream.on('data', onData).on('end', onEnd);
  });
}

/**
 * For a control, which must not look before containment would have acted. Has `end` do the same to a contained twin,
 * and waits until the helper whose pid that prints has been ended.
 */
export async function outlast(twin, end = () => {}) {
  const helper = Number(await nextLine(twin.stdout));
  end(twin);
  await vi.waitUntil(() => !isAlive(helper), { timeout: 20_000, interval: 20 });
}

/** All that a child prints, and how it ends. */
export async function outcome(child) {
  const [stdout, stderr, [code, signal]] = await Promise.all([
    child.stdout ? text(child.stdout) : '',
    child.stderr ? text(child.stderr) : '',
    once(child, 'close'),
  ]);
  return { code, signal, stdout, stderr };
}

/** Runs a command uncontained, from the project's folder, where scripts can require('spawn-contained'). */
export function start(command, args, options) {
  const child = spawn(command, args, { cwd: projectRoot, ...options });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

export function run(command, args, options) {
  return outcome(start(command, args, options));
}

/** What a call throws. */
export function thrownBy(call) {
  try {
    call();
  } catch (error) {
    return error;
  }
  throw new Error('The call did not throw');
}
