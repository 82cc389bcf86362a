import { keeperPath, relayFlags } from '../binaries.js';
import type { ContainmentOptions } from '../core/containment.js';
import { containmentFlags, resolveContainment, toFlags } from '../core/containment.js';
import { ContainedError } from '../core/errors.js';
import { resolveSleep, SLEEP_OPTIONS, type SleepOptions } from '../core/sleep-options.js';
import { checkArguments, checkCommand, checkObject } from './arguments.js';

/** A command as MCP configs and agent frameworks describe one. Other fields, such as `env`, pass through. */
export interface Command {
  command: string;
  args?: readonly string[] | undefined;
}

/**
 * Rewrites a command to run through the native wrapper, for code that does its own spawning. The result needs neither
 * PATH nor, unless the server is to sleep or restart, Node. It is valid for as long as this copy of the package stays where it is.
 */
export function containCommand<T extends Command>(
  command: T,
  containment: ContainmentOptions & SleepOptions = {},
): Omit<T, keyof Command> & { command: string; args: string[] } {
  const words = [checkCommand('command', checkObject('command', command).command), ...checkArguments(command.args)];
  for (const name of ['scope', 'key']) {
    if (Reflect.get(checkObject('containment', containment), name) === undefined) continue;
    throw new ContainedError(
      'ERR_CONTAINED_UNSUPPORTED_OPTION',
      `containCommand() starts nothing, so it has no use for ${name}. Use spawnContained() or the MCP transport.`,
    );
  }
  const flags = containmentFlags(resolveContainment(containment));
  const sleep = resolveSleep(containment);
  if (sleep) flags.push(...toFlags(SLEEP_OPTIONS, sleep), ...relayFlags());
  return { ...command, command: keeperPath(), args: ['run', ...flags, '--', ...words] };
}
