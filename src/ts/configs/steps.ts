// What `wrap` and `unwrap` do to one entry.
import { nodeFlags } from '../binaries.js';
import { ADDED_ARGS, type FlagValues } from '../wrapper/run-flags.js';
import { ConfigError } from './document.js';
import type { Prefix } from './edits.js';
import { type StdioEntry, wordsOf } from './entries.js';
import type { ConfigFile } from './find.js';
import { hazardOf, staysText } from './hazards.js';
import { installedWrapper } from './installation.js';
import { isFound } from './lookup.js';
import { COMMAND, needsRelay, optionFlags, valuesOf, type Wrapping, wrappingOf } from './wrapping.js';

/** Nothing if the entry is as it should be. Throws a `ConfigError` if it has to be skipped. */
export type Step = (file: ConfigFile, entry: StdioEntry) => Prefix | undefined;

function ownWrapping(words: string[]): Wrapping | undefined {
  const wrapping = wrappingOf(words);
  if (wrapping?.end === words.length) throw new ConfigError('its wrapper is given no command');
  if (wrapping?.start) throw new ConfigError('another program starts its wrapper. Edit it by hand');
  return wrapping;
}

function prefixFor({ harness, scope }: ConfigFile, values: FlagValues, addsArgs: boolean): string[] {
  const flags = optionFlags(values);
  if (scope === 'project') {
    if (isFound(COMMAND)) return [COMMAND, 'run', ...flags, ...(addsArgs ? [ADDED_ARGS] : []), '--'];
    throw new ConfigError(
      `a project's file names ${COMMAND} without a path, and that is not on the PATH. Install it globally`,
    );
  }
  // Without its own Node, the wrapper tries the one on the PATH.
  if (needsRelay(values)) flags.push(...nodeFlags().filter((flag) => staysText(harness, flag)));
  return [installedWrapper(), 'run', ...flags, ...(addsArgs ? [ADDED_ARGS] : []), '--'];
}

/** An entry keeps those of its options that are not given. */
export function wrapStep(given: FlagValues): Step {
  return (file, entry) => {
    const words = wordsOf(entry);
    const wrapping = ownWrapping(words);
    const hazard = wrapping ? undefined : hazardOf(file.harness, entry);
    if (hazard) throw new ConfigError(hazard);
    const values = { ...(wrapping && valuesOf(wrapping)), ...given };
    const prefix = prefixFor(file, values, !entry.launch.list || Boolean(wrapping?.flags.includes(ADDED_ARGS)));
    const oldPrefix = words.slice(0, wrapping?.end ?? 0);
    if (prefix.join('\0') === oldPrefix.join('\0')) return undefined;
    const misread = prefix.find((word) => !oldPrefix.includes(word) && !staysText(file.harness, word));
    if (misread) throw new ConfigError(`${file.harness.title} would not take ${misread} as plain text`);
    return { oldLength: oldPrefix.length, words: prefix, hasAddedArgs: false };
  };
}

export const unwrapStep: Step = (_file, entry) => {
  const words = wordsOf(entry);
  const wrapping = ownWrapping(words);
  // With no divider, only flags that we know tell where the command begins.
  if (wrapping && words[wrapping.end - 1] !== '--') valuesOf(wrapping);
  return wrapping && { oldLength: wrapping.end, words: [], hasAddedArgs: wrapping.flags.includes(ADDED_ARGS) };
};
