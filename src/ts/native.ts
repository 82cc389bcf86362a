// The part of the addon that every platform has. Each platform's backend declares the rest.
import { loadAddon } from './binaries.js';
import type { Marker } from './core/marker.js';
import type { CloseReport, SpareReason } from './core/reports.js';

/** A Buffer stands for bytes that need not be UTF-8. */
export type OsString = string | Buffer;

/** Names one process for as long as the machine stays up, which a pid alone does not. */
export interface ProcessId {
  pid: number;
  /** The start time in the OS's own units, in decimal. Later processes have larger values. */
  start: string;
}

export interface ProcessRecord extends ProcessId {
  ppid: number;
  /** The POSIX session; 0 on Windows. */
  sid: number;
  /** The executable's short name. */
  name: string;
  /** Empty where it cannot be read. */
  argv: string[];
  /** What it is if it is one of ours: see src/native/core/roles.h. */
  role: 'none' | 'keeper' | 'watcher' | 'wrapper' | 'relay';
  /** It is pid 1, or a program that is known to adopt orphans. */
  isInit: boolean;
  zombie: boolean;
  rssBytes: number;
  cpuMs: number;
  /** Wall-clock time, for display only. */
  startedAtMs: number;
}

/** What the addon throws when an OS call fails. */
export interface NativeError extends Error {
  /** The name that Node gives this error, such as `'ENOENT'`. */
  code: string;
  /** The OS call that failed. */
  call: string;
  /** What was being done: see backend/failures.ts. */
  phase: number;
}

export type Delivery = 'sent' | 'gone' | 'denied';

/** See src/native/core/peer.h. */
export interface Peer {
  state: 'unknown' | 'not-piped' | 'connected' | 'gone';
  channel: string;
}

interface GuardRequest {
  graceMs: number;
  isGraceGiven: boolean;
  marker: string;
  /** For `daemons` and `spare`. */
  flags: string[];
  treeSparesDaemons: boolean;
  /** The executable that watches spared daemons, or an empty string. */
  keeper: string;
}

export interface SparedId extends ProcessId {
  reason: SpareReason;
  /** See `Spared` in src/native/core/sparing.h. A keeper does not report it. */
  starter?: number;
}

/** These two are as in src/native/core/orphans.h. */
export interface OrphanedTree {
  members: ProcessId[];
  others: ProcessId[];
  server: ProcessId | undefined;
  /** For `daemons` and `spare`. */
  flags: string[];
  marker: Marker | undefined;
}

export interface ShutdownReport extends Pick<CloseReport, 'endedBy' | 'terminated' | 'ended' | 'durationMs'> {
  spared: SparedId[];
  survivors: ProcessId[];
  doubtful: ProcessId[];
}

export interface Addon {
  /** Describes the given processes, or all of them. Leaves out those that have gone or are hidden. */
  listProcesses(pids?: number[]): ProcessRecord[];
  /** The `NAME=value` pairs that a process started with. Empty where they cannot be read. */
  readEnvironment(pid: number): string[];
  /** Two for each process: its stdin's, then its stdout's. */
  readPeers(pids: number[]): Peer[];
  /** See `own_machine` in src/native/core/process.h. */
  ownMachine(): string;
  /** The name that Node gives an error of the OS, such as `'ENOENT'`. */
  errorName(code: number): string;
  /** These two read the value of a flag, such as `30m` or `2G`. Undefined for a bad one. */
  parseDuration(text: string): number | undefined;
  parseSize(text: string): number | undefined;
  /** The likely cause of an ENOENT from `call`, and its remedy. */
  explainMissingCommand(file: OsString, env: OsString[], call: string): string;
  /** Whether the command calls a container engine in a way that leaves the container outside its tree. */
  leavesContainerOut(argv: string[], sparesDaemons: boolean): boolean;
  /** Signals that very process, never a later holder of its pid. See src/native/core/process.h for Windows. */
  signalProcess(id: ProcessId, signal: number): Delivery;
  /** For each tree, the members that a shutdown would spare. */
  findSpared(trees: OrphanedTree[]): SparedId[][];
  /** Those of these processes that have a listening socket. */
  findListeners(pids: number[]): number[];
  /** Ends trees that nobody holds, on another thread. Without a grace it gives the default one. */
  endOrphans(trees: OrphanedTree[], termGraceMs: number | undefined, done: (reports: ShutdownReport[]) => void): void;
  /** A new `SPAWN_CONTAINED=...` pair of version 1, which names this process as the owner: see src/native/core/marker.h. */
  createMarker(spareDaemons: boolean, label: string): string;
  /** Starts the guard's thread: see src/native/guard/guard.h. `onHarnessGone` does not hold the event loop. */
  startGuard(request: GuardRequest, onHarnessGone: () => void): void;
  /** For a guarded process that is exiting: ends its descendants if the harness has gone. */
  finishGuard(): void;
}

/** The addon, loaded on first use. Throws a `ContainedError` if there is none for this machine. */
export function native<Surface extends Addon = Addon>(): Surface {
  return loadAddon() as Surface;
}
