// An X server of the test's own, which stands for the user's display.
import { spawn, spawnSync } from 'node:child_process';
import { linux, nextLine } from './index.js';

export const hasX = linux && ['Xvfb', 'xterm'].every((name) => spawnSync('which', [name]).status === 0);

/** Resolves with its `DISPLAY` and a function that stops it. It stops by itself after a quarter of an hour. */
export async function startDisplay() {
  const args = ['900', 'Xvfb', '-displayfd', '1', '-noreset', '-nolisten', 'tcp'];
  const server = spawn('timeout', args, { stdio: ['ignore', 'pipe', 'ignore'] });
  return { DISPLAY: `:${await nextLine(server.stdout)}`, stop: () => void server.kill() };
}
