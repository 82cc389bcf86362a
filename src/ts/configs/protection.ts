// Whether an entry is protected, and why.
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { native } from '../native.js';
import type { FlagValues } from '../wrapper/run-flags.js';
import { describeProblem } from './config.js';
import { type Entry, type StdioEntry, wordsOf } from './entries.js';
import type { ConfigFile } from './find.js';
import { hazardOf, SPLIT } from './hazards.js';
import { relayOf } from './installation.js';
import { isFound } from './lookup.js';
import { needsRelay, optionFlags, valuesOf, type Wrapping, wrappingOf } from './wrapping.js';

export const STATUSES = ['protected', 'unprotected', 'remote', 'broken'] as const;

export interface Protection {
  status: (typeof STATUSES)[number];
  reason: string;
}

function broken(reason: string): Protection {
  return { status: 'broken', reason };
}

function canRunRelay(wrapper: string, { relay, node = '' }: FlagValues): boolean {
  return (
    existsSync((relay as string | undefined) ?? relayOf(wrapper)) &&
    (existsSync(node as string) || isFound('node') === true)
  );
}

function judgeWrapped(wrapping: Wrapping, words: string[], isSplit: boolean | undefined): Protection {
  const [wrapper = '', command] = [words[0], words[wrapping.end]];
  if (!command) return broken('its wrapper is given no command');
  if (isSplit) return broken(`${SPLIT}, or unwrap it`);
  if (isFound(wrapper) === false) return broken(`${wrapper} is not found${wrapping.start ? '' : '. Run wrap --yes'}`);
  const values = valuesOf(wrapping);
  if (wrapping.isNative && needsRelay(values) && !canRunRelay(wrapper, values)) {
    return broken('it is contained, but cannot sleep or restart: Node or the relay has gone. Run wrap --yes');
  }
  const notes = [
    ['wrapped', ...optionFlags(values)].join(' '),
    !wrapping.isNative && 'it needs Node and this package, wherever the harness runs',
    isFound(command) === false && "its command is not on this shell's PATH",
    native().leavesContainerOut(words.slice(wrapping.end), values.daemons === 'spare') &&
      'a container is outside the tree',
  ];
  return { status: 'protected', reason: notes.filter(Boolean).join('; ') };
}

function judgeStdio(file: ConfigFile, entry: StdioEntry): Protection {
  const words = wordsOf(entry);
  const wrapping = wrappingOf(words);
  const hazard = wrapping ? undefined : hazardOf(file.harness, entry);
  if (hazard) return { status: 'unprotected', reason: hazard };
  const command = words[wrapping?.end ?? 0] ?? '';
  if (isAbsolute(command) && isFound(command) === false) return broken('its command is missing, or cannot be run');
  if (wrapping) return judgeWrapped(wrapping, words, entry.isSplit);
  return {
    status: 'unprotected',
    reason: file.scope === 'user' ? 'not wrapped' : 'not wrapped: name this file to wrap it',
  };
}

export function judge(file: ConfigFile, entry: Entry): Protection {
  if (entry.kind === 'remote') return { status: 'remote', reason: 'it has no process here' };
  try {
    return entry.kind === 'broken' ? broken(entry.problem) : judgeStdio(file, entry);
  } catch (error) {
    return broken(describeProblem(error));
  }
}
