// Node's own spawnSync() runs the wrapper, and its result is then made to speak of the command.
import {
  type SpawnSyncOptions,
  type SpawnSyncReturns,
  type StdioOptions,
  spawnSync as spawnSyncInNode,
} from 'node:child_process';
import { explain } from '../backend/failures.js';
import { containmentFlags } from '../core/containment.js';
import { ContainedError } from '../core/errors.js';
import { systemError } from '../core/node-errors.js';
import { type NativeError, native } from '../native.js';
import { checkObject, isOptions, ownFields } from '../spawn/arguments.js';
import { explainArchive } from '../spawn/missing.js';
import { checkSpawnCall, type SpawnCall } from '../spawn/options.js';
import { checkOwner, vacate } from '../spawn/scope.js';
import { expandStdio } from '../spawn/stdio.js';
import { USED_UP, wrapperLine } from '../wrapper/contain-command.js';
import { adoptKeptTree } from './sync-scope.js';
import type { Contained, SpawnSync } from './types.js';

export type SyncOptions = Contained<SpawnSyncOptions>;
export type SyncResult = SpawnSyncReturns<string | Buffer>;

/** As in src/native/wrapper/start_report.h. */
const REPORT_BYTES = 2048;
const MAX_BUFFER = 1024 * 1024;
const NEVER_STARTED = { status: null, signal: null, output: null, pid: 0, stdout: null, stderr: null };

/** The `spawnSync()` of Bun and of Deno has no pipe beyond stderr. */
const CAN_REPORT = !process.versions.bun && !process.versions.deno;

/** Returns Node's result, less the wrapper's report, and that report. */
function runWrapper({ line, request, killSignal }: SpawnCall, options: SyncOptions): [SyncResult, string[]] {
  const flags = [...containmentFlags(request.containment), `--harness=${process.pid}`, `--cancel-signal=${killSignal}`];
  const runWith = (more: string[], overrides: SpawnSyncOptions): SyncResult => {
    const { command, args } = wrapperLine(line, [...flags, ...more], 'ignore');
    return spawnSyncInNode(command, args, { ...options, ...USED_UP, ...overrides });
  };
  if (!CAN_REPORT) return [runWith([], {}), []];

  const stdio = [...expandStdio(options.stdio || 'pipe')];
  while (stdio.length < 3) stdio.push('pipe');
  const { maxBuffer, encoding } = options;
  const result = runWith([`--report-fd=${stdio.length}`], {
    stdio: [...stdio, 'pipe'] as StdioOptions,
    maxBuffer: typeof maxBuffer === 'number' && maxBuffer > 0 ? maxBuffer + REPORT_BYTES : maxBuffer,
  });
  // Node has decoded it with the rest of the output.
  const report = result.output?.pop() ?? '';
  const bytes =
    typeof report === 'string' && report ? Buffer.from(report, encoding as BufferEncoding) : Buffer.from(report);
  return [result, bytes.toString().trimEnd().split('\0')];
}

/** The code of a failure that is the command's. A failure to contain it is thrown. */
function codeOfFailure([kind, call = '', detail = '', phase]: string[]): string {
  if (kind === 'refused') throw new ContainedError(call as ContainedError['code'], detail);
  const code = native().errorName(Number(detail));
  const failure: NativeError = Object.assign(new Error(`${call} failed with ${code}`), {
    code,
    call,
    phase: Number(phase),
  });
  const error = explain(failure);
  if (error !== failure) throw error;
  return code;
}

function run(call: SpawnCall, options: SyncOptions): [SyncResult, string[]] {
  const [result, report] = runWrapper(call, options);
  const { file } = call.line;
  const toError = (code: string): Error =>
    Object.assign(systemError(code, `spawnSync ${file}`, explainArchive(code, file)), {
      path: file,
      spawnargs: call.spawnargs.slice(1),
    });
  if (report[0] === 'failed' || report[0] === 'refused') {
    return [{ error: toError(codeOfFailure(report)), ...NEVER_STARTED } as unknown as SyncResult, []];
  }
  if (result.error) result.error = toError((result.error as NodeJS.ErrnoException).code as string);
  if (report[0] === 'started') result.pid = Number(report[1]);
  else if (CAN_REPORT && !result.error && !result.signal) {
    const message = `The command was not started, because it could not be contained. ${result.stderr ?? ''}`;
    throw new ContainedError('ERR_CONTAINED_SETUP_FAILED', message.trim());
  }
  return [result, report];
}

/** As `child_process.spawnSync`. What the command leaves running lives until its scope or this process ends. */
export const spawnSync = ((file: string, second?: unknown, third: SyncOptions = {}): SyncResult => {
  const [args, given] = isOptions(second) ? [[], second] : [second, third];
  const options = ownFields<SyncOptions>({ maxBuffer: MAX_BUFFER }, checkObject('options', given));
  // Node checks the stdio itself, and has no use for a signal here.
  const call = checkSpawnCall(file, args, { ...options, stdio: undefined, signal: undefined }, { isStandIn: true });
  if (checkOwner(options) && options.key !== undefined) void vacate(options.scope, options.key);
  const [result, report] = run(call, options);
  adoptKeptTree(options, { pid: Number(report[2] ?? 0), start: report[3] ?? '' });
  return result;
}) as SpawnSync;
