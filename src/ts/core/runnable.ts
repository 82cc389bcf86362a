// Some packers and archives drop the executable bit, and some installs are read-only or mounted noexec.
import { chmodSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isRunnable } from './copies.js';
import { ContainedError } from './errors.js';
import { copyPrivately, WHERE_TO_COPY } from './private-copy.js';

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
