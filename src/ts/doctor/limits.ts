// What this machine can enforce, by setting up trees with nothing in them.
import { explaining } from '../backend/failures.js';
import { posix } from '../backend/keeper-addon.js';
import { keeperPath } from '../binaries.js';
import { containmentFlags, resolveContainment } from '../core/containment.js';
import type { Enforcement, TreeLimits } from '../core/limits.js';
import { spawnContained } from '../spawn/spawn.js';

export interface LimitOffer {
  /** Null if it cannot be enforced at all. */
  enforcement: Enforcement | null;
  reason: string;
}

const TRIED = { memory: { memoryBytes: 2 ** 30 }, tasks: { tasks: 1000 }, cpu: { cpuPercent: 100 } };

const HOW: Record<Enforcement, string> = {
  kernel: process.platform === 'win32' ? "The tree's job has the limit." : 'The tree gets a cgroup from systemd.',
  sampled: 'The kernel offers nothing for it here, so the keeper looks every 100 ms.',
};

async function enforcementOf(limits: TreeLimits): Promise<Enforcement> {
  if (process.platform === 'win32') {
    await spawnContained(keeperPath(), { limits, stdio: 'ignore' }).closed;
    return 'kernel';
  }
  const flags = containmentFlags(resolveContainment({ limits }));
  return explaining(() => posix().probeKeeper(keeperPath(), flags)) as Enforcement;
}

export async function probeLimits(): Promise<Record<string, LimitOffer>> {
  const offers: Record<string, LimitOffer> = {};
  for (const [name, limits] of Object.entries(TRIED)) {
    offers[name] = await enforcementOf(limits).then(
      (enforcement) => ({ enforcement, reason: HOW[enforcement] }),
      (error: Error) => ({ enforcement: null, reason: ((error.cause ?? error) as Error).message }),
    );
  }
  return offers;
}
