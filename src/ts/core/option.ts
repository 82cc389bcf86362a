// How an option is described, checked, and written as a flag.
import { checkChoice } from './checks.js';

export type Check = (name: string, value: unknown) => unknown;
/** How `run --help` shows its value (N is a number, TIME and SIZE have a unit, NAME can be repeated, '' is a switch), and a check that fills in the default. */
export type Definition = [value: string, check: Check, help: string];

export function oneOf(...choices: [unknown, ...unknown[]]): Check {
  return (name, value) => checkChoice(name, value, choices);
}

export interface Option {
  name: string;
  flag: string;
  value: string;
  check: Check;
  help: string;
}

/** Each has a flag of the same name, less its unit where the value has one. */
export function describeOptions(definitions: Record<string, Definition>): Option[] {
  return Object.entries(definitions).map(([name, [value, check, help]]) => {
    const words = value === 'TIME' ? name.replace(/Ms$/, '') : name;
    return { name, flag: words.replace(/[A-Z]/g, '-$&').toLowerCase(), value, check, help };
  });
}

/** Each value, or its default. A bad one throws, unless `onBadValue` is given: then that option has its default. */
export function checkEach(options: Option[], values: object, onBadValue?: (error: Error) => void): object {
  const checked = options.map(({ name, check }) => {
    try {
      return [name, check(name, Reflect.get(values, name))];
    } catch (error) {
      if (!onBadValue) throw error;
      onBadValue(error as Error);
      return [name, check(name, undefined)];
    }
  });
  return Object.fromEntries(checked);
}

/** The form that native code reads. */
export function toFlags(options: Option[], values: object): string[] {
  return options.flatMap(({ name, flag, value: kind }) => {
    const value = Reflect.get(values, name);
    if (value === undefined || value === false || value === '') return [];
    if (Array.isArray(value)) return value.map((each) => `--${flag}=${each}`);
    return value === true ? `--${flag}` : `--${flag}=${value}${kind === 'TIME' ? 'ms' : ''}`;
  });
}

/** Checks each value, and leaves out the defaults. */
export function changedFlags(options: Option[], values: object): string[] {
  const isChanged = ({ name, check }: Option): boolean =>
    check(name, Reflect.get(values, name)) !== check(name, undefined);
  return toFlags(options.filter(isChanged), values);
}
