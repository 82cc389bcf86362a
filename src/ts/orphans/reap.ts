import { liveRecords } from '../backend/process-info.js';
import { checkDuration, checkKnownOptions } from '../core/checks.js';
import { DEFAULT_GRACE_MS } from '../core/containment.js';
import { native, type ShutdownReport } from '../native.js';
import { endContainers, findContainers } from './containers.js';
import { measureCpu } from './cpu.js';
import { checkPids, type FoundServer, look, select } from './look.js';
import { toOrphanedTree } from './native-rules.js';
import { isAbandoned } from './survey.js';
import { ProcessTable } from './table.js';
import type { ContainerReport, FindOptions, ReapedServer, ReapOptions, ReapReport } from './types.js';

/** The proven orphans, but for a tree that this process runs in. */
export async function findReapable(options: FindOptions, all: FoundServer[] = look()): Promise<FoundServer[]> {
  const pids = checkPids(options.pids);
  const table = new ProcessTable();
  const lineage = new Set<number>();
  for (let own = table.get(process.pid); own && !lineage.has(own.pid); own = table.parentOf(own)) lineage.add(own.pid);
  const orphans = select(all, pids).filter(
    ({ server }) => server.status === 'orphaned' && !server.pids.some((pid) => lineage.has(pid)),
  );
  await measureCpu(orphans);
  return orphans;
}

export async function findReapableContainers({ pids }: FindOptions): Promise<ContainerReport> {
  const { containers, engineErrors } = await findContainers(pids);
  return { containers: containers.filter(({ status }) => status === 'orphaned'), engineErrors };
}

function end(orphans: FoundServer[], all: FoundServer[], termGraceMs: number | undefined): Promise<ShutdownReport[]> {
  const trees = orphans.map(({ tree, server }) => {
    // A server that an orphan started has a row of its own, and is not proven to be an orphan itself.
    const others = all
      .map((other) => other.tree.top)
      .filter((top) => top !== tree.top && server.pids.includes(top.ppid));
    return toOrphanedTree(tree, others);
  });
  return new Promise((resolve) => native().endOrphans(trees, termGraceMs, resolve));
}

function toReaped({ tree, server }: FoundServer, { endedBy, survivors, doubtful }: ShutdownReport): ReapedServer {
  // Any daemon that is younger than the tree is doubtful. Only those in a session that may be the tree's own are worth naming.
  const sessions = new Set(
    tree.members.filter(({ pid, sid }) => pid === sid || isAbandoned(tree)).map(({ sid }) => sid),
  );
  const unproven = liveRecords(doubtful).filter(({ sid }) => sessions.has(sid));
  return {
    ...server,
    endedBy: endedBy as ReapedServer['endedBy'],
    survivors: [...survivors, ...unproven].map(({ pid }) => pid),
  };
}

/** Ends the proven orphans, as `spawn-contained reap --yes` does. */
export async function reapOrphans(options: ReapOptions = {}): Promise<ReapReport> {
  checkKnownOptions('reapOrphans()', options, ['pids', 'termGraceMs']);
  const termGraceMs = checkDuration('termGraceMs', options.termGraceMs, undefined);
  const all = look();
  const orphans = await findReapable(options, all);
  const reports = orphans.length > 0 ? await end(orphans, all, termGraceMs) : [];
  const { containers, engineErrors } = await findReapableContainers(options);
  return {
    schemaVersion: 1,
    servers: orphans.map((orphan, index) => toReaped(orphan, reports[index] as ShutdownReport)),
    containers: await endContainers(containers, termGraceMs ?? DEFAULT_GRACE_MS),
    engineErrors,
  };
}
