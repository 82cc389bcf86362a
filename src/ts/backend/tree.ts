// What the rest of the library needs from a platform. A keeper and a Windows job each implement `Tree`.
import type { Socket } from 'node:net';
import { type Containment, containmentFlags } from '../core/containment.js';
import type { Enforcement, LimitHit } from '../core/limits.js';
import type { CloseReport, Guarantee } from '../core/reports.js';
import type { OsString, ProcessId, ShutdownReport } from '../native.js';

/** What the root gets at one descriptor. A number is a descriptor of the harness to share. */
export type StdioSlot = 'pipe' | 'overlapped' | 'ignore' | 'ipc' | number;

/** Takes the harness's end of the 'ipc' slot, in place of a socket. */
export interface Channel {
  open(fd: number): void;
  close(): void;
}

/** A checked spawn call, with `shell` already applied. */
export interface LaunchRequest {
  file: OsString;
  /** Includes argv[0]. */
  argv: OsString[];
  cwd: string | undefined;
  /** `NAME=value` pairs, without the marker. */
  env: OsString[];
  /** At least three slots. */
  stdio: StdioSlot[];
  /** On POSIX, makes each 'pipe' a real pipe, which the root can open again as /dev/stderr. Node's are sockets. */
  hasRealPipes?: boolean;
  channel?: Channel | undefined;
  uid: number | undefined;
  gid: number | undefined;
  windowsHide: boolean | undefined;
  windowsVerbatimArguments: boolean;
  containment: Containment;
  /** What a server leaves behind is a leak, and what another command leaves may be its work. */
  isServer: boolean;
  /** It stands in for a child that Node on Windows would terminate at the harness's end. */
  isLikeNodeChild: boolean;
}

export function flagsOf({ containment, isServer }: LaunchRequest): string[] {
  return isServer ? containmentFlags(containment) : [...containmentFlags(containment), '--no-server'];
}

export type TreeOutcome = ShutdownReport & Pick<CloseReport, 'keeperLost' | 'cleanupError'>;

/** `rootExited` and `closed` are called at most once, and none from within the launch itself. */
export interface TreeListener {
  /** Comes before an exit that it causes. */
  limitHit(limit: LimitHit): void;
  /** Comes before `closed`, unless the root is among the survivors. */
  rootExited(exitCode: number | null, signal: NodeJS.Signals | null): void;
  /** Follows `rootExited` if a filter, such as `tee`, may still hold the root's output. */
  draining(): void;
  /** Follows `rootExited` if the tree stays open with members in it. */
  kept(): void;
  /** The signal of `cancel()` has been sent. */
  cancelled(): void;
  closed(outcome: TreeOutcome): void;
}

/** One that is undefined stays as it was. */
export type Graces = Pick<Containment, 'stdinGraceMs' | 'termGraceMs'>;

export interface Tree {
  readonly pid: number;
  readonly guarantee: Guarantee;
  readonly enforcement: Enforcement | undefined;
  /** The harness's end of each piped slot. The caller owns these. */
  readonly streams: (Socket | null)[];
  /** Signals the root, and returns the error code if that failed (`'ESRCH'` once it has gone). */
  signalRoot(signal: number): string | undefined;
  /** Signals every member, soon. SIGKILL goes on until the tree is empty. */
  signalAll(signal: number): void;
  /** Starts the shutdown; the caller ends stdin. The root's exit does this too, unless `onRootExit` is `'keep'`. */
  close(graces: Graces): void;
  /** Signals every member, soon, and starts the shutdown. */
  cancel(signal: number): void;
  /** For a relay. The stdin grace then ends as soon as the tree is not working. */
  onWrapperKilled(): void;
  members(): Promise<ProcessId[]>;
  /** Whether the tree keeps the event loop alive. True at first. */
  setReferenced(referenced: boolean): void;
}
