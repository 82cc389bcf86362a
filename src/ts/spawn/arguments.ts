// Checks on what goes into a command line or an environment, as child_process makes them.
import { fileURLToPath } from 'node:url';
import { wrongType, wrongValue } from '../core/node-errors.js';

export function checkText(name: string, value: unknown): string {
  if (typeof value !== 'string') throw wrongType(name, 'a string', value);
  if (value.includes('\0')) throw wrongValue(name, 'must not hold a NUL character', value);
  return value;
}

export function checkCommand(name: string, value: unknown): string {
  if (value === '') throw wrongValue(name, 'cannot be empty', value);
  return checkText(name, value);
}

export function checkPath(name: string, path: unknown): string {
  if (path instanceof Uint8Array) return checkText(name, Buffer.from(path).toString());
  return checkText(name, path instanceof URL ? fileURLToPath(path) : path);
}

export function checkFlag(name: string, value: unknown): boolean | undefined {
  if (value != null && typeof value !== 'boolean') throw wrongType(`options.${name}`, 'a boolean', value);
  return value ?? undefined;
}

export function checkArguments(args: unknown): string[] {
  if (args == null) return [];
  if (!Array.isArray(args)) throw wrongType('args', 'an array', args);
  return Array.from(args, (arg, index) => checkText(`args[${index}]`, `${arg}`));
}

export function checkObject<T>(name: string, value: T): T {
  if (!isOptions(value)) throw wrongType(name, 'an object', value);
  return value;
}

/** Node ignores what its options inherit, so that a polluted prototype cannot choose the shell. */
export function ownFields<T extends object>(...sources: (T | null | undefined)[]): T {
  return Object.assign(Object.create(null), ...sources);
}

/** Whether the options stand where the arguments would. */
export function isOptions(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
