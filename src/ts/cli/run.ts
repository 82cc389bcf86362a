import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { posix } from '../backend/keeper-addon.js';
import { ContainedError } from '../core/errors.js';
import { checkMaySpawn } from '../core/permission.js';
import type { NativeError } from '../native.js';
import { environmentPairs } from '../spawn/environment.js';
import { containCommand } from '../wrapper/contain-command.js';
import { ADDED_ARGS, helpFor, parseRunFlags, RUN_FLAGS, type RunOptions, splitRunArgs } from '../wrapper/run-flags.js';

export const usage: string = `Usage: spawn-contained run [options] [--] command [args...]

Runs a command with this one's stdio, and ends its whole tree when stdin hangs
up, when the harness dies, or when this wrapper is killed.

${helpFor(RUN_FLAGS)}

Exits as the command did, or with 2 for a bad option, 125 if the command cannot
be contained, 126 if it cannot run, and 127 if it is not found.`;

export function ownArgs(args: string[]): string[] {
  return splitRunArgs(args).flags;
}

function parse(args: string[]): { words: string[]; options: RunOptions } {
  const { flags, command: words } = splitRunArgs(args);
  const options = parseRunFlags(flags.filter((flag) => flag !== ADDED_ARGS));
  if (words[0]) return { words, options };
  const problem = words.length > 0 ? 'the command is empty' : 'name a command: run [options] [--] command [args...]';
  throw new ContainedError('ERR_CONTAINED_INVALID_OPTION', problem);
}

/** Windows has no exec, so this process stays in front of the wrapper. */
async function runBehind(command: string, args: string[]): Promise<number> {
  // Ctrl+C reaches every process on the console. The command decides what it means.
  process.on('SIGINT', () => {});
  const [code] = await once(spawn(command, args, { stdio: 'inherit' }), 'exit');
  return code ?? 1;
}

export async function main(args: string[]): Promise<number> {
  const { words, options } = parse(args);
  checkMaySpawn();
  const { argv0, windowsVerbatimArguments } = options;
  const command = { command: words[0] as string, args: words.slice(1), argv0, windowsVerbatimArguments };
  const wrapper = containCommand(command, options);
  if (process.platform === 'win32') return runBehind(wrapper.command, wrapper.args);
  try {
    // Node has taken these out of process.env, in the belief that the IPC channel is meant for it.
    const channel = posix()
      .readEnvironment(process.pid)
      .filter((pair) => pair.startsWith('NODE_CHANNEL_'));
    return posix().replaceProcess(
      [wrapper.command, ...wrapper.args],
      [...environmentPairs(undefined, words), ...channel],
    );
  } catch (cause) {
    if (cause instanceof ContainedError) throw cause;
    const message = `${wrapper.command} would not run (${(cause as NativeError).message}). Reinstall the package.`;
    throw new ContainedError('ERR_CONTAINED_BINARY_UNUSABLE', message, { cause });
  }
}
