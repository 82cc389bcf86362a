// A test's fake clock must not stop news of a real process, as it does not with child_process.

import { runInThisContext } from 'node:vm';

export const { setTimeout, clearTimeout, setImmediate, setInterval, clearInterval } =
  process.getBuiltinModule('node:timers');

/** Jest gives each test a copy of `process`, and fakes that one's. */
const realProcess: NodeJS.Process = runInThisContext('process');

export function nextTick<Args extends unknown[]>(callback: (...args: Args) => unknown, ...args: Args): void {
  realProcess.nextTick(callback, ...args);
}

export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}
