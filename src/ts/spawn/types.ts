/// <reference lib="esnext.disposable" preserve="true" />
import type { ChildProcess, SpawnOptions } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import type { ContainmentOptions } from '../core/containment.js';
import type { Enforcement, LimitHit } from '../core/limits.js';
import type { CloseReport, Guarantee, ProcessInfo } from '../core/reports.js';
import type { Scope } from './scope.js';

/** Who owns a tree. */
export interface OwnershipOptions {
  /** Closing this scope closes the tree. */
  scope?: Scope | undefined;
  /** A new tree under the same scope and key replaces the old one. */
  key?: string | undefined;
}

/** @internal */
export const IS_SERVER = Symbol('isServer');
/** @internal */
export const LIMIT_HIT = Symbol('limitHit');
/** @internal */
export const WRAPPER_KILLED = Symbol('wrapperKilled');

export interface SpawnContainedOptions extends SpawnOptions, ContainmentOptions, OwnershipOptions {
  /** @internal A failed start says why, where Node's message has only a code. And what the root leaves is ended, even if it is working. */
  [IS_SERVER]?: true;
}

/** Graces for one `close()`, in place of those that the tree was started with. Each is a deadline. */
export type CloseOptions = Pick<ContainmentOptions, 'stdinGraceMs' | 'termGraceMs'>;

/** The root of a contained tree. It can be used wherever a `ChildProcess` can. */
export interface ContainedProcess extends ChildProcess {
  readonly guarantee: Guarantee;
  /** Who holds the tree to its `limits`. Undefined without any. */
  readonly enforcement: Enforcement | undefined;
  /** @internal The report's, which is known by the root's exit. */
  readonly [LIMIT_HIT]: LimitHit | null;
  /** @internal See `Tree.onWrapperKilled()`. */
  [WRAPPER_KILLED](): void;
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
