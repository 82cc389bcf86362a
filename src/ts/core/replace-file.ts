// A file is replaced by a rename, so that a reader or a crash finds either all of the old or all of the new.
import {
  closeSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  openSync,
  readdirSync,
  renameSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isRunning } from './signals.js';

const PATIENCE_MS = 5000;
const RETRY_MS = 50;
/** What Windows answers while another program has either file open. */
const BUSY_CODES = ['EPERM', 'EACCES', 'EBUSY'];

export interface Attributes {
  mode: number;
  uid?: number;
  gid?: number;
}

/** A new name beside `path`, which `removeLeftovers` knows. */
export function scratchName(path: string): string {
  return `${path}.spawn-contained-${process.pid}-${Math.random().toString(36).slice(2)}`;
}

/** Not by `rmSync()`, which in Node 23 to 24.13.0 on Windows can abort the process over a name that is not ASCII. */
export function removeIfPossible(path: string): void {
  try {
    unlinkSync(path);
  } catch {
    // It has gone already, or Windows keeps it because it is in use.
  }
}

/**
 * On Windows, tries again for some seconds, since a virus scanner holds new files open. `isWanted` is asked before each try,
 * and the result is false if it said no.
 */
export function renamePatiently(from: string, to: string, isWanted = (): boolean => true): boolean {
  for (let waitedMs = 0; isWanted(); waitedMs += RETRY_MS) {
    try {
      renameSync(from, to);
      return true;
    } catch (error) {
      const isBusy = process.platform === 'win32' && BUSY_CODES.includes((error as NodeJS.ErrnoException).code ?? '');
      if (!isBusy || waitedMs >= PATIENCE_MS) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  }
  return false;
}

/** Writes a draft beside `path`, for `commit` to rename. */
export function withDraft<T>(
  path: string,
  content: Uint8Array | string,
  { mode, uid, gid }: Attributes,
  commit: (draft: string) => T,
): T {
  const draft = scratchName(path);
  const fd = openSync(draft, 'wx', 0o600);
  try {
    try {
      writeFileSync(fd, content);
      if (uid !== undefined && gid !== undefined) fchownSync(fd, uid, gid);
      fchmodSync(fd, mode);
      fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
    return commit(draft);
  } finally {
    removeIfPossible(draft);
  }
}

/** Removes what a process that has ended left under a `scratchName`, as far as it can. */
export function removeLeftovers(path: string): void {
  try {
    for (const name of readdirSync(dirname(path))) {
      const [, base, pid] = /^(.*)\.spawn-contained-([1-9]\d*)-\w+$/s.exec(name) ?? [];
      if (base === basename(path) && !isRunning(Number(pid))) removeIfPossible(join(dirname(path), name));
    }
  } catch {
    // The folder is missing, or cannot be listed.
  }
}
