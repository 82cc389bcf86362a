// The relay ends, and complains, as the wrapper does without it: see src/native/wrapper/posix.cc.
import { RefusedCommand } from '../backend/failures.js';
import { ContainedError } from '../core/errors.js';
import { printable } from '../core/printable.js';
import type { CloseReport } from '../core/reports.js';
import { signalNumber } from '../core/signals.js';

const EXIT_WRAPPER_FAILED = 125;
const EXIT_CANNOT_RUN = 126;
const EXIT_NOT_FOUND = 127;

export interface ExitStatus {
  code: number;
  /** 0 if it exited. */
  signal: number;
}

/** The first line only: the rest repeats the server's stderr. */
export function complain(message: string): void {
  process.stderr.write(`spawn-contained: ${printable(message.split('\n', 1)[0] ?? '')}\n`);
}

export function statusOfFailedStart(command: string, error: Error & { code?: string }): ExitStatus {
  complain(`cannot run ${command}: ${error.message}`);
  const blamesUs = error instanceof ContainedError && !(error instanceof RefusedCommand);
  if (blamesUs) return { code: EXIT_WRAPPER_FAILED, signal: 0 };
  return { code: error.code === 'ENOENT' ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, signal: 0 };
}

export function statusOfTree({ exitCode, signal, survivors, cleanupError }: CloseReport): ExitStatus {
  if (cleanupError) complain(`the container may be left: ${cleanupError}`);
  for (const { pid, command } of survivors) complain(`pid ${pid} (${command}) is still there`);
  // Windows' codes are unsigned, and the wrapper reads an int.
  return { code: (exitCode ?? 1) | 0, signal: signal ? signalNumber(signal) : 0 };
}
