// What processes cost, as /proc tells it.
import { closeSync, fsyncSync, openSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export const WATCH_SECONDS = 10;

export function total(pid, file, names) {
  const lines = readFileSync(`/proc/${pid}/${file}`, 'utf8').matchAll(new RegExp(`^(?:${names}):\\s+(\\d+)`, 'gm'));
  return [...lines].reduce((sum, [, number]) => sum + Number(number), 0);
}

export function childrenOf(pid) {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);
}

export const treeOf = (pid) => [pid, ...childrenOf(pid).flatMap(treeOf)];

/** Dirty private memory. */
export function privateKb(pids) {
  return pids.reduce((sum, pid) => {
    // The pages of a file that was just built count as dirty until they are on disk.
    const executable = openSync(`/proc/${pid}/exe`);
    fsyncSync(executable);
    closeSync(executable);
    return sum + total(pid, 'smaps_rollup', 'Private_Dirty');
  }, 0);
}

export async function wakeUpsOf(pid) {
  const switches = () => total(pid, 'status', 'voluntary_ctxt_switches|nonvoluntary_ctxt_switches');
  await sleep(1000);
  const before = switches();
  await sleep(WATCH_SECONDS * 1000);
  return switches() - before;
}
