import { parseArgs } from 'node:util';
import { printable } from '../core/printable.js';
import { findReapable, findReapableContainers, reapOrphans } from '../orphans/reap.js';
import type { ContainerReport, ReapReport, Server } from '../orphans/types.js';
import { numberFlag, pidFlags } from '../wrapper/number-flags.js';
import { formatBytes, outputWidth, plural, toJson } from './columns.js';
import { containerLines, serverTable } from './server-table.js';

export const usage: string = `Usage: spawn-contained reap [options]

Lists the servers and containers that are proven to be orphans. With --yes, ends
them: SIGTERM, then SIGKILL. It leaves suspected, attached and spared ones alone.

Options:
  --yes                end them
  --pid <pid,...>      only the trees that hold one of these processes
  --term-grace-ms <n>  the time between SIGTERM and SIGKILL (2000, and up to
                       30 s while they write files)
  --json               print JSON

Exits with 1 if one of them could not be ended.`;

function tally(servers: Server[], containers: unknown[]): string {
  const processes = plural(servers.flatMap(({ pids }) => pids).length, 'process', 'processes');
  const memory = formatBytes(servers.reduce((total, { rssBytes }) => total + rssBytes, 0));
  return [
    ...(servers.length > 0 ? [`${plural(servers.length, 'orphaned server')} (${processes}, ${memory})`] : []),
    ...(containers.length > 0 ? [plural(containers.length, 'orphaned container')] : []),
  ].join(' and ');
}

function failuresIn({ servers, containers }: ReapReport): string[] {
  const survivors = servers.flatMap((server) => server.survivors);
  return [
    ...(survivors.length > 0
      ? [`Could not end pid ${survivors.join(', ')}, which may be another user's, or not provably the server's.`]
      : []),
    ...containers.flatMap(({ id, error }) => (error ? `Could not end container ${id}: ${printable(error)}` : [])),
  ];
}

function outcome(report: ReapReport): string[] {
  const ended = tally(
    report.servers.filter(({ survivors }) => survivors.length === 0),
    report.containers.filter(({ error }) => !error),
  );
  return [...(ended ? [`Ended ${ended}.`] : []), ...failuresIn(report)];
}

function print(found: ContainerReport & { servers: Server[] }, summary: string[]): void {
  const lines = [...serverTable(found.servers, outputWidth()).flat(), ...containerLines(found, outputWidth())];
  const isEmpty = found.servers.length + found.containers.length === 0;
  console.log([...lines, ...(isEmpty ? ['No orphans.'] : ['', ...summary])].join('\n'));
}

export async function main(args: string[]): Promise<number> {
  const { values } = parseArgs({
    args,
    options: {
      yes: { type: 'boolean' },
      pid: { type: 'string', multiple: true },
      'term-grace-ms': { type: 'string' },
      json: { type: 'boolean' },
    },
  });
  const options = { pids: pidFlags(values.pid), termGraceMs: numberFlag('term-grace-ms', values['term-grace-ms']) };
  if (!values.yes) {
    const servers = (await findReapable(options)).map(({ server }) => server);
    const found = { schemaVersion: 1, servers, ...(await findReapableContainers(options)) };
    if (values.json) console.log(toJson(found, 2));
    else print(found, [`Would end ${tally(servers, found.containers)}. Add --yes to do it.`]);
    return 0;
  }
  const report = await reapOrphans(options);
  if (values.json) console.log(toJson(report, 2));
  else print(report, outcome(report));
  return failuresIn(report).length > 0 ? 1 : 0;
}
