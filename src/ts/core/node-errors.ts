// The errors that child_process raises, with Node's classes and codes, so that callers' checks keep working.

import { constants } from 'node:os';
import { getSystemErrorMap } from 'node:util';
import { show } from './errors.js';

export function coded<E extends Error>(error: E, code: string): E & { code: string } {
  const title = `${error.name} [${code}]`;
  error.stack = error.stack?.replace(error.name, title);
  Object.defineProperty(error, 'toString', {
    value: () => `${title}: ${error.message}`,
    writable: true,
    configurable: true,
  });
  return Object.assign(error, { code });
}

export function wrongType(name: string, expected: string, value: unknown): TypeError {
  return coded(new TypeError(`"${name}" must be ${expected}. Received ${show(value)}`), 'ERR_INVALID_ARG_TYPE');
}

export function wrongValue(name: string, problem: string, value: unknown, code = 'ERR_INVALID_ARG_VALUE'): TypeError {
  return coded(new TypeError(`"${name}" ${problem}. Received ${show(value)}`), code);
}

export function outOfRange(name: string, expected: string, value: unknown): RangeError {
  return coded(new RangeError(`"${name}" must be ${expected}. Received ${show(value)}`), 'ERR_OUT_OF_RANGE');
}

export function abortError(cause: unknown): Error {
  return Object.assign(new Error('The operation was aborted', { cause }), { code: 'ABORT_ERR', name: 'AbortError' });
}

type SystemError = Error & { errno: number; code: string; syscall: string };

export function systemError(code: string, syscall: string, advice?: string): SystemError {
  const errno = [...getSystemErrorMap()].find(([, [name]]) => name === code)?.[0];
  const fallback = -(Reflect.get(constants.errno, code) ?? 1);
  const message = advice ? `${syscall} ${code}. ${advice}` : `${syscall} ${code}`;
  return Object.assign(new Error(message), { errno: errno ?? fallback, code, syscall });
}

export function accessDenied(): Error {
  const error = new Error('Starting a process is restricted. Use --allow-child-process to permit it.');
  return Object.assign(error, { code: 'ERR_ACCESS_DENIED', permission: 'ChildProcess', resource: '' });
}
