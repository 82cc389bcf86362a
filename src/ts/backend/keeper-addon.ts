// The addon's Linux and macOS surface: see src/native/addon/posix.cc.
import type { Enforcement } from '../core/limits.js';
import {
  type Addon,
  type Delivery,
  native,
  type OrphanedTree,
  type OsString,
  type ProcessId,
  type ShutdownReport,
} from '../native.js';

export interface KeeperRequest {
  flags: string[];
  file: OsString;
  argv: OsString[];
  env: OsString[];
  /** Empty for the harness's own. */
  cwd: string;
  /** -1 for the harness's own. */
  uid: number;
  gid: number;
}

/** In the list of the root's descriptors. Any other number is a descriptor to share. */
export const Slot = { ignore: -1, socket: -2, pipe: -3 } as const;

export interface StartedKeeper {
  pid: number;
  root: ProcessId;
  enforcement: Enforcement | '';
  hasContainer: boolean;
  /** The lifeline, then our end of each pipe slot. They are the addon's until `confirmKeeper()`. */
  sockets: number[];
}

interface PosixAddon extends Addon {
  /** Returns once the root has exec'd. */
  startKeeper(executable: string, request: KeeperRequest, slots: number[]): StartedKeeper;
  /** In place of `reapKeeper()`, for a keeper that was killed: see src/native/os/posix/sweep.h. */
  sweepTree(pid: number, done: (reports: [ShutdownReport]) => void): void;
  confirmKeeper(pid: number): void;
  /** In place of `confirmKeeper()`: closes the sockets that are still open, and waits for the keeper to end. */
  abandonKeeper(pid: number): void;
  signalRoot(keeperPid: number, root: ProcessId, signal: number): Delivery;
  /** Only while the lifeline is open. It never blocks. */
  tellKeeper(pid: number, fields: string[]): void;
  /** For a keeper whose lifeline has ended. */
  reapKeeper(pid: number): void;
  killKeeper(pid: number): void;
  /** Blocks while a keeper sets everything up, runs nothing and exits. */
  probeKeeper(executable: string, flags: string[]): Enforcement | '';
  /** Whether a process has been orphaned. On Linux it may fork twice to find out. */
  isAdopted(pid: number): boolean;
  /** These two are as in src/native/os/posix/orphans.h. */
  findMembers(trees: OrphanedTree[]): ProcessId[][];
  findStdinHolders(pids: number[]): number[][];
  /** Sets this process's soft limit. */
  setOpenFileLimit(count: number): void;
  /** Turns this process into `argv[0]`, with the descriptors that it inherited. */
  replaceProcess(argv: string[], env: string[]): never;
}

export function posix(): PosixAddon {
  return native<PosixAddon>();
}
