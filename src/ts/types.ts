/// <reference lib="esnext.disposable" preserve="true" />
import type { ChildProcess, SpawnOptions } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import type { Scope } from './scope.js';

/** What has to stay alive for a tree to be ended. See docs/platforms.md. */
export type Guarantee = 'kernel' | 'keeper' | 'tracked';

/** How a tree is held and ended. */
export interface ContainmentOptions {
  /** How long the root gets to exit once its stdin has ended. Default 2000. */
  stdinGraceMs?: number | undefined;
  /** How long the tree gets between SIGTERM and SIGKILL; 0 goes straight to SIGKILL. Default 2000. Unused on Windows. */
  termGraceMs?: number | undefined;
  /** `'keep'` lets background jobs outlive the root, until `close()` or the harness's end. Default `'close'`. */
  onRootExit?: 'close' | 'keep' | undefined;
  /** `'spare'` lets a process leave the tree on purpose (setsid, job breakaway). Default `'kill'`. */
  daemons?: 'kill' | 'spare' | undefined;
  /** `'namespace'` puts the tree in a PID namespace, on Linux. Default `'default'`. */
  isolation?: 'default' | 'namespace' | undefined;
  /** Keeps `/dev/tty` and Ctrl+C, for ssh and sudo prompts. Default false. */
  shareTerminal?: boolean | undefined;
  /** A name for the tree, shown by `Scope` and `spawn-contained ps`. At most 256 characters. */
  label?: string | undefined;
}

/** Who owns a tree. */
export interface OwnershipOptions {
  /** Closing this scope closes the tree. */
  scope?: Scope | undefined;
  /** A new tree under the same scope and key replaces the old one. */
  key?: string | undefined;
}

export interface SpawnContainedOptions extends Omit<SpawnOptions, 'detached'>, ContainmentOptions, OwnershipOptions {
  /** Only `false` is accepted: use `daemons: 'spare'` for a process that must outlive the tree. */
  detached?: boolean | undefined;
}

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

export interface CloseReport {
  /** The root's exit code, or null if a signal ended it or it survived. */
  exitCode: number | null;
  signal: NodeJS.Signals | null;
  /** The last rung of the ladder that the tree needed. */
  endedBy: 'itself' | 'stdin' | 'term' | 'kill';
  /** How many processes had to be signalled or terminated. */
  terminated: number;
  /** Members that outlasted SIGKILL, such as another user's processes. */
  survivors: ProcessInfo[];
  /** From the start of the ladder until the tree was empty. */
  durationMs: number;
  /** The keeper was killed, so the tree was swept on the evidence that remained. */
  keeperLost: boolean;
}

/** The root of a contained tree. It can be used wherever a `ChildProcess` can. */
export interface ContainedProcess extends ChildProcess {
  readonly guarantee: Guarantee;
  readonly label: string | undefined;
  readonly key: string | undefined;
  /** Resolves once the tree is empty, whatever ended it. It never rejects. */
  readonly closed: Promise<CloseReport>;
  /** Ends stdin, then sends SIGTERM, then SIGKILL, until the tree is empty. All callers share one wait. */
  close(): Promise<CloseReport>;
  /** The tree's live members. */
  processes(): Promise<ProcessInfo[]>;
  [Symbol.asyncDispose](): Promise<void>;
}

/** A {@link ContainedProcess} whose streams are known from its `stdio` option. */
export interface ContainedProcessByStdio<
  I extends Writable | null,
  O extends Readable | null,
  E extends Readable | null,
> extends ContainedProcess {
  stdin: I;
  stdout: O;
  stderr: E;
  readonly stdio: [I, O, E, Readable | Writable | null | undefined, Readable | Writable | null | undefined];
}
