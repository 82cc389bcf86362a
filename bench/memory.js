// Whether the harness grows over 10,000 cycles, half of them a spawn and a close and half a plain exec(),
// after a warm-up that lets the heap find its size.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { spawnContained } from 'spawn-contained';
import { exec } from 'spawn-contained/child_process';
import { amount, ratio } from './support/measure.js';

export const platforms = ['linux'];

async function usageAfter(cycles) {
  for (let cycle = 0; cycle < cycles; cycle++) {
    const child = cycle % 2 ? exec('true') : spawnContained('cat');
    await Promise.all([once(child, 'close'), cycle % 2 ? child.closed : child.close()]);
  }
  for (let pass = 0; pass < 3; pass++) {
    await nextTurn();
    globalThis.gc();
  }
  const { rss, heapUsed, external } = process.memoryUsage();
  const count = (folder) => readdirSync(`/proc/self/${folder}`).length;
  return { rss: rss / 1e6, heap: (heapUsed + external) / 1e6, descriptors: count('fd'), threads: count('task') };
}

export default async function () {
  const before = await usageAfter(5000);
  const after = await usageAfter(10_000);
  const growth = (work, name) => {
    return ratio({ work, peer: 'before them', ours: after[name], theirs: before[name], unit: 'MB', atMost: 1.1 });
  };
  return [
    growth('resident memory after 10,000 cycles', 'rss'),
    growth('live heap after 10,000 cycles', 'heap'),
    amount({ work: 'descriptors gained', value: after.descriptors - before.descriptors, atMost: 0 }),
    amount({ work: 'threads gained', value: after.threads - before.threads, atMost: 0 }),
  ];
}
