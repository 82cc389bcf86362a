// What a keeper costs while nothing happens, as /proc tells it.
import { spawnContained } from 'spawn-contained';
import { amount } from './support/measure.js';
import { privateKb, total, WATCH_SECONDS, wakeUpsOf } from './support/proc.js';

export const platforms = ['linux'];

export default async function () {
  const tree = spawnContained('cat');
  const keeper = total(tree.pid, 'status', 'PPid');
  const wakeUps = await wakeUpsOf(keeper);
  const memory = privateKb([keeper]);
  await tree.close();
  return [
    amount({ work: "an idle keeper's dirty private memory", value: memory, unit: 'KB', atMost: 256 }),
    amount({ work: `an idle keeper's wake-ups in ${WATCH_SECONDS} s`, value: wakeUps, atMost: 0 }),
  ];
}
