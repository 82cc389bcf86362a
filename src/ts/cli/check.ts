import { parseArgs } from 'node:util';
import type { ToolCall } from '../check/client.js';
import { examine, type Fate, type Findings } from '../check/examine.js';
import { ContainedError, invalidOption } from '../core/errors.js';
import { printable } from '../core/printable.js';
import { numberFlag } from '../wrapper/number-flags.js';
import { type Color, clip, outputWidth, paint, plural, shortCommand, toJson } from './columns.js';

export const usage: string = `Usage: spawn-contained check [options] -- command [args...]

Tells whether a stdio MCP server leaks. Starts it, does the handshake, closes it
as a client would, and reports what exited by itself, what needed force and what
was left behind. Whatever it finds, it leaves nothing running.

Options:
  --call <tool[=json]>  call this tool before closing; can be repeated
  --grace-ms <n>        how long the server gets after each step (5000)
  --timeout-ms <n>      how long the handshake and the calls may take (60000)
  --json                print JSON

Exits with 0 if the server is clean, 1 if it leaks, 2 if it could not be run.`;

/** Longer than the wrapper's whole shutdown, so that a server which takes our advice passes. */
const DEFAULT_GRACE_MS = 5000;
const MAX_LISTED = 10;
const SECTIONS: [Fate, string, Color | undefined][] = [
  ['exited', 'Exited when stdin closed', undefined],
  ['forced', 'Needed force', 'yellow'],
  ['left-behind', 'Left behind', 'red'],
];

function toToolCall(text: string): ToolCall {
  const [, name, json = '{}'] = /^([^=]+)(?:=(\{.*))?$/s.exec(text) ?? [];
  try {
    if (name) return { name, arguments: JSON.parse(json) };
  } catch {
    // Reported below.
  }
  throw invalidOption('--call', 'the name of a tool, or name={"its":"arguments"}', text);
}

function fixesFor({ rootEndedBy, leftBehind }: Findings): string[] {
  const fixes: string[] = [];
  if (rootEndedBy !== 'stdin') {
    fixes.push('Exit when stdin ends. A harness that crashes sends no signal.');
    if (rootEndedBy === 'kill' && process.platform !== 'win32') fixes.push('Exit on SIGTERM. It took SIGKILL.');
  }
  if (leftBehind) {
    fixes.push(
      rootEndedBy === 'stdin'
        ? 'End the processes that the server started before it exits.'
        : 'A client signals only the process that it started, so all below must go too.',
    );
  }
  if (fixes.length === 0) return fixes;
  return [
    ...fixes,
    "In a Node server, exitWithHarness() from 'spawn-contained/guard' does this.",
    'Or run the server as it is, under: spawn-contained run -- <command>',
  ];
}

function toText({ processes }: Findings, fixes: string[]): string {
  const lines = SECTIONS.flatMap(([fate, title, color]) => {
    const those = processes.filter((one) => one.fate === fate);
    if (those.length === 0) return [];
    const rows = those
      .slice(0, MAX_LISTED)
      .map(({ pid, command }) => `${String(pid).padStart(9)}  ${shortCommand(command)}`);
    if (those.length > MAX_LISTED) rows.push(`${' '.repeat(11)}and ${those.length - MAX_LISTED} more`);
    return [paint(color, `${title}:`), ...rows.map((row) => clip(row, outputWidth()))];
  });
  if (fixes.length === 0) return [...lines, '', paint('bold', 'Clean: nothing outlived the session.')].join('\n');
  const stayed = plural(processes.filter(({ fate }) => fate !== 'exited').length || 1, 'process', 'processes');
  const verdict = paint('bold', `Leak: ${stayed} outlived the session. To fix it:`);
  return [...lines, '', verdict, ...fixes.map((fix) => `- ${fix}`)].join('\n');
}

export async function main(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      call: { type: 'string', multiple: true, default: [] },
      'grace-ms': { type: 'string' },
      'timeout-ms': { type: 'string' },
      json: { type: 'boolean' },
    },
  });
  try {
    const [command, ...commandArgs] = positionals;
    if (!command)
      throw new ContainedError('ERR_CONTAINED_INVALID_OPTION', 'check needs a command: check -- node server.js');
    const findings = await examine({
      command,
      args: commandArgs,
      calls: values.call.map(toToolCall),
      graceMs: numberFlag('grace-ms', values['grace-ms']) ?? DEFAULT_GRACE_MS,
      timeoutMs: numberFlag('timeout-ms', values['timeout-ms'], 1) ?? 60_000,
    });
    const fixes = fixesFor(findings);
    const result = fixes.length === 0 ? 'clean' : 'leak';
    console.log(values.json ? toJson({ schemaVersion: 1, result, ...findings, fixes }, 2) : toText(findings, fixes));
    return result === 'clean' ? 0 : 1;
  } catch (error) {
    // Any failure exits with 2, since 1 would say that the server leaks.
    const { message } = error as Error;
    if (values.json) console.log(toJson({ schemaVersion: 1, result: 'error', error: message }, 2));
    else console.error(`spawn-contained: ${message.split(/\r?\n/).map(printable).join('\n')}`);
    return 2;
  }
}
