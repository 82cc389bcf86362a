// The addon's Windows half: see src/native/addon/windows.cc.
import type { LimitHit } from '../core/limits.js';
import { type Addon, native, type OsString, type ProcessId } from '../native.js';
import type { StdioSlot, TreeOutcome } from './tree.js';

declare const brand: unique symbol;
/** Holds the job's only handle until `releaseTree()`, or until the thread that started it ends. */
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
  flags: string[];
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
  outcome?: Omit<TreeOutcome, 'keeperLost' | 'spared'>;
}

interface WindowsAddon extends Addon {
  /** `wake` is called whenever `readTree()` has news. */
  startTree(request: TreeRequest, wake: () => void): StartedTree;
  /** Says that sockets now own the descriptors. Until then, releasing the tree closes those that are still open. */
  confirmPipes(handle: TreeHandle): void;
  /** Says that the socket at a slot has closed. */
  dropPipe(handle: TreeHandle, slot: number): void;
  /** Says that output has arrived: see src/native/os/windows/job_tree.h. */
  noteOutput(handle: TreeHandle): void;
  readTree(handle: TreeHandle): TreeState;
  /** `atOnce` skips the grace. A grace that is given replaces the tree's own. */
  closeTree(handle: TreeHandle, atOnce: boolean, stdinGraceMs?: number, termGraceMs?: number): void;
  /** False if the root has gone. */
  signalRoot(handle: TreeHandle, terminate: boolean): boolean;
  listMembers(handle: TreeHandle): ProcessId[];
  referenceTree(handle: TreeHandle, referenced: boolean): void;
  releaseTree(handle: TreeHandle): void;
  /** These two take a handle that a wrapper has given us. Closing it ends the job. */
  listKeptJob(handle: number): ProcessId[];
  closeKeptJob(handle: number): void;
}

export function windowsAddon(): WindowsAddon {
  return native<WindowsAddon>();
}
