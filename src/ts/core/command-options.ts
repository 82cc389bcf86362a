import { invalidOption } from './errors.js';
import { type Definition, describeOptions, oneOf } from './option.js';

/** For a wrapped command that is no server. */
export interface StdinOptions {
  /** With `'ignore'`, the end of stdin is only the end of the command's input. Default `'close'`, which starts the shutdown. */
  onStdinEnd?: 'close' | 'ignore' | undefined;
}

/** What `child_process.spawn` would apply to the wrapper, and is meant for its command. */
export interface CommandOptions extends StdinOptions {
  argv0?: string | undefined;
  windowsVerbatimArguments?: boolean | undefined;
}

function checkName(name: string, value: unknown = ''): string {
  if (typeof value === 'string') return value;
  throw invalidOption(name, 'a string', value);
}

const DEFINITIONS: Record<keyof CommandOptions, Definition> = {
  onStdinEnd: ['ignore', oneOf('close', 'ignore'), 'let a command that is no server outlast its input'],
  argv0: ['TEXT', checkName, 'the name that the command sees as its own'],
  windowsVerbatimArguments: ['', oneOf(false, true), 'quote no argument, on Windows'],
};

/** As `CommandOptions` in src/native/core/containment.h. */
export const COMMAND_OPTIONS = describeOptions(DEFINITIONS);
