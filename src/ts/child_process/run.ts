// One run of `exec()` or `execFile()`, from the start until the callback.
import type { ExecFileOptions } from 'node:child_process';
import type { Readable } from 'node:stream';
import { getSystemErrorName } from 'node:util';
import { describeLimitHit } from '../core/limits.js';
import { coded, outOfRange } from '../core/node-errors.js';
import { clearTimeout, setTimeout } from '../core/timers.js';
import { ownFields } from '../spawn/arguments.js';
import type { ContainedChild } from '../spawn/contained-process.js';
import { checkKillSignal, checkSpawnCall, checkTimeout } from '../spawn/options.js';
import { start } from '../spawn/spawn.js';
import { Gatherer, type Output } from './output.js';
import type { Callback, Contained } from './types.js';

export type ExecOptions = Contained<ExecFileOptions> & { encoding?: string | null | undefined };

const MAX_BUFFER = 1024 * 1024;

/** Node does not pass these on to its spawn. So an abort sends SIGTERM, whatever the `killSignal`. */
const NOT_FOR_SPAWN = {
  argv0: undefined,
  detached: false,
  killSignal: undefined,
  serialization: undefined,
  stdio: undefined,
  timeout: 0,
};

function checkMaxBuffer(value: unknown): number {
  // Node compares a length with null as with 0.
  if (value === null || (typeof value === 'number' && value >= 0)) return Number(value);
  if (value === undefined) return Number.POSITIVE_INFINITY;
  throw outOfRange('options.maxBuffer', 'a number that is not negative', value);
}

export function run(
  file: string,
  args: unknown,
  given: ExecOptions,
  callback?: Callback<Output, Error>,
): ContainedChild {
  const options = ownFields<ExecOptions>({ encoding: 'utf8', maxBuffer: MAX_BUFFER }, given);
  const timeout = checkTimeout(options.timeout);
  const maxBuffer = checkMaxBuffer(options.maxBuffer);
  const killSignal = checkKillSignal(options.killSignal);
  const flags = { windowsHide: !!options.windowsHide, windowsVerbatimArguments: !!options.windowsVerbatimArguments };
  const call = checkSpawnCall(file, args, { ...options, ...flags, ...NOT_FOR_SPAWN }, { isStandIn: true });
  const cmd = [file, ...((args ?? []) as unknown[])].join(' ');
  const child = start(call, options);
  const streams = [child.stdout, child.stderr] as Readable[];
  let failure: Error | undefined;
  let isOver = false;

  const dropStreams = (): void => {
    for (const stream of streams) stream.destroy();
  };
  const cancel = (): void => {
    for (const gatherer of gatherers) gatherer.stop();
    child.cancelTree(killSignal);
    // Any sooner, and a broken pipe could end the root before the signal does.
    if (child.exitCode === null && child.signalCode === null) child.once('exit', dropStreams);
    else dropStreams();
  };
  const gather = (name: string, stream: Readable): Gatherer => {
    if (Buffer.isEncoding(options.encoding as string)) stream.setEncoding(options.encoding as BufferEncoding);
    return new Gatherer(stream, maxBuffer, () => {
      failure = coded(new RangeError(`${name} maxBuffer length exceeded`), 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER');
      cancel();
    });
  };
  const gatherers = streams.map((stream, index) => gather(index === 0 ? 'stdout' : 'stderr', stream));
  const deadline = timeout > 0 ? setTimeout(cancel, timeout) : undefined;

  const finish = (exitCode?: number | null, signal?: string | null): void => {
    if (isOver) return;
    isOver = true;
    clearTimeout(deadline);
    if (!callback) return;
    const [stdout = '', stderr = ''] = gatherers.map(({ output }) => output);
    const { limitHit } = child;
    if ((exitCode !== 0 || limitHit) && !failure) {
      const code = exitCode && exitCode < 0 ? getSystemErrorName(exitCode) : exitCode;
      const cause = limitHit ? `It ${describeLimitHit(limitHit)}.\n` : '';
      const fields = { code, killed: child.killed, signal, ...(limitHit && { limitHit }) };
      failure = Object.assign(new Error(`Command failed: ${cmd}\n${cause}${stderr}`), fields);
    }
    callback(failure ? Object.assign(failure, { cmd }) : null, stdout, stderr);
  };
  return child.on('close', finish).on('error', (error) => {
    failure = error;
    dropStreams();
    finish();
  });
}
