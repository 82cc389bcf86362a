// Copies of our binaries, in a folder that only this user can write to.
import { chmodSync, lstatSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { copyFiles, digestOf, type Files, isRunnable } from './copies.js';
import { ContainedError } from './errors.js';

const STICKY = 0o1000;

/** On Windows the temporary folder can be everyone's, and a mode does not tell. */
const PARENTS: (() => string)[] =
  process.platform === 'win32'
    ? [() => process.env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local')]
    : [() => process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), tmpdir];

function makePrivateFolder(parent: string): string {
  const uid = process.geteuid?.();
  const folder = resolve(parent, uid === undefined ? 'spawn-contained' : `spawn-contained-${uid}`);
  if (uid === undefined) return folder;
  // Whoever can rename the folder can put another in its place.
  mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  const above = statSync(dirname(folder));
  if (![0, uid].includes(above.uid) || (above.mode & (STICKY | 0o002)) === 0o002) {
    throw new Error(`another user can replace what is in ${dirname(folder)}`);
  }
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  if (stats.isDirectory() && stats.uid === uid && !(stats.mode & 0o022)) return folder;
  throw new Error(`${folder} is not a folder that only this user can write to`);
}

/** Returns their folder, which is the same for the same contents, since configs may record it. */
export function copyPrivately(files: Files): string {
  const failures: string[] = [];
  for (const parent of PARENTS) {
    try {
      const folder = join(makePrivateFolder(parent()), digestOf(files));
      copyFiles(files, folder, 0o700);
      return folder;
    } catch (error) {
      failures.push((error as Error).message);
    }
  }
  throw new Error(failures.join('; '));
}

export const WHERE_TO_COPY: string =
  process.platform === 'win32'
    ? 'set LOCALAPPDATA to a writable folder'
    : 'set XDG_CACHE_HOME to a writable folder that is not mounted noexec';

// Some packers and archives drop the executable bit, and some installs are read-only or mounted noexec.

function restoreMode(file: string): boolean {
  try {
    chmodSync(file, statSync(file).mode | 0o111);
  } catch {
    return false;
  }
  return isRunnable(file);
}

/** Returns `file`, with its executable bit restored if need be, or else the path of a private copy that can run. */
export function makeRunnable(file: string): string {
  if (isRunnable(file) || restoreMode(file)) return file;
  try {
    return join(copyPrivately([[basename(file), readFileSync(file)]]), basename(file));
  } catch (cause) {
    throw new ContainedError(
      'ERR_CONTAINED_BINARY_UNUSABLE',
      `${file} is not executable, and no executable copy could be made (${(cause as Error).message}). Run "chmod +x" on ` +
        `it, or ${WHERE_TO_COPY}.`,
      { cause },
    );
  }
}
