// The user's own copy of the wrapper, which outlasts the package and any version of Node.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { isOfLaterCopy, KEEPER, RELAY, wrapperFiles } from '../binaries.js';
import { ContainedError } from '../core/errors.js';
import { isRunnable } from '../core/private-copy.js';
import { removeLeftovers, scratchName, withDraft } from '../core/replace-file.js';

const TRIAL_TIMEOUT_MS = 30_000;

/** No variable moves it: an editor's terminal may have an XDG_DATA_HOME that goes with its next update. */
const folder = (): string => resolve(homedir(), '.spawn-contained');

export const installedWrapper = (): string => join(folder(), KEEPER);
export const installedRelay = (): string => join(folder(), RELAY);

function copy(source: string, path: string): boolean {
  const content = readFileSync(source);
  removeLeftovers(path);
  if (isRunnable(path) && readFileSync(path).equals(content)) return false;
  withDraft(path, content, { mode: 0o755 }, (draft) => {
    // Windows cannot replace a program that is running, but can rename it.
    if (process.platform === 'win32' && existsSync(path)) renameSync(path, scratchName(path));
    renameSync(draft, path);
  });
  return true;
}

/** Fills or upgrades the copy, and proves that it can contain a command with these flags. False if it was up to date. */
export function install(flags: string[]): boolean {
  const files = wrapperFiles();
  try {
    mkdirSync(folder(), { recursive: true });
    // Entries may have flags that only a later wrapper knows.
    const present = readdirSync(folder());
    const kept = present.some(isOfLaterCopy) ? present : [];
    const copied = files.map(([name, source]) => !kept.includes(name) && copy(source, join(folder(), name)));
    const args = ['run', ...flags, '--', process.execPath, '--version'];
    const { error, status, stderr } = spawnSync(installedWrapper(), args, {
      stdio: ['ignore', 'ignore', 'pipe'],
      timeout: TRIAL_TIMEOUT_MS,
    });
    if (error || status !== 0) throw error ?? new Error(String(stderr).trim());
    return copied.includes(true);
  } catch (cause) {
    const message = `No config was changed, since the wrapper does not work in ${folder()}: ${(cause as Error).message}`;
    throw new ContainedError('ERR_CONTAINED_BINARY_UNUSABLE', message, { cause });
  }
}
