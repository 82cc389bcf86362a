// From an abort until the root has exited and the stdout that every member holds has ended.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawn } from 'spawn-contained/child_process';
import { interleave, ratio, timed } from './support/measure.js';
import { loadExeca } from './support/peers.js';

export const platforms = ['linux'];

const stdio = ['ignore', 'pipe', 'inherit'];
const SCRIPTS = {
  'a pipeline': 'seq 1000 | while read x; do echo $x; sleep 0.05; done',
  'a tree of 100': 'for i in $(seq 99); do sleep 60 & done; echo; wait',
};

async function cancel(start) {
  const aborter = new AbortController();
  const child = start(aborter.signal).on('error', () => {});
  await once(child.stdout, 'data');
  await sleep(70); // Until every member has exec'd.
  const ms = await timed(() => {
    aborter.abort();
    return new Promise((resolve) => child.on('close', resolve));
  });
  await sleep(20); // The dead are still being reaped, which must not be charged to the next sample.
  return ms;
}

export default async function () {
  const execa = await loadExeca();
  const results = [];
  for (const [name, script] of Object.entries(SCRIPTS)) {
    const options = { stdio, killDescendants: true, reject: false, buffer: false };
    const medians = await interleave(61, {
      ours: () => cancel((signal) => spawn('bash', ['-c', script], { stdio, signal })),
      theirs: () =>
        cancel((cancelSignal) => execa('bash', ['-c', script], { ...options, cancelSignal }).nodeChildProcess),
    });
    results.push(ratio({ work: `cancel ${name}`, peer: "execa's killDescendants", atMost: 2, ...medians }));
  }
  return results;
}
