import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawnContained } from 'spawn-contained';
import { vi } from 'vitest';
import { childrenOf, idle, killAfterTest, nextLine, node, outcome, record, script } from '../support/index.js';

/** fixtures/probe.c. Windows only. */
export const probe = process.env.SPAWN_CONTAINED_TEST_PROBE;

export function contained(command, args, options) {
  return outcome(spawnContained(command, args, options));
}

export function writeBatch(folder, name, ...lines) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), ['@echo off', ...lines, ''].join('\r\n'));
  return join(folder, name);
}

/** A script that prints its arguments as JSON, and a .cmd file that passes its own on as npm's do. */
export function writeEcho(folder) {
  const shim = writeBatch(folder, 'echo-args.cmd', `"${node}" "%~dp0echo-args.cjs" %*`);
  const script = join(folder, 'echo-args.cjs');
  writeFileSync(script, 'console.log(JSON.stringify(process.argv.slice(2)))');
  return { shim, script };
}

/** Code that starts a Node script, and prints its pid. */
export const startScript = (code, options) =>
  `{ const child = require('child_process').spawn(process.execPath, ${JSON.stringify(script(code))}, ${JSON.stringify(options)});
     child.unref(); console.log(child.pid); }`;

export const startDaemon = startScript(idle, { detached: true, stdio: 'ignore' });

/** The pid that a child prints next. */
export const pidFrom = async (child) => killAfterTest(Number(await nextLine(child.stdout)));

/** The pid of the keeper of a root's tree, once it runs. */
export async function keeperOf(root) {
  const owner = record(root).ppid;
  const { pid } = await vi.waitUntil(() => childrenOf(owner).find(({ role }) => role === 'keeper'), 20_000);
  return pid;
}
