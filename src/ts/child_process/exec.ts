// The forms in which `exec()` and `execFile()` can be called.
import { promisify } from 'node:util';
import { wrongType } from '../core/node-errors.js';
import { checkObject, checkText, isOptions, ownFields } from '../spawn/arguments.js';
import type { Output } from './output.js';
import { type ExecOptions, run } from './run.js';
import type { Callback, Exec, ExecFile } from './types.js';

type Call = (...words: unknown[]) => unknown;

function runFile(file: unknown, ...rest: unknown[]): unknown {
  const [first] = rest;
  if (typeof first === 'function') return runFile(file, null, null, first);
  const [args, options, callback] = isOptions(first) ? [null, ...rest] : rest;
  if (typeof options === 'function') return runFile(file, args, null, options);
  const given = checkObject('options', options ?? {}) as ExecOptions & { argv0?: unknown };
  if (callback != null && typeof callback !== 'function') throw wrongType('callback', 'a function', callback);
  if (given.argv0 != null) checkText('options.argv0', given.argv0);
  return run(file as string, args, given, callback as Callback<Output, Error> | undefined);
}

function runScript(command: unknown, options?: unknown, callback?: unknown): unknown {
  if (typeof options === 'function') return runScript(command, null, options);
  const given = ownFields(options as ExecOptions);
  return runFile(command, { ...given, shell: typeof given.shell === 'string' ? given.shell : true }, callback);
}

function withPromiseForm(name: string, call: Call): unknown {
  const promised: Call = (...words) => {
    let callback: Callback<Output, Error> | undefined;
    const promise = new Promise((resolve, reject) => {
      callback = (error, stdout, stderr) =>
        error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr });
    });
    // Outside the promise, since Node throws for a bad argument.
    return Object.assign(promise, { child: call(...words, callback) });
  };
  for (const form of [call, promised]) Object.defineProperty(form, 'name', { value: name });
  return Object.defineProperty(call, promisify.custom, { value: promised });
}

/** As `child_process.exec`. A timeout, an abort or `maxBuffer` ends the whole tree. */
export const exec = withPromiseForm('exec', runScript) as Exec;

/** As `child_process.execFile`. A timeout, an abort or `maxBuffer` ends the whole tree. */
export const execFile = withPromiseForm('execFile', runFile) as ExecFile;
