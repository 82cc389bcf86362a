// What sampling costs, and how far a tree gets past its limit. `daemons: 'spare'` has it sampled on any machine.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawnContained } from 'spawn-contained';
import { amount, interleave, median, ratio, timed } from './support/measure.js';
import { total, WATCH_SECONDS } from './support/proc.js';

export const platforms = ['linux'];

const MIB = 2 ** 20;
const sampled = (memoryBytes) => ({ daemons: 'spare', stdinGraceMs: 0, limits: { memoryBytes, tasks: 10_000 } });
const cpuMsOf = (pid) => Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, 'utf8'), 10) / 1e6;

async function cost(size) {
  const source = `n=${size}; while [ $((n -= 1)) -gt 0 ]; do sleep 60 & done; echo up; exec sleep 60`;
  const tree = spawnContained('sh', ['-c', source], sampled(2 ** 40));
  await once(tree.stdout, 'data');
  const keeper = total(tree.pid, 'status', 'PPid');
  const read = () => [cpuMsOf(keeper), total(keeper, 'status', 'voluntary_ctxt_switches')];
  const before = read();
  await sleep(WATCH_SECONDS * 1000);
  const [cpuMs, looks] = read().map((value, index) => (value - before[index]) / WATCH_SECONDS);
  await tree.close();
  return amount({
    work: `sampling a tree of ${size}`,
    value: cpuMs / 10,
    unit: '% CPU',
    detail: `${looks} looks a second`,
  });
}

/** The server says how much it holds after each megabyte. */
async function overshoot() {
  const leak = `const kept = []; setTimeout(() => process.exit(), 20000); setInterval(() => {
    kept.push(Buffer.alloc(${MIB}, 1));
    console.log(/RssAnon:\\s+(\\d+)/.exec(require('fs').readFileSync('/proc/self/status', 'utf8'))[1]) }, 10)`;
  const tree = spawnContained(process.execPath, ['-e', leak], sampled(128 * MIB));
  return Number((await text(tree.stdout)).trim().split('\n').at(-1)) / 1024 - 128;
}

export default async function () {
  const spawning = (options) => () => timed(() => spawnContained('/bin/true', options).closed);
  const medians = await interleave(300, { ours: spawning(sampled(2 ** 30)), theirs: spawning({ daemons: 'spare' }) });
  const results = [ratio({ work: 'spawn /bin/true, sampled', peer: 'without limits', ...medians })];
  for (const size of [3, 100, 1000]) results.push(await cost(size));
  const overshoots = [];
  for (let round = 0; round < 7; round++) overshoots.push(await overshoot());
  const detail = `at most ${Math.max(...overshoots).toFixed(1)} MiB`;
  return [
    ...results,
    amount({ work: 'past the limit, at 100 MiB a second', value: median(overshoots), unit: 'MiB', detail }),
  ];
}
