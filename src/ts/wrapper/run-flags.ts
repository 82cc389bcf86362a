// The wrapper's command line: flags, an optional `--`, then the command.

import { parseArgs } from 'node:util';
import { COMMAND_OPTIONS, type CommandOptions } from '../core/command-options.js';
import { type ContainmentOptions, OPTIONS } from '../core/containment.js';
import { LIMIT_OPTIONS } from '../core/limits.js';
import type { Option } from '../core/option.js';
import { SLEEP_OPTIONS, type SleepOptions } from '../core/sleep-options.js';
import { numberFlag, sizeFlag, timeFlag } from './number-flags.js';

export type RunOptions = ContainmentOptions & SleepOptions & CommandOptions;
/** By flag, as `parseArgs` gives them. */
export type FlagValues = Record<string, unknown>;

/** The wrapper ignores this note from `wrap` to `unwrap`, that the entry had no `args`. */
export const ADDED_ARGS = '--added-args';

/** Those that make sense for an MCP server. */
export const SERVER_FLAGS = [...SLEEP_OPTIONS, ...LIMIT_OPTIONS, ...OPTIONS];
export const RUN_FLAGS = [...SERVER_FLAGS, ...COMMAND_OPTIONS];

export function typesOf(flags: Option[]): Record<string, { type: 'string' | 'boolean'; multiple: boolean }> {
  return Object.fromEntries(
    flags.map(({ flag, value }) => [flag, { type: value ? 'string' : 'boolean', multiple: value === 'NAME' }]),
  );
}

export const RUN_FLAG_TYPES = typesOf(RUN_FLAGS);

export function helpFor(flags: Option[]): string {
  return flags.map(({ flag, value, help }) => `  --${`${flag} ${value} `.padEnd(24)}${help}`).join('\n');
}

/** Takes what follows `run`. */
export function splitRunArgs(args: readonly string[]): { flags: string[]; command: string[] } {
  let end = 0;
  for (let word = args[0]; word?.startsWith('-') && word !== '--'; word = args[end]) {
    end += RUN_FLAG_TYPES[word.slice(2)]?.type === 'string' ? 2 : 1;
  }
  return { flags: args.slice(0, end), command: args.slice(args[end] === '--' ? end + 1 : end) };
}

function readFlags(options: Option[], values: FlagValues): object {
  const given = options.map(({ name, flag, value }) => {
    const text = values[flag] as string | undefined;
    const read = { N: numberFlag, SIZE: sizeFlag, TIME: timeFlag }[value];
    return [name, read ? read(flag, text) : text];
  });
  return Object.fromEntries(given);
}

export function toRunOptions(values: FlagValues): RunOptions {
  const plain = RUN_FLAGS.filter((option) => !LIMIT_OPTIONS.includes(option));
  return { ...readFlags(plain, values), limits: readFlags(LIMIT_OPTIONS, values) };
}

export function parseRunFlags(args: string[]): RunOptions {
  return toRunOptions(parseArgs({ args, options: RUN_FLAG_TYPES }).values);
}
