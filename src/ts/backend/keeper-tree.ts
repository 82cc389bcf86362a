import type { Socket } from 'node:net';
import { keeperPath } from '../binaries.js';
import { MAX_DURATION_MS } from '../core/checks.js';
import { containmentFlags, guaranteeOf } from '../core/containment.js';
import type { Enforcement, LimitHit } from '../core/limits.js';
import type { Guarantee } from '../core/reports.js';
import { signalName, signalNumber } from '../core/signals.js';
import type { ProcessId } from '../native.js';
import { Keeper } from './keeper.js';
import { type KeeperRequest, posix, Slot } from './keeper-addon.js';
import { toProcessIds } from './keeper-messages.js';
import type { LaunchRequest, StdioSlot, Tree, TreeListener, TreeOutcome } from './tree.js';

/** A keeper that is this late past both graces, well past its own deadline for SIGKILL, has been stopped. */
const KEEPER_OVERDUE_MS = 10_000;
/** As in src/native/container/cleanup.h. */
const CLEANUP_DEADLINE_MS = 20_000;

function toSlot(slot: StdioSlot): number {
  if (typeof slot === 'number') return slot;
  return slot === 'ignore' ? Slot.ignore : Slot.pipe;
}

/** A tree held by a keeper, or swept if that is killed. */
export class KeeperTree implements Tree {
  readonly pid: number;
  readonly guarantee: Guarantee;
  readonly enforcement: Enforcement | undefined;
  readonly streams: (Socket | null)[];
  readonly #keeper: Keeper;
  #rootRunning = true;
  readonly #patienceMs: number;
  #cleanupError: string | null = null;
  #outcome: TreeOutcome | undefined;
  #finished = false;
  #overdue: NodeJS.Timeout | undefined;
  #listing: ((members: ProcessId[]) => void)[] = [];

  constructor(
    request: LaunchRequest,
    marker: () => string,
    private readonly listener: TreeListener,
  ) {
    const { file, argv, env, containment, cwd = '', uid = -1, gid = -1 } = request;
    const start = (): KeeperRequest => ({
      flags: containmentFlags(containment),
      marker: marker(),
      file,
      argv,
      env: env(),
      cwd,
      uid,
      gid,
    });
    const slots = request.stdio.map(toSlot);
    const started = posix().startKeeper(keeperPath(), start, slots);
    this.#keeper = new Keeper(started, request, {
      message: (fields) => this.#onMessage(fields),
      gone: () => this.#onKeeperGone(),
    });
    const cleanupMs = started.hasContainer ? CLEANUP_DEADLINE_MS : 0;
    this.#patienceMs = containment.stdinGraceMs + containment.termGraceMs + cleanupMs + KEEPER_OVERDUE_MS;
    this.enforcement = started.enforcement || undefined;
    this.pid = this.#keeper.root.pid;
    this.streams = this.#keeper.streams;
    this.guarantee = guaranteeOf(containment);
  }

  signalRoot(signal: number): string | undefined {
    return this.#keeper.signalRoot(signal);
  }

  signalAll(signal: number): void {
    this.#keeper.send('signal-tree', String(signal));
  }

  close(): void {
    this.#keeper.send('close');
    const limit = Math.min(this.#patienceMs, MAX_DURATION_MS);
    // A blocked event loop can make the timer fire with the report waiting to be read, so that comes first.
    const killIfSilent = (): unknown => setImmediate(() => this.#finished || this.#keeper.kill());
    this.#overdue ??= setTimeout(killIfSilent, limit).unref();
  }

  members(): Promise<ProcessId[]> {
    return new Promise((resolve) => {
      if (this.#listing.push(resolve) === 1) this.#keeper.send('members');
    });
  }

  setReferenced(referenced: boolean): void {
    this.#keeper.setReferenced(referenced);
  }

  #onMessage([name, ...fields]: string[]): void {
    if (this.#finished) return;
    if (name === 'exit') this.#onRootExit(Number(fields[0]), Number(fields[1]));
    if (name === 'members') this.#answerListing(toProcessIds(fields));
    if (name === 'limit') this.listener.limitHit(fields[0] as LimitHit);
    if (name === 'cleanup-failed') this.#cleanupError = fields[0] as string;
    if (name !== 'closed') return;
    const [endedBy, terminated, durationMs, ...survivors] = fields;
    this.#outcome = {
      endedBy: endedBy as TreeOutcome['endedBy'],
      terminated: Number(terminated),
      survivors: toProcessIds(survivors),
      durationMs: Number(durationMs),
      keeperLost: false,
      cleanupError: this.#cleanupError,
    };
    // A keeper with survivors stays to reap them. Any other is about to exit, and is reaped before we report.
    if (survivors.length > 0) this.#finish(this.#outcome);
  }

  #onRootExit(code: number, signal: number): void {
    this.#rootRunning = false;
    const name = signalName(signal);
    if (name) this.listener.rootExited(null, name);
    else this.listener.rootExited(signal === 0 ? code : 128 + signal, null);
  }

  #answerListing(members: ProcessId[]): void {
    for (const resolve of this.#listing.splice(0)) resolve(members);
  }

  #onKeeperGone(): void {
    if (!this.#outcome) {
      this.#keeper.sweep((report) =>
        this.#finish({ ...report, endedBy: 'kill', keeperLost: true, cleanupError: null }),
      );
      return;
    }
    this.#keeper.reap();
    if (!this.#finished) this.#finish(this.#outcome);
  }

  #finish(outcome: TreeOutcome): void {
    this.#finished = true;
    clearTimeout(this.#overdue);
    this.#keeper.setReferenced(false);
    this.#answerListing(outcome.survivors);
    try {
      // Only its parent could have told how the root ended. The backstop or the sweep has killed it.
      const rootSurvived = outcome.survivors.some(({ pid }) => pid === this.pid);
      if (this.#rootRunning && !rootSurvived) this.#onRootExit(0, signalNumber('SIGKILL'));
    } finally {
      this.listener.closed(outcome);
    }
  }
}
