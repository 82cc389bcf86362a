import { keeperPath, relayFlags } from '../binaries.js';
import { COMMAND_OPTIONS, type StdinOptions } from '../core/command-options.js';
import type { ContainmentOptions } from '../core/containment.js';
import { changedFlags, containmentFlags, resolveContainment, toFlags } from '../core/containment.js';
import { ContainedError } from '../core/errors.js';
import { systemError } from '../core/node-errors.js';
import { resolveSleep, SLEEP_OPTIONS, type SleepOptions } from '../core/sleep-options.js';
import { checkArguments, checkCommand, checkObject, ownFields } from './arguments.js';
import { commandLine, type LineOptions } from './command-line.js';
import { faultOfFolder } from './missing.js';

/** A command as MCP configs and agent frameworks describe one. Other fields, such as `env`, pass through. */
export interface Command {
  command: string;
  args?: readonly string[] | undefined;
}

/** Whoever spawns the result would apply these to the wrapper. A shell would then run half of a script outside it. */
const USED_UP: LineOptions = { shell: false, argv0: undefined, windowsVerbatimArguments: false };

/** Whoever spawns the result would report that the wrapper is missing. */
function checkFolder(command: string, cwd: unknown): void {
  // A harness may yet fill in a placeholder.
  const fault = typeof cwd === 'string' && /^[^${%]+$/.test(cwd) ? faultOfFolder(cwd) : undefined;
  if (fault) throw Object.assign(systemError(fault.code, `spawn ${command}`, fault.advice), { path: command });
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
  const { onStdinEnd } = containment;
  const { windowsVerbatimArguments } = line;
  const flags = [
    ...containmentFlags(resolveContainment(containment)),
    ...changedFlags(COMMAND_OPTIONS, { onStdinEnd, argv0: fields.argv0 ?? undefined, windowsVerbatimArguments }),
  ];
  const sleep = resolveSleep(containment);
  if (sleep) flags.push(...toFlags(SLEEP_OPTIONS, sleep), ...relayFlags());
  checkFolder(command.command, fields.cwd);
  return {
    ...command,
    ...Object.fromEntries(Object.entries(USED_UP).filter(([name]) => Reflect.get(fields, name))),
    command: keeperPath(),
    args: ['run', ...flags, '--', line.file, ...line.argv.slice(1)],
  };
}
