// The time until all of a tree is gone. Each member holds the same stdout, so on both sides the pipe's end marks the
// last death. For us the clock also runs until close() has resolved, which is when the last one has been reaped.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawnContained } from 'spawn-contained';
import { interleave, ratio, timed } from './support/measure.js';

export const platforms = ['linux'];

const stdio = ['ignore', 'pipe', 'inherit'];
const script = (size) => ['-c', `i=1; while [ $i -lt ${size} ]; do sleep 60 & i=$((i+1)); done; echo; exec sleep 60`];

async function untilAsleep(root, size) {
  await once(root.stdout, 'data');
  const children = readFileSync(`/proc/${root.pid}/task/${root.pid}/children`, 'utf8').trim().split(' ');
  if (children.length !== size - 1) throw new Error(`Wanted ${size} processes and got ${children.length + 1}`);
  for (const pid of [root.pid, ...children]) {
    while (!readFileSync(`/proc/${pid}/stat`, 'utf8').includes('(sleep) S')) await sleep(1);
  }
}

async function closeTree(size, termGraceMs) {
  const root = spawnContained('sh', script(size), { stdio, stdinGraceMs: 0, termGraceMs });
  await untilAsleep(root, size);
  return timed(() => Promise.all([once(root.stdout, 'end'), root.close()]));
}

async function killGroup(size) {
  const root = spawn('sh', script(size), { stdio, detached: true });
  await untilAsleep(root, size);
  const ms = await timed(() => {
    process.kill(-root.pid, 'SIGKILL');
    return once(root, 'close');
  });
  await sleep(20); // The system's reaper is still at work, which must not be charged to the next sample.
  return ms;
}

export default async function () {
  const stages = { SIGKILL: 0, SIGTERM: 2000 };
  const results = [];
  for (const [stage, graceMs] of Object.entries(stages)) {
    const peer = await interleave(31, { ours: () => closeTree(100, graceMs), theirs: () => killGroup(100) });
    results.push(ratio({ work: `end a tree of 100 by ${stage}`, peer: 'SIGKILL to a group', atMost: 2, ...peer }));
    const growth = await interleave(11, {
      ours: () => closeTree(1000, graceMs),
      theirs: () => closeTree(100, graceMs),
    });
    results.push(ratio({ work: `end a tree of 1000 by ${stage}`, peer: 'a tree of 100', atMost: 12, ...growth }));
  }
  return results;
}
