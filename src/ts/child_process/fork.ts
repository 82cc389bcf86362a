import type { ForkOptions, StdioOptions } from 'node:child_process';
import { coded } from '../core/node-errors.js';
import { checkArguments, checkObject, checkPath, isOptions, ownFields } from '../spawn/arguments.js';
import { expandStdio } from '../spawn/stdio.js';
import type { ContainedProcess } from '../spawn/types.js';
import { spawn } from './spawn.js';
import type { Contained } from './types.js';

/** Less the script of `node -e`, with which the child would fork for ever. */
function ownExecArgv(): string[] {
  const { execArgv } = process;
  const at = execArgv.lastIndexOf(Reflect.get(process, '_eval'));
  return at > 0 ? execArgv.toSpliced(at - 1, 2) : execArgv;
}

function stdioWithChannel({ stdio, silent }: ForkOptions): StdioOptions {
  if (typeof stdio === 'string') return [...expandStdio(stdio), 'ipc'] as StdioOptions;
  if (!Array.isArray(stdio)) return stdioWithChannel({ stdio: silent ? 'pipe' : 'inherit' });
  if (stdio.includes('ipc')) return stdio;
  throw coded(new Error("The stdio of a fork must have an 'ipc' entry"), 'ERR_CHILD_PROCESS_IPC_REQUIRED');
}

/** As `child_process.fork`. */
export function fork(modulePath: string | URL, options?: Contained<ForkOptions>): ContainedProcess;
export function fork(
  modulePath: string | URL,
  args?: readonly string[],
  options?: Contained<ForkOptions>,
): ContainedProcess;
export function fork(modulePath: string | URL, second?: unknown, third?: unknown): ContainedProcess {
  const script = checkPath('modulePath', modulePath);
  const [words, given] = isOptions(second) ? [[], second] : [second, third];
  checkArguments(words);
  const options = ownFields<Contained<ForkOptions>>(checkObject('options', given ?? {}));
  const execArgv = !options.execArgv || options.execArgv === process.execArgv ? ownExecArgv() : options.execArgv;
  // Electron would otherwise start its app again.
  if (process.versions.electron && !options.execPath) {
    options.env = { ...(options.env ?? process.env), ELECTRON_RUN_AS_NODE: '1' };
  }
  const stdio = stdioWithChannel(options);
  return spawn(options.execPath || process.execPath, [...execArgv, script, ...((words ?? []) as string[])], {
    ...options,
    stdio,
    shell: false,
  });
}
