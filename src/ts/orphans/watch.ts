import { setTimeout as sleep } from 'node:timers/promises';
import { checkDuration } from '../core/checks.js';
import { invalidOption } from '../core/errors.js';
import { findContainers } from './containers.js';
import { type CpuSample, measureCpu } from './cpu.js';
import { GrowthHistory, type GrowthLimits } from './growth.js';
import { checkPids, look, type Sighting, select, toReport } from './look.js';
import { identify } from './table.js';
import type { Server, ServerReport, WatchOptions } from './types.js';

/** What only an earlier look can tell about a tree. */
interface History {
  harness: Server['harness'];
  wasAttached: boolean;
  orphanedAt: string | null;
  growth: GrowthHistory;
}

function checkAtLeast(name: string, value: unknown, least: number, fallback: number): number {
  if (value === undefined) return fallback;
  if (typeof value === 'number' && Number.isFinite(value) && value >= least) return value;
  throw invalidOption(name, `a number that is at least ${least}`, value);
}

/** Brings the memories to bear, and returns them by member: a tree's top changes when its launcher dies. */
function remember(sightings: Sighting[], memories: Map<string, History>, limits: GrowthLimits): Map<string, History> {
  const next = new Map<string, History>();
  const taken = new Set<History>();
  for (const { tree, server } of sightings) {
    const ids = tree.members.map(identify);
    const known = ids.map((id) => memories.get(id)).find(Boolean);
    const growth = known && !taken.has(known) ? known.growth : new GrowthHistory(limits); // A tree can split.
    const memory: History = { harness: null, wasAttached: false, orphanedAt: null, ...known, growth };
    if (known) taken.add(known);

    // A harness that is dying has lost its command line, so the first name that it was seen under stands.
    const isNew = server.status === 'attached' ? server.harness?.pid !== memory.harness?.pid : !memory.harness;
    if (server.harness?.name && isNew) memory.harness = server.harness;
    if (server.status === 'attached') [memory.wasAttached, memory.orphanedAt] = [true, null];
    else if (memory.wasAttached) memory.orphanedAt ??= new Date().toISOString();
    server.harness = memory.harness ?? server.harness;
    server.orphanedAt = memory.orphanedAt;
    const { rssBytes, cpuPercent } = server;
    if (memory.growth.add({ atMs: performance.now(), rssBytes, cpuPercent })) server.warnings.push('growing');
    for (const id of ids) next.set(id, memory);
  }
  return next;
}

/** Reports as `findServers()` does, again and again, adding what only a watch can know. */
export async function* watchServers(options: WatchOptions = {}): AsyncGenerator<ServerReport, void, void> {
  const { signal } = options;
  const pids = checkPids(options.pids);
  const intervalMs = checkDuration('intervalMs', checkAtLeast('intervalMs', options.intervalMs, 50, 2000), 0);
  const limits = {
    bytes: checkAtLeast('growthBytes', options.growthBytes, 0, 64 * 2 ** 20),
    ratio: checkAtLeast('growthRatio', options.growthRatio, 1, 1.5),
    windowMs: checkAtLeast('growthWindowMs', options.growthWindowMs, 1, 600_000),
  };
  let memories = new Map<string, History>();
  let sample: CpuSample | undefined;
  while (!signal?.aborted) {
    const all = look(options.all);
    // A chosen tree stays in view after the process that it was chosen by has gone.
    const chosen = new Set(select(all, pids));
    const sightings = all.filter((one) => chosen.has(one) || one.tree.members.some((m) => memories.has(identify(m))));
    sample = await measureCpu(sightings, sample);
    memories = remember(sightings, memories, limits);
    yield toReport(sightings, await findContainers(pids));
    await sleep(intervalMs, undefined, { signal }).catch(() => {}); // It rejects only on the abort.
  }
}
