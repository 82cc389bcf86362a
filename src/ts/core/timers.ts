// A test's fake clock must not stop news of a real process, as it does not with child_process.

export const { setTimeout, clearTimeout, setImmediate, setInterval, clearInterval } =
  process.getBuiltinModule('node:timers');

let realProcess: NodeJS.Process | undefined;

export function nextTick<Args extends unknown[]>(callback: (...args: Args) => unknown, ...args: Args): void {
  // Jest gives each test a copy of `process`, and fakes that one's.
  realProcess ??= process.getBuiltinModule('node:vm').runInThisContext('process') as NodeJS.Process;
  realProcess.nextTick(callback, ...args);
}

export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}
