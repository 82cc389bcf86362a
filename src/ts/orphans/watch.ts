import { setTimeout as sleep } from 'node:timers/promises';
import { checkDuration } from '../core/checks.js';
import { invalidOption } from '../core/errors.js';
import { findContainers } from './containers.js';
import { type CpuSample, measureCpu } from './cpu.js';
import { GrowthHistory, type GrowthLimits } from './growth.js';
import { checkPids, type FoundServer, look, select, toReport } from './look.js';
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

/** Adds what the histories know to each row. Returns them by member: a tree's top changes when its launcher dies. */
function remember(found: FoundServer[], histories: Map<string, History>, limits: GrowthLimits): Map<string, History> {
  const next = new Map<string, History>();
  const taken = new Set<History>();
  for (const { tree, server } of found) {
    const ids = tree.members.map(identify);
    const known = ids.map((id) => histories.get(id)).find(Boolean);
    const growth = known && !taken.has(known) ? known.growth : new GrowthHistory(limits); // A tree can split.
    const history: History = { harness: null, wasAttached: false, orphanedAt: null, ...known, growth };
    if (known) taken.add(known);

    // A harness that is dying has lost its command line, so the first name that it was seen under stands.
    const isNew = server.status === 'attached' ? server.harness?.pid !== history.harness?.pid : !history.harness;
    if (server.harness?.name && isNew) history.harness = server.harness;
    if (server.status === 'attached') [history.wasAttached, history.orphanedAt] = [true, null];
    else if (history.wasAttached) history.orphanedAt ??= new Date().toISOString();
    server.harness = history.harness ?? server.harness;
    server.orphanedAt = history.orphanedAt;
    const { rssBytes, cpuPercent } = server;
    if (history.growth.add({ atMs: performance.now(), rssBytes, cpuPercent })) server.warnings.push('growing');
    for (const id of ids) next.set(id, history);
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
  let histories = new Map<string, History>();
  let sample: CpuSample | undefined;
  while (!signal?.aborted) {
    const all = look(options.all);
    // A chosen tree stays in view after the process that it was chosen by has gone.
    const chosen = new Set(select(all, pids));
    const found = all.filter((one) => chosen.has(one) || one.tree.members.some((m) => histories.has(identify(m))));
    sample = await measureCpu(found, sample);
    histories = remember(found, histories, limits);
    yield toReport(found, await findContainers(pids));
    await sleep(intervalMs, undefined, { signal }).catch(() => {}); // It rejects only on the abort.
  }
}
