import { parseArgs } from 'node:util';
import type { Entry } from '../configs/entries.js';
import { judge, type Protection, STATUSES } from '../configs/protection.js';
import { type Color, toJson } from './columns.js';
import { SELECTION_HELP, SELECTION_TYPES, select } from './config-flags.js';
import { commandOf, listing, NO_SERVERS, type Row } from './config-listing.js';

export const usage: string = `Usage: spawn-contained status [options] [file...]

Says of each server in your harnesses' configs whether it is protected,
unprotected, remote or broken, and why.

${SELECTION_HELP}
  --json                    print JSON

Exits with 1 if a file is broken, or an enabled server is unprotected or broken.`;

type Judged = Protection & { entry: Entry };

const COLORS: Record<Protection['status'], Color> = {
  protected: 'green',
  unprotected: 'yellow',
  remote: 'dim',
  broken: 'red',
};

function isWell({ entry, status }: Judged): boolean {
  return entry.isDisabled || status === 'protected' || status === 'remote';
}

function toRow({ entry, status, reason }: Judged): Row {
  return { entry, state: status, color: COLORS[status], reason: entry.isDisabled ? `disabled; ${reason}` : reason };
}

function toData({ entry, status, reason }: Judged): object {
  const { name, project = null, isDisabled: disabled } = entry;
  return { name, project, status, reason, disabled, command: commandOf(entry) ?? null };
}

export async function main(args: string[]): Promise<number> {
  const parsed = parseArgs({
    args,
    options: { ...SELECTION_TYPES, json: { type: 'boolean' } },
    allowPositionals: true,
  });
  const configs = select(parsed).map(({ file, entries, problem }) => ({
    file,
    problem,
    servers: entries.map((entry) => ({ entry, ...judge(file, entry) })),
  }));
  const ok = configs.every(({ problem, servers }) => !problem && servers.every(isWell));
  const statuses = configs.flatMap(({ problem, servers }) =>
    problem ? 'broken' : servers.map(({ status }) => status),
  );
  const totals = STATUSES.map((status) => [status, statuses.filter((other) => other === status).length] as const);

  if (parsed.values.json) {
    const files = configs.map(({ file: { harness, path, scope }, problem = null, servers }) => {
      return { harness: harness.id, path, scope, problem, servers: servers.map(toData) };
    });
    console.log(toJson({ schemaVersion: 1, ok, totals: Object.fromEntries(totals), files }, 2));
  } else {
    const sections = configs.map(({ file, problem, servers }) => {
      return { file, problem: problem && `broken: ${problem}`, rows: servers.map(toRow) };
    });
    const headline = totals.map((total) => total.join(' ')).join('  ');
    console.log(configs.length === 0 ? NO_SERVERS : [...listing(sections), headline].join('\n'));
  }
  return ok ? 0 : 1;
}
