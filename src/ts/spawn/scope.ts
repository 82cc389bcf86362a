/// <reference lib="esnext.disposable" preserve="true" />
import { checkLabel, checkOptions } from '../core/checks.js';
import { ContainedError, invalidOption, show } from '../core/errors.js';
import type { CloseReport } from '../core/reports.js';
import type { ContainedProcess } from './types.js';

/** Who owns a tree. */
export interface OwnershipOptions {
  /** Closing this scope closes the tree. */
  scope?: Scope | undefined;
  /** A new tree under the same scope and key replaces the old one. */
  key?: string | undefined;
}

export interface ScopeOptions {
  /** A name for errors and listings. At most 256 characters. */
  label?: string | undefined;
  /** Closing the parent closes this scope too. */
  parent?: Scope | undefined;
}

/** The trees of a scope that are not yet empty. It stands outside the class so that only this module can add to it. */
const owned = new WeakMap<Scope, Set<ContainedProcess>>();

function treesOf(scope: Scope): Set<ContainedProcess> {
  const trees = owned.get(scope) ?? new Set();
  owned.set(scope, trees);
  return trees;
}

/** A place in a scope for what is no `ContainedProcess`: an MCP session, or the jobs of a synchronous command. */
interface Reservation {
  key: string | undefined;
  close(): Promise<void>;
}

const reservations = new WeakMap<Scope, Set<Reservation>>();

function checkOpen(name: string, scope: unknown): Scope {
  if (!(scope instanceof Scope)) throw invalidOption(name, 'a Scope', scope);
  if (!scope.isClosed) return scope;
  const which = scope.label === undefined ? 'The scope' : `The scope ${show(scope.label)}`;
  throw new ContainedError('ERR_CONTAINED_SCOPE_CLOSED', `${which} is closed and takes nothing new. Open another.`);
}

/** Owns the trees of a session or a subagent, so that one call ends them all. */
export class Scope {
  readonly label: string | undefined;
  readonly parent: Scope | undefined;
  readonly #children = new Set<Scope>();
  #closing: Promise<CloseReport[]> | undefined;

  constructor(options: ScopeOptions = {}) {
    checkOptions(options);
    this.label = checkLabel(options.label) || undefined;
    this.parent = options.parent === undefined ? undefined : checkOpen('parent', options.parent);
    if (this.parent) this.parent.#children.add(this);
  }

  /** True from the moment that `close()` is called on this scope or on one above it. */
  get isClosed(): boolean {
    return this.#closing !== undefined;
  }

  /** The trees that are not yet empty, in this scope and those below it. */
  trees(): ContainedProcess[] {
    return [...treesOf(this), ...this.scopes().flatMap((scope) => scope.trees())];
  }

  /** The scopes directly below this one that have not finished closing. */
  scopes(): Scope[] {
    return [...this.#children];
  }

  /** Closes every tree in parallel, and resolves with their reports. All callers share one wait. */
  close(): Promise<CloseReport[]> {
    this.#closing ??= this.#closeAll();
    return this.#closing;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }

  async #closeAll(): Promise<CloseReport[]> {
    const [, ...reports] = await Promise.all([
      Promise.all([...(reservations.get(this) ?? [])].map((reservation) => reservation.close())),
      ...[...treesOf(this), ...this.#children].map((member) => member.close()),
    ]);
    if (this.parent) this.parent.#children.delete(this);
    return reports.flat();
  }
}

/** Holds the trees that have a key but no scope. */
const defaultScope = new Scope();

/** The scope that a tree with these options goes in, if any. Throws unless it is open. */
export function checkOwner({ scope, key }: OwnershipOptions): Scope | undefined {
  if (key !== undefined && typeof key !== 'string') throw invalidOption('key', 'a string', key);
  if (scope !== undefined) return checkOpen('scope', scope);
  return key === undefined ? undefined : defaultScope;
}

/** Closes what runs under a key, and resolves once it is empty. */
export async function vacate(scope: Scope | undefined, key: string): Promise<void> {
  const owner = checkOwner({ scope, key }) ?? defaultScope;
  const members = [...(reservations.get(owner) ?? []), ...treesOf(owner)];
  await Promise.all(members.filter((member) => member.key === key).map((member) => member.close()));
}

/** Calls `close` whenever a tree with this scope and key would be closed. Returns a function that undoes this. */
export function reserve({ scope, key }: OwnershipOptions, close: () => Promise<void>): () => void {
  const owner = scope ?? defaultScope;
  const reservation = { key, close };
  const others = reservations.get(owner) ?? new Set();
  if (scope || key !== undefined) reservations.set(owner, others.add(reservation));
  return () => void others.delete(reservation);
}

/** Starts a tree if its scope is open. Once it has started, it replaces what ran under its key. */
export function admit<T extends ContainedProcess>(ownership: OwnershipOptions, start: () => T): T {
  const scope = checkOwner(ownership);
  const tree = start();
  if (!scope || tree.pid === undefined) return tree;
  if (tree.key !== undefined) void vacate(scope, tree.key);
  const trees = treesOf(scope).add(tree);
  void tree.closed.then(() => trees.delete(tree));
  return tree;
}
