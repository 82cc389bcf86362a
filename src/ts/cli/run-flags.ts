import { type ContainmentOptions, OPTIONS } from '../core/containment.js';
import { util } from '../core/node-util.js';
import { SLEEP_OPTIONS, type SleepOptions } from '../core/sleep-options.js';
import { numberFlag, timeFlag } from './number-flags.js';

export const RUN_FLAGS = [...SLEEP_OPTIONS, ...OPTIONS];

/** The options that the wrapper's flags stand for. */
export function parseRunFlags(args: string[]): ContainmentOptions & SleepOptions {
  const { values } = util.parseArgs({
    args,
    options: Object.fromEntries(RUN_FLAGS.map(({ flag, value }) => [flag, { type: value ? 'string' : 'boolean' }])),
  });
  const given = RUN_FLAGS.map(({ name, flag, value }) => {
    const text = values[flag] as string | undefined;
    if (value === 'TIME') return [name, timeFlag(flag, text)];
    return [name, value === 'N' ? numberFlag(flag, text) : text];
  });
  return Object.fromEntries(given);
}
