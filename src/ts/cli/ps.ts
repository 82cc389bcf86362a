import { parseArgs } from 'node:util';
import { ContainedError } from '../core/errors.js';
import { findServers } from '../orphans/find.js';
import type { ServerReport, WatchOptions } from '../orphans/types.js';
import { numberFlag, pidFlags } from '../wrapper/number-flags.js';
import { clip, outputWidth, paint, toJson } from './columns.js';
import { containerLines, headline, serverTable } from './server-table.js';

export const usage: string = `Usage: spawn-contained ps [options]

Lists the stdio MCP servers on this machine, one row for each process tree, and
says which have lost their harness. Then the containers that contained servers
have left behind. It signals nothing.

Options:
  --json                  print JSON; with --watch, one line for each look
  --pid <pid,...>         only the trees that hold one of these processes
  --all                   also list jobs and daemons that nothing ties to a server
  --watch                 keep looking until Ctrl+C
  --interval-ms <n>       the pause between two looks (2000)
  --growth-mib <n>        warn of an idle server that grows by this much (64),
  --growth-ratio <n>      and by this factor (1.5),
  --growth-window-ms <n>  within this time (600000)`;

const WATCH_FLAGS = {
  'interval-ms': { type: 'string' },
  'growth-mib': { type: 'string' },
  'growth-ratio': { type: 'string' },
  'growth-window-ms': { type: 'string' },
} as const;

function toText(report: ServerReport, watching: boolean): string {
  const width = outputWidth();
  const table = serverTable(report.servers, width, watching).flat();
  return [paint('bold', clip(headline(report), width)), ...table, ...containerLines(report, width)].join('\n');
}

async function watch(options: WatchOptions, json: boolean | undefined): Promise<void> {
  const [{ watchServers }, { showLive }] = await Promise.all([import('../orphans/watch.js'), import('./live-view.js')]);
  const aborter = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => aborter.abort());
  process.stdout.on('error', () => aborter.abort()); // The reader has gone, as after `| head`.
  const reports = watchServers({ ...options, signal: aborter.signal });
  if (!json && process.stdout.isTTY && process.env.TERM !== 'dumb') return showLive(reports);
  for await (const report of reports) console.log(json ? toJson(report) : `${toText(report, true)}\n`);
}

export async function main(args: string[]): Promise<number> {
  const { values } = parseArgs({
    args,
    options: {
      json: { type: 'boolean' },
      pid: { type: 'string', multiple: true },
      all: { type: 'boolean' },
      watch: { type: 'boolean' },
      ...WATCH_FLAGS,
    },
  });
  const chosen = { pids: pidFlags(values.pid), all: values.all };
  if (values.watch) {
    const mebibytes = numberFlag('growth-mib', values['growth-mib']);
    const options = {
      ...chosen,
      intervalMs: numberFlag('interval-ms', values['interval-ms'], 50),
      growthBytes: mebibytes && mebibytes * 2 ** 20,
      growthRatio: numberFlag('growth-ratio', values['growth-ratio'], 1),
      growthWindowMs: numberFlag('growth-window-ms', values['growth-window-ms'], 1),
    };
    await watch(options, values.json);
    return 0;
  }
  const stray = Object.keys(WATCH_FLAGS).find((name) => name in values);
  if (stray) throw new ContainedError('ERR_CONTAINED_INVALID_OPTION', `--${stray} needs --watch`);
  const report = await findServers(chosen);
  console.log(values.json ? toJson(report, 2) : toText(report, false));
  return 0;
}
