import { keeperPath, relayFlags } from '../binaries.js';
import { COMMAND_OPTIONS, type StdinOptions } from '../core/command-options.js';
import type { ContainmentOptions } from '../core/containment.js';
import { containmentFlags, OPTION_NAMES, resolveContainment } from '../core/containment.js';
import { ContainedError } from '../core/errors.js';
import { refuseMisspelt } from '../core/misspelt.js';
import { systemError } from '../core/node-errors.js';
import { changedFlags, toFlags } from '../core/option.js';
import { resolveSleep, SLEEP_OPTIONS, type SleepOptions } from '../core/sleep-options.js';
import { checkArguments, checkCommand, checkObject, ownFields } from '../spawn/arguments.js';
import { type CommandLine, commandLine, type LineOptions } from '../spawn/command-line.js';
import { faultOfFolder } from '../spawn/missing.js';

/** A command as MCP configs and agent frameworks describe one. Other fields, such as `env`, pass through. */
export interface Command {
  command: string;
  args?: readonly string[] | undefined;
}

/** Whoever spawns the result would apply these to the wrapper. A shell would then run half of a script outside it. */
export const USED_UP: LineOptions = { shell: false, argv0: undefined, windowsVerbatimArguments: false };

/** Whoever spawns the result would report that the wrapper is missing. */
function checkFolder(command: string, cwd: unknown): void {
  // A harness may yet fill in a placeholder.
  const fault = typeof cwd === 'string' && /^[^${%]+$/.test(cwd) ? faultOfFolder(cwd) : undefined;
  if (fault) throw Object.assign(systemError(fault.code, `spawn ${command}`, fault.advice), { path: command });
}

/** The wrapper's command line, for a command that has been checked. */
export function wrapperLine(
  { file, argv: [argv0, ...args], windowsVerbatimArguments }: CommandLine,
  flags: string[],
  onStdinEnd: StdinOptions['onStdinEnd'],
): { command: string; args: string[] } {
  const own = { onStdinEnd, argv0: argv0 === file ? undefined : argv0, windowsVerbatimArguments };
  return { command: keeperPath(), args: ['run', ...flags, ...changedFlags(COMMAND_OPTIONS, own), '--', file, ...args] };
}

/**
 * Rewrites a command to run through the native wrapper, for code that does its own spawning. The result needs neither
 * PATH nor, unless the server is to sleep or restart, Node. It is valid for as long as this copy of the package stays where it is.
 */
export function containCommand<T extends Command>(
  command: T,
  containment: ContainmentOptions & SleepOptions & StdinOptions = {},
): Omit<T, keyof Command> & { command: string; args: string[] } {
  const fields: T & LineOptions & { cwd?: unknown } = ownFields(checkObject('command', command));
  const line = commandLine(checkCommand('command', command.command), checkArguments(command.args), fields);
  for (const name of ['scope', 'key']) {
    if (Reflect.get(checkObject('containment', containment), name) === undefined) continue;
    throw new ContainedError(
      'ERR_CONTAINED_UNSUPPORTED_OPTION',
      `containCommand() starts nothing, so it has no use for ${name}. Use spawnContained() or the MCP transport.`,
    );
  }
  refuseMisspelt(containment, [...OPTION_NAMES, 'onStdinEnd', ...SLEEP_OPTIONS.map(({ name }) => name)]);
  const flags = containmentFlags(resolveContainment(containment));
  const sleep = resolveSleep(containment);
  if (sleep) flags.push(...toFlags(SLEEP_OPTIONS, sleep), ...relayFlags());
  checkFolder(command.command, fields.cwd);
  return {
    ...command,
    ...Object.fromEntries(Object.entries(USED_UP).filter(([name]) => Reflect.get(fields, name))),
    ...wrapperLine(line, flags, containment.onStdinEnd),
  };
}
