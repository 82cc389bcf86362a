// The OS has one code for a missing folder, command and interpreter, and child_process blames the command for all.
import { existsSync, statSync } from 'node:fs';
import type { LaunchRequest } from '../backend/tree.js';
import { show } from '../core/errors.js';
import { native } from '../native.js';

const TILDE = 'Only a shell expands ~. Write the path in full.';

/** Electron shows the files in an archive to Node, but the OS cannot run them. */
const ARCHIVE = /^(.*\.asar)(?=[\\/])/;

/** In Electron, the copy of a file in an asar archive that the packager has left beside it. */
export function unpacked(file: string): string {
  if (!process.versions.electron) return file;
  const copy = file.replace(ARCHIVE, '$1.unpacked');
  return copy !== file && existsSync(copy) ? copy : file;
}

export function explainArchive(code: string, file: string): string | undefined {
  if ((code !== 'ENOTDIR' && code !== 'ENOENT') || !ARCHIVE.test(file)) return undefined;
  return 'A program cannot run from inside an asar archive. Have the packager unpack it (asarUnpack, or asar.unpack).';
}

/** Nothing if a command can work in it, as far as we can see. */
export function faultOfFolder(cwd: string | undefined): { code: string; advice: string } | undefined {
  if (cwd === undefined) return undefined;
  const fault = (code: string, problem: string, remedy: string): { code: string; advice: string } => {
    return { code, advice: `Its cwd, ${show(cwd)}, ${problem}. ${remedy}` };
  };
  try {
    if (statSync(cwd).isDirectory()) return undefined;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') {
      return fault(code, 'does not exist', cwd.startsWith('~') ? TILDE : 'Create that folder, or correct cwd.');
    }
    if (code !== 'ENOTDIR') return undefined;
  }
  return fault('ENOTDIR', 'is not a folder', 'Correct cwd.');
}

/** The cause and its remedy, where `code` leaves them open. */
export function explainFailedStart(code: string, call: string, { file, env, cwd }: LaunchRequest): string | undefined {
  if (code === 'EACCES') return 'This user may not run it, or enter its cwd. A script needs "chmod +x".';
  if (code !== 'ENOENT' && code !== 'ENOTDIR') return undefined;
  return faultOfFolder(cwd)?.advice ?? native().explainMissingCommand(file, env, call);
}
