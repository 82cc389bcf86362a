// The user's own copy of the wrapper, which outlasts the package and any version of Node. Each version has a folder of
// its own, which never changes. One stable name leads to the current one: see docs/architecture.md.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { APP_CONTROL_ADVICE, KEEPER, RELAY, VERSION, wrapperFiles } from '../binaries.js';
import { copyFiles, digestOf, isCopyOf } from '../core/copies.js';
import { ContainedError } from '../core/errors.js';
import { removeLeftovers, renamePatiently, scratchName, withDraft } from '../core/replace-file.js';

const TRIAL_TIMEOUT_MS = 30_000;
const MODE = 0o755;
const isWindows = process.platform === 'win32';

/** No variable moves it: an editor's terminal may have an XDG_DATA_HOME that goes with its next update. */
const home = (): string => resolve(homedir(), '.spawn-contained');

export const installedWrapper = (): string =>
  join(home(), 'bin', isWindows ? 'spawn-contained.exe' : 'spawn-contained');

/** On Windows the stable name is a copy rather than a link, and this file beside it holds the path to its version. */
const pointerOf = (wrapper: string): string => join(dirname(wrapper), 'current.txt');

/** The folder of the version that a stable name leads to, if there is one. */
function folderOf(wrapper: string): string | undefined {
  try {
    const path = isWindows ? readFileSync(pointerOf(wrapper), 'utf8') : dirname(readlinkSync(wrapper));
    return existsSync(wrapper) ? resolve(dirname(wrapper), path) : undefined;
  } catch {
    return undefined;
  }
}

/** The relay that a wrapper uses if its command line names none. */
export function relayOf(wrapper: string): string {
  return join(folderOf(wrapper) ?? dirname(wrapper), RELAY);
}

/** Throws unless this wrapper can contain a command with these flags. */
function tryOut(wrapper: string, flags: string[]): void {
  const { error, status, stderr } = spawnSync(wrapper, ['run', ...flags, '--', process.execPath, '--version'], {
    stdio: ['ignore', 'ignore', 'pipe'],
    timeout: TRIAL_TIMEOUT_MS,
  });
  // Node has no name for the error of a program that Windows has blocked.
  if (isWindows && (error as NodeJS.ErrnoException)?.code === 'UNKNOWN') {
    throw new Error(`Windows would not start it (${error?.message}). ${APP_CONTROL_ADVICE}`);
  }
  if (error || status !== 0) throw error ?? new Error(String(stderr).trim());
}

/** False if the stable name led there already. */
function switchTo(folder: string): boolean {
  const wrapper = installedWrapper();
  const path = relative(dirname(wrapper), folder);
  const executable = readFileSync(join(folder, KEEPER));
  mkdirSync(dirname(wrapper), { recursive: true });
  removeLeftovers(wrapper);
  if (folderOf(wrapper) === folder && isCopyOf(wrapper, executable)) return false;
  if (!isWindows) {
    const link = scratchName(wrapper);
    symlinkSync(join(path, KEEPER), link);
    renamePatiently(link, wrapper);
    return true;
  }
  withDraft(pointerOf(wrapper), path, { mode: MODE }, (draft) => renamePatiently(draft, pointerOf(wrapper)));
  withDraft(wrapper, executable, { mode: MODE }, (draft) => {
    // Windows cannot replace a program that is running, but can rename it.
    if (existsSync(wrapper)) renamePatiently(wrapper, scratchName(wrapper));
    renamePatiently(draft, wrapper);
  });
  return true;
}

/** Installs this version, once it has proved that it can contain a command with these flags. False if nothing changed. */
export function install(flags: string[]): boolean {
  const files = wrapperFiles();
  try {
    // Entries may have flags that only a later wrapper knows.
    if (Number.parseInt(basename(folderOf(installedWrapper()) ?? ''), 10) > VERSION) {
      tryOut(installedWrapper(), flags);
      return false;
    }
    const folder = join(home(), 'versions', `${VERSION}-${digestOf(files)}`);
    copyFiles(files, folder, MODE);
    tryOut(join(folder, KEEPER), flags);
    return switchTo(folder);
  } catch (cause) {
    const message = `No config was changed, since the wrapper does not work in ${home()}: ${(cause as Error).message}`;
    throw new ContainedError('ERR_CONTAINED_BINARY_UNUSABLE', message, { cause });
  }
}
