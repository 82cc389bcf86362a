// Ties what a synchronous command leaves running to its scope and key. All that we have of that tree is its keeper's id.
import { liveRecords } from '../backend/process-info.js';
import { ContainedError } from '../core/errors.js';
import { signalNumber } from '../core/signals.js';
import { clearInterval, setInterval } from '../core/timers.js';
import { native, type ProcessId } from '../native.js';
import { checkOwner, reserve, vacate } from '../spawn/scope.js';
import type { OwnershipOptions } from '../spawn/types.js';

const OPEN_INTERVAL_MS = 10_000;
const CLOSING_INTERVAL_MS = 10;

function adopt(ownership: OwnershipOptions, keeper: ProcessId): void {
  const hasGone = (): boolean => liveRecords([keeper]).length === 0;
  if (hasGone()) return;
  const whenGone = (intervalMs: number, then: () => void): NodeJS.Timeout => {
    const timer = setInterval(() => {
      if (!hasGone()) return;
      clearInterval(timer);
      release();
      then();
    }, intervalMs);
    return timer;
  };
  const release = reserve(ownership, () => {
    native().signalProcess(keeper, signalNumber('SIGTERM'));
    return new Promise((resolve) => whenGone(CLOSING_INTERVAL_MS, resolve));
  });
  whenGone(OPEN_INTERVAL_MS, () => {}).unref();
}

/** Throws unless the scope is open, and starts to close what runs under the key. The result takes the command's keeper. */
export function admitSync({ scope, key }: OwnershipOptions): (keeper: ProcessId) => void {
  if (!checkOwner({ scope, key })) return () => {};
  if (process.platform === 'win32') {
    const message =
      'On Windows a synchronous command can have no scope or key. Leave them out, or use exec() or spawn().';
    throw new ContainedError('ERR_CONTAINED_UNSUPPORTED_OPTION', message);
  }
  if (key !== undefined) void vacate(scope, key);
  return (keeper) => adopt({ scope, key }, keeper);
}
