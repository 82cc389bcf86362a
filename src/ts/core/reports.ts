import type { LimitHit } from './limits.js';

/** What has to stay alive for a tree to be ended. See docs/platforms.md. */
export type Guarantee = 'kernel' | 'keeper' | 'tracked';

export interface ProcessInfo {
  pid: number;
  ppid: number;
  /** The command line as one string. Untrusted text: escape it before printing. */
  command: string;
  argv: string[];
  rssBytes: number;
  /** User and system CPU time used so far. */
  cpuMs: number;
  startedAt: Date;
}

export interface EndedProcess {
  pid: number;
  /** Its command line, cut at 4096 bytes. Untrusted text: escape it before printing. */
  command: string;
}

/** Why a process was left running. See docs/sparing.md. */
export type SpareReason = 'window' | 'in-use' | 'name' | 'asked';

export interface SparedProcess extends EndedProcess {
  /** A descendant has the reason of the process that it was spared with. */
  reason: SpareReason;
}

export interface CloseReport {
  /** The root's exit code, or null if a signal ended it or it survived. */
  exitCode: number | null;
  signal: NodeJS.Signals | null;
  /** The last stage of the shutdown that the tree needed. */
  endedBy: 'itself' | 'stdin' | 'term' | 'kill';
  /** How many processes had to be signalled or terminated. */
  terminated: number;
  /** At most 100 of those. */
  ended: EndedProcess[];
  /** What `daemons: 'auto'` left running because it is the user's. These are no survivors. */
  spared: SparedProcess[];
  /** Members that outlasted SIGKILL, such as another user's. With `keeperLost`, also what may be a member and was spared. */
  survivors: ProcessInfo[];
  /** From the start of the shutdown until the tree was empty. */
  durationMs: number;
  /** The keeper was killed, so the tree was swept on the evidence that remained. */
  keeperLost: boolean;
  /** The limit that the tree was ended for passing. */
  limitHit: LimitHit | null;
  /** Why the tree's container may be left. Null if it has gone, or there was none. */
  cleanupError: string | null;
}
