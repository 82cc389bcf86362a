import { checkDuration, checkOptions } from '../core/checks.js';
import { invalidOption } from '../core/errors.js';
import { endings, programEndings } from './endings.js';
import { shapes } from './fixtures/shapes.js';
import type { LeakReport, RunHarnessOptions } from './options.js';
import { checkOneOf, DEFAULT_SETTLE_MS, DEFAULT_START_TIMEOUT_MS } from './options.js';
import { Trial } from './trial.js';

function check({ harness, server, ending, ready, spare }: RunHarnessOptions): void {
  const isProgram = typeof harness === 'function';
  if (!isProgram && typeof harness !== 'string' && !(harness instanceof URL)) {
    throw invalidOption('harness', "a module's path or URL, or a function that returns a command", harness);
  }
  if (typeof server === 'string') checkOneOf('server', server, shapes);
  else if (typeof server?.command !== 'string') throw invalidOption('server', 'a shape or { command, args }', server);
  if (isProgram) checkOneOf('ending, for a harness that is a program,', ending, programEndings);
  else checkOneOf('ending', ending, endings);
  if (ready === undefined ? isProgram && typeof server !== 'string' : !(ready instanceof RegExp)) {
    throw invalidOption('ready', 'a RegExp for what the harness prints once its server is in use', ready);
  }
  if (spare !== undefined && typeof spare !== 'function') throw invalidOption('spare', 'a function', spare);
}

/** Runs a harness with a server, ends it in the chosen way, reports what is left, and kills all that it started. */
export async function runHarness(options: RunHarnessOptions): Promise<LeakReport> {
  checkOptions(options);
  check(options);
  const startTimeoutMs = checkDuration('startTimeoutMs', options.startTimeoutMs, DEFAULT_START_TIMEOUT_MS);
  const settleMs = checkDuration('settleMs', options.settleMs, DEFAULT_SETTLE_MS);
  const trial = new Trial(options, startTimeoutMs, settleMs);
  try {
    return await trial.run();
  } finally {
    await trial.cleanUp();
  }
}
