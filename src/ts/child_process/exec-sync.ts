// `execSync()` and `execFileSync()`, which return the output or throw.
import { checkObject, isOptions, ownFields } from '../spawn/arguments.js';
import { type SyncOptions, spawnSync } from './spawn-sync.js';
import type { ExecFileSync, ExecSync } from './types.js';

function outputOf(file: string, args: unknown, options: SyncOptions, shown: () => string): unknown {
  const result = spawnSync(file, args as string[], options);
  if (!options.stdio && result.stderr) process.stderr.write(result.stderr);
  if (!result.error && result.status === 0) return result.stdout;
  const stderr = result.stderr?.length > 0 ? `\n${result.stderr}` : '';
  throw Object.assign(result.error ?? new Error(`Command failed: ${shown()}${stderr}`), result);
}

/** As `child_process.execSync`. A timeout or `maxBuffer` ends the whole tree. */
export const execSync = ((command: string, given?: SyncOptions) => {
  const options = ownFields<SyncOptions>(given);
  const shell = typeof options.shell === 'string' ? options.shell : true;
  return outputOf(command, [], { ...options, shell }, () => command);
}) as ExecSync;

/** As `child_process.execFileSync`. A timeout or `maxBuffer` ends the whole tree. */
export const execFileSync = ((file: string, second?: unknown, third?: unknown) => {
  const [args, given] = isOptions(second) ? [[], second] : [second ?? [], third];
  const options = ownFields<SyncOptions>(checkObject('options', given ?? {}));
  return outputOf(file, args, options, () => [options.argv0 || file, ...(args as string[])].join(' '));
}) as ExecFileSync;
