// How long a spawn blocks the event loop on Windows, and what the keeper holds. `npm run bench:windows` runs it under Wine.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawnContained } from 'spawn-contained';
import { native } from '../dist/native.js';
import { interleave, ratio } from './support/measure.js';

export const platforms = ['win32'];

const PROGRAM = 'hostname.exe';
/** Longer than a keeper without trees stays. */
const KEEPER_GONE_MS = 700;

async function blocking(start, pauseMs) {
  await sleep(pauseMs);
  const began = performance.now();
  const child = start(PROGRAM);
  const ms = performance.now() - began;
  await Promise.all([once(child, 'close'), child.closed]);
  return ms;
}

async function compare(work, rounds, pauseMs) {
  const medians = await interleave(rounds, {
    ours: () => blocking(spawnContained, pauseMs),
    theirs: () => blocking(spawn, pauseMs),
  });
  return ratio({ work, peer: 'child_process.spawn', ...medians });
}

/** The peer is an idle cmd.exe, since a working set includes the system's own code. */
async function keeperMemory(count) {
  const trees = Array.from({ length: count }, () => spawnContained('cmd.exe'));
  await sleep(2000);
  const children = native()
    .listProcesses()
    .filter(({ ppid }) => ppid === process.pid);
  const megabytes = (pick) => children.find(pick).rssBytes / 1e6;
  const [ours, theirs] = [megabytes(({ role }) => role === 'keeper'), megabytes(({ pid }) => pid === trees[0].pid)];
  await Promise.all(trees.map((tree) => tree.close()));
  return ratio({ work: `the keeper's working set, with ${count} open`, peer: 'cmd.exe', ours, theirs, unit: 'MB' });
}

export default async function () {
  return [
    await compare('a spawn blocks, with a keeper running', 100, 0),
    await compare('a spawn blocks, and starts the keeper', 21, KEEPER_GONE_MS),
    await keeperMemory(1),
    await keeperMemory(50),
  ];
}
