import type * as Os from 'node:os';

/** Loaded when it is first needed, which is not by an import. */
export function os(): typeof Os {
  return process.getBuiltinModule('node:os');
}
