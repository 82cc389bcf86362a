// Reads and replaces one of the user's files.
import { accessSync, constants, mkdirSync, readFileSync, realpathSync, rmdirSync, type Stats, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { removeLeftovers, renamePatiently, withDraft } from '../core/replace-file.js';
import { ConfigError } from './document.js';

/** Claude Code and Roo Code renew a lock sooner than this, and Cline holds none for as long. */
const STALE_LOCK_MS = 10_000;

export interface Snapshot {
  path: string;
  /** Behind any symbolic links. */
  target: string;
  stats: Stats;
  bytes: Buffer;
  /** With its byte order mark. */
  text: string;
}

export function readSnapshot(path: string, maxBytes: number): Snapshot {
  const target = realpathSync.native(path);
  const stats = statSync(target);
  if (!stats.isFile()) throw new ConfigError('it is not a regular file');
  if (stats.size > maxBytes) throw new ConfigError(`it is larger than ${maxBytes / 2 ** 20} MB`);
  const bytes = readFileSync(target);
  try {
    const text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
    return { path, target, stats, bytes, text };
  } catch {
    throw new ConfigError('it is not UTF-8 text. Save it as UTF-8');
  }
}

export function checkReplaceable({ target, stats }: Snapshot): void {
  // The superuser is let past the mode, and a rename past all but the folder's.
  if ((stats.mode & 0o222) === 0) throw new ConfigError('it is read-only');
  accessSync(target, constants.W_OK);
  accessSync(dirname(target), constants.W_OK);
  if (stats.nlink > 1) throw new ConfigError('it has other hard links, which would keep the old text');
}

function isAsItWas({ path, target, stats, bytes }: Snapshot): boolean {
  return (
    realpathSync.native(path) === target && statSync(target).mode === stats.mode && readFileSync(target).equals(bytes)
  );
}

export function isHeld(lock: string | undefined): boolean {
  const stats = lock === undefined ? undefined : statSync(lock, { throwIfNoEntry: false });
  return stats !== undefined && Math.abs(Date.now() - stats.mtimeMs) < STALE_LOCK_MS;
}

function succeeds(act: () => void): boolean {
  try {
    act();
    return true;
  } catch {
    return false;
  }
}

/** False if another program has changed the file since the snapshot, or holds the folder `lock`. */
export function replace(snapshot: Snapshot, text: string, lock: string | undefined): boolean {
  removeLeftovers(snapshot.target);
  return withDraft(snapshot.target, text, snapshot.stats, (draft) => {
    // A stale lock is the harness's to remove, and a link's own folder may be read-only.
    const isOurs = lock !== undefined && succeeds(() => mkdirSync(lock));
    try {
      return renamePatiently(draft, snapshot.target, () => (isOurs || !isHeld(lock)) && isAsItWas(snapshot));
    } finally {
      if (isOurs) succeeds(() => rmdirSync(lock));
    }
  });
}
