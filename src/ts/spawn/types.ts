/// <reference lib="esnext.disposable" preserve="true" />
import type { ChildProcess } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import type { ContainmentOptions } from '../core/containment.js';
import type { Enforcement } from '../core/limits.js';
import type { CloseReport, Guarantee, ProcessInfo } from '../core/reports.js';

/** Graces for one `close()`, in place of those that the tree was started with. Each is a deadline. */
export type CloseOptions = Pick<ContainmentOptions, 'stdinGraceMs' | 'termGraceMs'>;

/** The root of a contained tree. It can be used wherever a `ChildProcess` can. */
export interface ContainedProcess extends ChildProcess {
  readonly guarantee: Guarantee;
  /** Who holds the tree to its `limits`. Undefined without any. */
  readonly enforcement: Enforcement | undefined;
  readonly label: string | undefined;
  readonly key: string | undefined;
  /** Resolves once the tree is empty, whatever ended it. It never rejects. */
  readonly closed: Promise<CloseReport>;
  /** Ends stdin, then sends SIGTERM, then SIGKILL, until the tree is empty. All callers share one wait. */
  close(options?: CloseOptions): Promise<CloseReport>;
  /** Signals every member, where `kill()` signals the root alone. False if the tree is already empty. */
  killTree(signal?: NodeJS.Signals | number): boolean;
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
