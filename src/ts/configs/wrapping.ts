// The words that stand before a wrapped server's own. They are stored data: see docs/wrap.md.

import { parseArgs } from 'node:util';
import { resolveContainment } from '../core/containment.js';
import { resolveSleep } from '../core/sleep-options.js';
import { maskSecrets } from '../orphans/mask.js';
import {
  ADDED_ARGS,
  type FlagValues,
  RUN_FLAG_TYPES,
  RUN_FLAGS,
  splitRunArgs,
  toRunOptions,
} from '../wrapper/run-flags.js';
import { ConfigError } from './document.js';

export const COMMAND = 'spawn-contained';

const NATIVE = /(^|[\\/])(spawn-contained-keeper|\.spawn-contained[\\/]bin[\\/]spawn-contained)(\.exe)?$/i;
const THROUGH_NODE = /(^|[\\/])spawn-contained(@[^\\/]+|\.cmd|[\\/]dist[\\/]cli[\\/]bin\.cjs)?$/i;
/** Each of these is only there to start the word after its flags. */
const LAUNCHER = /(^|[\\/])(npx|pnpx|bunx|node)(\.cmd|\.exe)?$/i;
/** These start it too, with words that may matter to the server. */
const STARTER = /(^|[\\/])(cmd|env|wsl|npm|pnpm|yarn|bun)(\.cmd|\.exe)?$/i;
const TAKES_A_FOLDER = /^(--prefix|--dir|--cwd|-C)$/;
const NATIVE_FLAG_TYPES = { node: { type: 'string' }, relay: { type: 'string' } } as const;

export interface Wrapping {
  /** The words before this one are the user's, and go on to start the wrapper: `cmd /c`, or `env A=1`. */
  start: number;
  /** Where the server's own begin. */
  end: number;
  isNative: boolean;
  flags: string[];
}

export function wrappingOf(words: string[]): Wrapping | undefined {
  const at = words.findIndex((word, i) => words[i + 1] === 'run' && (NATIVE.test(word) || THROUGH_NODE.test(word)));
  const [first = ''] = words;
  if (at === -1 || (at > 0 && !LAUNCHER.test(first) && !STARTER.test(first))) return undefined;
  if (words[at - 1]?.match(TAKES_A_FOLDER)) return undefined;
  const { flags, command } = splitRunArgs(words.slice(at + 2));
  const isLaunched = LAUNCHER.test(first) && words.slice(1, at).every((word) => word.startsWith('-'));
  return {
    start: isLaunched ? 0 : at,
    end: words.length - command.length,
    isNative: NATIVE.test(words[at] ?? ''),
    flags,
  };
}

/** Throws a `ConfigError`. */
export function valuesOf({ flags, isNative }: Wrapping): FlagValues {
  try {
    const options = { ...RUN_FLAG_TYPES, ...(isNative && NATIVE_FLAG_TYPES) };
    const { values } = parseArgs({ args: flags.filter((flag) => flag !== ADDED_ARGS), options });
    if (isNative && flags.some((flag) => !flag.startsWith('--'))) throw new Error("its value belongs after an '='");
    optionFlags(values);
    return values;
  } catch (error) {
    throw new ConfigError(`its wrapper has a bad option: ${maskSecrets((error as Error).message)}`);
  }
}

/** The flags for those options that differ from their defaults. Throws a `ContainedError` for a bad value. */
export function optionFlags(values: FlagValues): string[] {
  const options = toRunOptions(values);
  resolveContainment(options);
  resolveSleep(options);
  return RUN_FLAGS.flatMap(({ name, flag, value: kind, check }) => {
    const value = check(name, Reflect.get({ ...options, ...options.limits }, name));
    if (value === check(name, undefined)) return [];
    if (Array.isArray(value)) return value.map((each) => `--${flag}=${each}`);
    return value === true ? `--${flag}` : `--${flag}=${kind === 'TIME' || kind === 'SIZE' ? values[flag] : value}`;
  });
}

export function needsRelay(values: FlagValues): boolean {
  return resolveSleep(toRunOptions(values)) !== undefined;
}
