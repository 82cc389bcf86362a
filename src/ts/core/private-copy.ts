// Copies of our binaries, in a folder that only this user can write to.
import { accessSync, constants, lstatSync, mkdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { os } from './os.js';
import { removeLeftovers, withDraft } from './replace-file.js';

export type Files = [name: string, content: Buffer][];

const STICKY = 0o1000;

/** On Windows the temporary folder can be everyone's, and a mode does not tell. */
const PARENTS: (() => string)[] =
  process.platform === 'win32'
    ? [() => process.env.LOCALAPPDATA || join(os().homedir(), 'AppData', 'Local')]
    : [() => process.env.XDG_CACHE_HOME || join(os().homedir(), '.cache'), () => os().tmpdir()];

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

export function isRunnable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function put(path: string, content: Buffer): void {
  const isThere = (): boolean => isRunnable(path) && readFileSync(path).equals(content);
  if (isThere()) return;
  removeLeftovers(path);
  try {
    withDraft(path, content, { mode: 0o700 }, (draft) => renameSync(draft, path));
  } catch (error) {
    // Windows refuses once another process has won the race, and runs its copy.
    if (!isThere()) throw error;
  }
  // This fails on a mount with noexec.
  accessSync(path, constants.X_OK);
}

/** Returns their folder, which is the same for the same contents, since configs may record it. */
export function copyPrivately(files: Files): string {
  // Loading node:crypto takes milliseconds, which an ordinary install should not pay.
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  for (const [, content] of files) hash.update(content);
  const name = hash.digest('hex').slice(0, 16);
  const failures: string[] = [];
  for (const parent of PARENTS) {
    try {
      const folder = join(makePrivateFolder(parent()), name);
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      for (const [file, content] of files) put(join(folder, file), content);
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
