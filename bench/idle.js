// What a keeper costs while nothing happens, as /proc tells it.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawnContained } from 'spawn-contained';
import { amount } from './support/measure.js';

export const platforms = ['linux'];

const WATCH_SECONDS = 10;

function total(pid, file, names) {
  const lines = readFileSync(`/proc/${pid}/${file}`, 'utf8').matchAll(new RegExp(`^(?:${names}):\\s+(\\d+)`, 'gm'));
  return [...lines].reduce((sum, [, number]) => sum + Number(number), 0);
}

export default async function () {
  // The kernel counts an executable's pages as private while only one process maps them, so there are two keepers.
  const trees = [spawnContained('cat'), spawnContained('cat')];
  const keeper = total(trees[0].pid, 'status', 'PPid');
  const switches = () => total(keeper, 'status', 'voluntary_ctxt_switches|nonvoluntary_ctxt_switches');
  const privateKb = () => total(keeper, 'smaps_rollup', 'Private_Clean|Private_Dirty');
  await sleep(1000);
  const before = switches();
  await sleep(WATCH_SECONDS * 1000);
  const wakeUps = switches() - before;
  const besideAnother = privateKb();
  await trees[1].close();
  const detail = `${privateKb()} KB when no other keeper shares its code`;
  await trees[0].close();
  return [
    amount({ work: "an idle keeper's private memory", value: besideAnother, unit: 'KB', atMost: 256, detail }),
    amount({ work: `an idle keeper's wake-ups in ${WATCH_SECONDS} s`, value: wakeUps, atMost: 0 }),
  ];
}
