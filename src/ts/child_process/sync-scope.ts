// Ties what a synchronous command leaves running to its scope and key.
import { liveRecords } from '../backend/process-info.js';
import { signalNumber } from '../core/signals.js';
import { clearInterval, setInterval } from '../core/timers.js';
import { native, type ProcessId } from '../native.js';
import type { OwnershipOptions } from '../spawn/scope.js';
import { reserve } from '../spawn/scope.js';

const OPEN_INTERVAL_MS = 10_000;
const CLOSING_INTERVAL_MS = 10;

/** The keeper has outlived its wrapper, and runs for as long as its tree has members. */
export function adoptKeptTree({ scope, key }: OwnershipOptions, keeper: ProcessId): void {
  const hasGone = (): boolean => liveRecords([keeper]).length === 0;
  if ((!scope && key === undefined) || keeper.pid === 0 || hasGone()) return;
  const whenGone = (intervalMs: number, then?: () => void): NodeJS.Timeout => {
    const timer = setInterval(() => {
      if (!hasGone()) return;
      clearInterval(timer);
      release();
      then?.();
    }, intervalMs);
    return timer;
  };
  const release = reserve({ scope, key }, () => {
    native().signalProcess(keeper, signalNumber('SIGTERM'));
    return new Promise((resolve) => whenGone(CLOSING_INTERVAL_MS, resolve));
  });
  whenGone(OPEN_INTERVAL_MS).unref();
}
