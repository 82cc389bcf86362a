// A test's fake clock must not stop news of a real process, as it does not with child_process.
import * as timers from 'node:timers';
import { runInThisContext } from 'node:vm';

export const { setTimeout, clearTimeout, setImmediate, setInterval, clearInterval } = timers;

/** Jest gives each test a copy of `process`, and fakes that one's. */
export const nextTick: typeof process.nextTick = runInThisContext('process').nextTick;

export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}
