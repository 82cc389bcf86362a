import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { runHarness } from 'spawn-contained/testing';
import { expect, inject } from 'vitest';
import { root } from '../../scripts/toolchain.js';

export const tarball = inject('tarball');

/** A user's shell: without the variables that `npm run` adds, but for the folder of Node's headers. */
export const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_nodedir)|NODE_PATH$)/i.test(name)),
);

/** Runs `[file, ...args]`, and rejects with its output if it fails. */
export async function exec([file, ...args], cwd, options = {}) {
  const shell = process.platform === 'win32' && file === 'npm';
  const running = promisify(execFile)(file, args, { cwd, env, shell, timeout: 550_000, ...options });
  running.child.stdin.end();
  return running.catch((error) => {
    throw new Error(`${error.killed ? 'Timed out. ' : ''}${error.message}\n${error.stdout}`);
  });
}

export function scratchFolder() {
  return mkdtempSync(join(inject('scratch'), 'app-'));
}

/** A user's project outside the checkout, with nothing installed yet. */
export function createApp() {
  const app = scratchFolder();
  cpSync(join(root, 'test/package/app'), app, { recursive: true });
  writeFileSync(join(app, 'package.json'), '{ "name": "app", "private": true }');
  return app;
}

export async function installedApp(...others) {
  const app = createApp();
  await exec(['npm', 'install', '--prefer-offline', tarball, ...others], app);
  return app;
}

// The tracker can miss a double-forked daemon.
const SHAPE = process.platform === 'darwin' ? 'detached-helper' : 'daemon';

/** Has a harness start a hostile server, then SIGKILLs the harness. */
function crash([command, ...args], cwd, settleMs) {
  const harness = (server) => ({ command, args: [...args, server.command, ...server.args], env: server.env, cwd });
  return runHarness({ harness, server: SHAPE, ending: 'sigkill', startTimeoutMs: 100_000, settleMs });
}

export async function expectContained(command, app) {
  const { started, survivors, output } = await crash(command, app, 20_000);
  expect(started.length, output).toBeGreaterThan(1);
  expect(survivors, output).toEqual([]);
}

export async function expectLeak(command, app) {
  expect((await crash(command, app, 500)).survivors).not.toEqual([]);
}
