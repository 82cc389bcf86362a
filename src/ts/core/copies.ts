// Copies of our binaries. A folder is named after its contents, so a copy never changes under a program that runs it.
import { createHash } from 'node:crypto';
import { accessSync, constants, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeLeftovers, renamePatiently, withDraft } from './replace-file.js';

export type Files = [name: string, content: Buffer][];

export function isRunnable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function isCopyOf(path: string, content: Buffer): boolean {
  return isRunnable(path) && readFileSync(path).equals(content);
}

export function digestOf(files: Files): string {
  const hash = createHash('sha256');
  for (const [, content] of files) hash.update(content);
  return hash.digest('hex').slice(0, 16);
}

/** Writes those that are missing or damaged. */
export function copyFiles(files: Files, folder: string, mode: number): void {
  mkdirSync(folder, { recursive: true, mode });
  for (const [name, content] of files) {
    const path = join(folder, name);
    if (isCopyOf(path, content)) continue;
    removeLeftovers(path);
    // Windows refuses the rename once another process has won the race, and runs its copy.
    withDraft(path, content, { mode }, (draft) => renamePatiently(draft, path, () => !isCopyOf(path, content)));
    // This fails on a mount with noexec.
    accessSync(path, constants.X_OK);
  }
}
