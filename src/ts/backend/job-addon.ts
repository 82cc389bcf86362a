// The addon's Windows half: see src/native/addon/windows.cc.
import { ContainedError } from '../core/errors.js';
import type { LimitHit } from '../core/limits.js';
import { type Addon, native, type OsString, type ProcessId, type ShutdownReport } from '../native.js';
import type { StdioSlot } from './tree.js';

declare const brand: unique symbol;
/** Holds the job until `releaseTree()`, or until the thread that started it ends. The keeper then ends what is left. */
export type TreeHandle = { readonly [brand]: 'tree' };

interface TreeRequest {
  file: OsString;
  argv: OsString[];
  /** Empty for the harness's own. */
  cwd: string;
  env: OsString[];
  stdio: StdioSlot[];
  hide: boolean;
  verbatim: boolean;
  /** As in src/native/os/windows/spawn.h. */
  isTied: boolean;
  flags: string[];
  /** Its executable, or an empty string. */
  keeper: string;
}

export interface StartedTree {
  handle: TreeHandle;
  pid: number;
  /** The harness's end of each piped slot, and -1 for the others. */
  fds: number[];
}

export interface TreeState {
  limitHit?: LimitHit;
  /** Present once the root has exited. `killed` means that the shutdown did it. */
  root?: { exitCode: number; killed: boolean };
  /** Present once the shutdown is over. */
  report?: ShutdownReport;
  cleanupError?: string;
}

interface WindowsAddon extends Addon {
  /** `wake` is called whenever `readTree()` has news. */
  startTree(request: TreeRequest, wake: () => void): StartedTree;
  /** Says that sockets now own the descriptors. Until then, releasing the tree closes those, and ends it at once. */
  confirmTree(handle: TreeHandle): void;
  /** Says that the socket at a slot has closed. */
  dropPipe(handle: TreeHandle, slot: number): void;
  /** Says that output has arrived: see src/native/keeper/windows/job_tree.h. */
  noteOutput(handle: TreeHandle): void;
  readTree(handle: TreeHandle): TreeState;
  /** `atOnce` skips the grace. A grace that is given replaces the tree's own. */
  closeTree(handle: TreeHandle, atOnce: boolean, stdinGraceMs?: number, termGraceMs?: number): void;
  noteWrapperKilled(handle: TreeHandle): void;
  /** False if the root has gone. */
  signalRoot(handle: TreeHandle, terminate: boolean): boolean;
  listMembers(handle: TreeHandle): ProcessId[];
  referenceTree(handle: TreeHandle, referenced: boolean): void;
  releaseTree(handle: TreeHandle): void;
}

export function windowsAddon(): WindowsAddon {
  return native<WindowsAddon>();
}

// On Windows the addon hands pipes to the runtime, and takes descriptors from it, as only Node fully allows.

/** Deno lacks libuv's calls for both. Bun has them, but never reads from the pipe. */
export function checkRuntimeTakes(stdio: StdioSlot[]): void {
  const { bun, deno } = process.versions;
  const works = (slot: StdioSlot): boolean => slot === 'ignore' || (!deno && (!bun || typeof slot === 'number'));
  if (stdio.every(works)) return;
  throw new ContainedError(
    'ERR_CONTAINED_UNSUPPORTED_PLATFORM',
    `On Windows, ${deno ? 'Deno' : 'Bun'} cannot connect to a contained command's stdio. Give the result of ` +
      'containCommand() to child_process.spawn() or to your MCP client, or run on Node.',
  );
}
