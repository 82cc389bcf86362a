// Ties what a synchronous command leaves running to its scope and key.
import { windowsAddon } from '../backend/job-addon.js';
import { liveRecords } from '../backend/process-info.js';
import { signalNumber } from '../core/signals.js';
import { clearInterval, setInterval } from '../core/timers.js';
import { native, type ProcessId } from '../native.js';
import type { OwnershipOptions } from '../spawn/scope.js';
import { reserve } from '../spawn/scope.js';

const OPEN_INTERVAL_MS = 10_000;
const CLOSING_INTERVAL_MS = 10;

/** A tree that has outlived its wrapper. */
interface KeptTree {
  isEmpty(): boolean;
  /** Starts to end it. It can be called again. */
  close(): void;
}

function treeOfKeeper(keeper: ProcessId): KeptTree {
  return {
    isEmpty: () => liveRecords([keeper]).length === 0,
    close: () => native().signalProcess(keeper, signalNumber('SIGTERM')),
  };
}

/** We hold the job's last handle, so closing that ends it. */
function treeOfJob(handle: number): KeptTree {
  let ending: ProcessId[] | undefined;
  return {
    isEmpty: () => (ending ? liveRecords(ending) : windowsAddon().listKeptJob(handle)).length === 0,
    close() {
      if (ending) return;
      ending = windowsAddon().listKeptJob(handle);
      windowsAddon().closeKeptJob(handle);
    },
  };
}

function adopt(ownership: OwnershipOptions, tree: KeptTree): void {
  const whenEmpty = (intervalMs: number, then: () => void): NodeJS.Timeout => {
    const timer = setInterval(() => {
      if (!tree.isEmpty()) return;
      clearInterval(timer);
      release();
      then();
    }, intervalMs);
    return timer;
  };
  const release = reserve(ownership, () => {
    tree.close();
    return new Promise((resolve) => whenEmpty(CLOSING_INTERVAL_MS, resolve));
  });
  whenEmpty(OPEN_INTERVAL_MS, tree.close).unref();
}

/** `fields` follow the root's pid in the wrapper's report: see src/native/wrapper/start_report.h. */
export function adoptKeptTree({ scope, key }: OwnershipOptions, fields: string[], wasKilled: boolean): void {
  const [id = 0, start = ''] = fields;
  if (Number(id) === 0) return;
  const isJob = process.platform === 'win32';
  if (!isJob && !scope && key === undefined) return;
  const tree = isJob ? treeOfJob(Number(id)) : treeOfKeeper({ pid: Number(id), start });
  // A keeper sees for itself that its wrapper was killed, but our handle would keep the job alive.
  if (!tree.isEmpty() && !(isJob && wasKilled)) adopt({ scope, key }, tree);
  else if (isJob) tree.close();
}
