// Checks on the value of one option.
import { invalidOption } from './errors.js';

/** The longest delay that a timer can hold: about 24 days. */
export const MAX_DURATION_MS = 2 ** 31 - 1;
const MAX_LABEL_LENGTH = 256;
const MAX_PROGRAM_NAMES = 100;
const MAX_PROGRAM_NAME_BYTES = 255;
const NO_NAMES: readonly string[] = Object.freeze([]);

export function checkOptions(value: unknown): void {
  if (typeof value !== 'object' || value === null) throw invalidOption('options', 'an object', value);
}

/** For where an option that is misspelt or misplaced would end more than was meant, or limit less. */
export function checkKnownOptions(call: string, value: unknown, names: readonly string[]): void {
  if (Object.prototype.toString.call(value) !== '[object Object]') {
    throw invalidOption(
      call.endsWith(')') ? `The argument of ${call}` : call,
      `an object such as { ${names.join(', ')} }`,
      value,
    );
  }
  for (const name in value as object) {
    if (!names.includes(name)) throw invalidOption(`An option of ${call}`, names.join(' or '), name);
  }
}

export function checkDuration<Fallback extends number | undefined>(
  name: string,
  value: unknown,
  fallback: Fallback,
): number | Fallback {
  if (value === undefined) return fallback;
  if (typeof value === 'number' && value >= 0 && value <= MAX_DURATION_MS) return Math.ceil(value);
  throw invalidOption(name, `a number of milliseconds from 0 to ${MAX_DURATION_MS}`, value);
}

export function isLabel(value: unknown): value is string {
  return typeof value === 'string' && value.length <= MAX_LABEL_LENGTH && !value.includes('\0');
}

export function checkLabel(value: unknown): string {
  if (value === undefined) return '';
  if (isLabel(value)) return value;
  throw invalidOption('label', `a string of at most ${MAX_LABEL_LENGTH} characters, without NUL`, value);
}

function isProgramName(value: unknown): boolean {
  return (
    typeof value === 'string' && /^[^/\\:\p{Cc}]+$/u.test(value) && Buffer.byteLength(value) <= MAX_PROGRAM_NAME_BYTES
  );
}

function areProgramNames(value: unknown): value is string[] {
  return Array.isArray(value) && value.length <= MAX_PROGRAM_NAMES && Array.from(value).every(isProgramName);
}

export function checkProgramNames(name: string, value: unknown = NO_NAMES): readonly string[] {
  if (areProgramNames(value)) return value.length === 0 ? NO_NAMES : value;
  const limits = `at most ${MAX_PROGRAM_NAMES}, of 1 to ${MAX_PROGRAM_NAME_BYTES} bytes each`;
  throw invalidOption(name, `a list of program names, without a path or a colon (${limits})`, value);
}

/** The first choice is the default. */
export function checkChoice<const T>(name: string, value: unknown, choices: readonly [T, ...T[]]): T {
  if (value === undefined) return choices[0];
  if (choices.includes(value as T)) return value as T;
  throw invalidOption(name, choices.map((choice) => JSON.stringify(choice)).join(' or '), value);
}
