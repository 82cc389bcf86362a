import { invalidOption } from '../core/errors.js';
import { isOurLabel } from './containers.js';
import { maskedCommand, maskSecrets } from './mask.js';
import { splitOffSpared } from './spared.js';
import { type FoundTree, Survey } from './survey.js';
import type { ContainerReport, Server, ServerReport, ServerStatus } from './types.js';
import { judge, type Verdict } from './verdict.js';

/** A row, and the processes behind it. */
export interface FoundServer {
  tree: FoundTree;
  server: Server;
}

const RANK: Record<ServerStatus, number> = { orphaned: 0, suspected: 1, attached: 2 };

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export function checkPids(pids: unknown): ReadonlySet<number> | undefined {
  if (pids === undefined) return undefined;
  if (Array.isArray(pids) && pids.every((pid) => Number.isInteger(pid) && pid > 0)) return new Set(pids);
  throw invalidOption('pids', 'an array of positive integers', pids);
}

function describe(tree: FoundTree, { status, reason, harness }: Verdict): Server {
  const { top, members, marker, sleeper } = tree;
  const label = sleeper?.label || marker?.label;
  return {
    pid: top.pid,
    status,
    asleep: sleeper !== undefined,
    spared: tree.spared ?? null,
    reason,
    command: maskedCommand((sleeper ?? top).argv.filter((word) => !isOurLabel(word))) || top.name,
    label: label ? maskSecrets(label.slice(0, 256)) : null,
    harness: harness && { pid: harness.pid, name: harness.name && maskSecrets(harness.name.slice(0, 256)) },
    pids: members.map(({ pid }) => pid),
    rssBytes: sum(members.map(({ rssBytes }) => rssBytes)),
    cpuPercent: 0,
    startedAt: new Date(top.startedAtMs).toISOString(),
    orphanedAt: null,
    warnings: [],
  };
}

function flagDuplicates(servers: Server[]): void {
  const seen = new Map<string, Server>();
  for (const server of servers) {
    if (server.status !== 'attached' || !server.harness?.name) continue;
    const key = JSON.stringify([server.harness.pid, server.command]);
    const first = seen.get(key);
    if (first) [first.warnings, server.warnings] = [['duplicate'], ['duplicate']];
    else seen.set(key, server);
  }
}

/** Every tree on the machine, without its CPU use. */
export function look(all = false): FoundServer[] {
  const survey = new Survey(all);
  const found = splitOffSpared(survey).map((tree) => ({ tree, server: describe(tree, judge(survey, tree)) }));
  flagDuplicates(found.filter(({ tree }) => tree.server).map(({ server }) => server));
  return found.sort(({ server: a }, { server: b }) => RANK[a.status] - RANK[b.status] || b.rssBytes - a.rssBytes);
}

export function select(found: FoundServer[], pids: ReadonlySet<number> | undefined): FoundServer[] {
  return pids ? found.filter(({ server }) => server.pids.some((pid) => pids.has(pid))) : found;
}

export function toReport(found: FoundServer[], containers: ContainerReport): ServerReport {
  const servers = found.map(({ server }) => server);
  const orphans = servers.filter(({ status }) => status === 'orphaned');
  return {
    schemaVersion: 1,
    totals: {
      servers: servers.length,
      orphaned: orphans.length,
      suspected: servers.filter(({ status }) => status === 'suspected').length,
      asleep: servers.filter(({ asleep }) => asleep).length,
      spared: servers.filter(({ spared }) => spared).length,
      rssBytes: sum(servers.map(({ rssBytes }) => rssBytes)),
      orphanedRssBytes: sum(orphans.map(({ rssBytes }) => rssBytes)),
    },
    servers,
    ...containers,
  };
}
