import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { liveRecords } from '../backend/process-info.js';
import type { ProcessRecord } from '../native.js';
import { type FoundServer, sum } from './look.js';
import { identify } from './table.js';

/** The CPU time of each process at one moment. */
export interface CpuSample {
  atMs: number;
  cpuMs: Map<string, number>;
  /** The idle time of all cores. Read only when there is an orphan to judge. */
  idleMs: number | undefined;
}

const SAMPLE_MS = 100;
const SECOND_SAMPLE_MS = 400;
const SPINNING_PERCENT = 30;
/** Where no core is idle, as when many orphans spin, each gets only a share. */
const SPINNING_PERCENT_WHEN_BUSY = 3;
const BUSY_IDLE_SHARE = 0.1;

const isOrphan = ({ server }: FoundServer): boolean => server.status === 'orphaned';

function sample(found: FoundServer[]): CpuSample {
  const idleMs = found.some(isOrphan) ? sum(cpus().map(({ times }) => times.idle)) : undefined;
  const records = liveRecords(found.flatMap(({ tree }) => tree.members));
  const cpuMs = new Map(records.map((record) => [identify(record), record.cpuMs]));
  return { atMs: performance.now(), cpuMs, idleMs };
}

function fillIn(found: FoundServer[], before: CpuSample): CpuSample {
  const after = sample(found);
  const usedMs = (member: ProcessRecord): number => {
    const now = after.cpuMs.get(identify(member));
    return now === undefined ? 0 : now - (before.cpuMs.get(identify(member)) ?? now);
  };
  for (const { tree, server } of found) {
    server.cpuPercent = Math.round((100 * sum(tree.members.map(usedMs))) / (after.atMs - before.atMs));
  }
  return after;
}

function wasBusy(before: CpuSample, after: CpuSample): boolean {
  if (!before.idleMs || !after.idleMs) return false;
  return after.idleMs - before.idleMs < BUSY_IDLE_SHARE * (after.atMs - before.atMs);
}

/** Fills in the CPU use since an earlier sample, or else over a short one, and flags the orphans that spin. */
export async function measureCpu(found: FoundServer[], earlier?: CpuSample): Promise<CpuSample> {
  const before = earlier ?? sample(found);
  if (!earlier && found.length > 0) await sleep(SAMPLE_MS);
  let after = fillIn(found, before);
  const orphans = found.filter(isOrphan).map(({ server }) => server);
  // The OS counts in ticks, so over a short sample a timer that fired once looks like a share of a core.
  if (!earlier && orphans.some(({ cpuPercent }) => cpuPercent > 0 && cpuPercent < SPINNING_PERCENT)) {
    await sleep(SECOND_SAMPLE_MS);
    after = fillIn(found, before);
  }
  const threshold = wasBusy(before, after) ? SPINNING_PERCENT_WHEN_BUSY : SPINNING_PERCENT;
  for (const orphan of orphans) if (orphan.cpuPercent >= threshold) orphan.warnings.push('spinning');
  return after;
}
