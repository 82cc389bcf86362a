import type { Socket } from 'node:net';
import { keeperPath } from '../binaries.js';
import { DEFAULT_GRACE_MS, guaranteeOf, LONGEST_EXTENSION_MS } from '../core/containment.js';
import type { Enforcement, LimitHit } from '../core/limits.js';
import type { EndedProcess, Guarantee, SpareReason } from '../core/reports.js';
import { signalName, signalNumber } from '../core/signals.js';
import { clearInterval, nextTick, setImmediate, setInterval } from '../core/timers.js';
import type { ProcessId, SparedId } from '../native.js';
import { posix, Slot, type StartedKeeper } from './keeper-addon.js';
import { toProcessIds } from './keeper-messages.js';
import { adoptSockets, readLifeline } from './lifeline.js';
import { flagsOf, type Graces, type LaunchRequest, type Tree, type TreeListener, type TreeOutcome } from './tree.js';

/** A keeper that is this late past both graces, well past its own deadline for SIGKILL, has been stopped. */
const KEEPER_OVERDUE_MS = 10_000;
/** As in src/native/container/cleanup.h. */
const CLEANUP_DEADLINE_MS = 20_000;

const TICK_MS = 1000;

function longestGraces({ stdinGraceMs, termGraceMs }: Graces): number {
  const extensionMs = stdinGraceMs === undefined || termGraceMs === undefined ? LONGEST_EXTENSION_MS : 0;
  return (stdinGraceMs ?? DEFAULT_GRACE_MS) + (termGraceMs ?? DEFAULT_GRACE_MS) + extensionMs;
}

function toSlots({ stdio, hasRealPipes }: LaunchRequest): number[] {
  const pipe = hasRealPipes ? Slot.pipe : Slot.socket;
  return stdio.map((slot) => (typeof slot === 'number' ? slot : slot === 'ignore' ? Slot.ignore : pipe));
}

/** A tree held by a keeper, or swept if that is killed. */
export class KeeperTree implements Tree {
  readonly pid: number;
  readonly guarantee: Guarantee;
  readonly enforcement: Enforcement | undefined;
  readonly streams: (Socket | null)[];
  readonly #keeper: StartedKeeper;
  readonly #lifeline: Socket;
  #rootRunning = true;
  #graces: Graces;
  #cleanupError: string | null = null;
  readonly #ended: EndedProcess[] = [];
  readonly #spared: SparedId[] = [];
  #outcome: TreeOutcome | undefined;
  #finished = false;
  #overdue: NodeJS.Timeout | undefined;
  #listing: ((members: ProcessId[]) => void)[] = [];

  constructor(
    request: LaunchRequest,
    private readonly listener: TreeListener,
  ) {
    const { file, argv, env, containment, cwd = '', uid = -1, gid = -1 } = request;
    const flags = flagsOf(request);
    this.#keeper = posix().startKeeper(keeperPath(), { flags, file, argv, env, cwd, uid, gid }, toSlots(request));
    [this.#lifeline, ...this.streams] = adoptSockets(this.#keeper, request) as [Socket, ...(Socket | null)[]];
    readLifeline(this.#lifeline, this.#onMessage.bind(this), this.#onKeeperGone.bind(this));
    this.#graces = containment;
    this.enforcement = this.#keeper.enforcement || undefined;
    this.pid = this.#keeper.root.pid;
    this.guarantee = guaranteeOf(containment);
  }

  signalRoot(signal: number): string | undefined {
    // Sent from here where possible, so that it has arrived when kill() returns, as in Node.
    try {
      const delivery = posix().signalRoot(this.#keeper.pid, this.#keeper.root, signal);
      if (delivery !== 'gone') return delivery === 'sent' ? undefined : 'EPERM';
    } catch {
      // We are out of descriptors.
    }
    // The root may only be hidden from us. Its parent can always signal it.
    this.#send('signal', String(signal));
    return undefined;
  }

  signalAll(signal: number): void {
    this.#send('signal-tree', String(signal));
  }

  close({ stdinGraceMs, termGraceMs }: Graces): void {
    if ((stdinGraceMs ?? termGraceMs) !== undefined) {
      this.#send('graces', String(stdinGraceMs ?? ''), String(termGraceMs ?? ''));
      const before = this.#graces;
      this.#graces = {
        stdinGraceMs: stdinGraceMs ?? before.stdinGraceMs,
        termGraceMs: termGraceMs ?? before.termGraceMs,
      };
    }
    this.#send('close');
    this.#killIfOverdue();
  }

  cancel(signal: number): void {
    this.#send('cancel', String(signal));
    this.#killIfOverdue();
  }

  onWrapperKilled(): void {
    this.#send('wrapper-killed');
  }

  members(): Promise<ProcessId[]> {
    return new Promise((resolve) => {
      if (this.#listing.push(resolve) === 1) this.#send('members');
    });
  }

  setReferenced(referenced: boolean): void {
    this.#lifeline[referenced ? 'ref' : 'unref']();
  }

  #send(...fields: string[]): void {
    // Not through the socket: a write that met EPIPE would destroy it with the keeper's report still unread.
    if (!this.#lifeline.destroyed) posix().tellKeeper(this.#keeper.pid, fields);
  }

  /** Ticks are counted rather than time, so that a pause of the whole machine is not held against the keeper. */
  #killIfOverdue(): void {
    let waitedMs = 0;
    this.#overdue ??= setInterval(() => {
      waitedMs += TICK_MS;
      const cleanupMs = this.#keeper.hasContainer ? CLEANUP_DEADLINE_MS : 0;
      if (waitedMs < longestGraces(this.#graces) + cleanupMs + KEEPER_OVERDUE_MS) return;
      // A blocked event loop can make the timer fire with the report waiting to be read, so that comes first.
      setImmediate(() => this.#finished || posix().killKeeper(this.#keeper.pid));
    }, TICK_MS).unref();
  }

  #onMessage([name, ...fields]: string[]): void {
    if (this.#finished) return;
    const [first = '', second = '', third = ''] = fields;
    if (name === 'exit') this.#onRootExit(Number(first), Number(second));
    if (name === 'draining') this.listener.draining();
    if (name === 'kept') this.listener.kept();
    if (name === 'cancelled') this.listener.cancelled();
    if (name === 'members') this.#answerListing(toProcessIds(fields));
    if (name === 'limit') this.listener.limitHit(first as LimitHit);
    if (name === 'cleanup-failed') this.#cleanupError = first;
    if (name === 'ended') this.#ended.push({ pid: Number(first), command: second });
    if (name === 'spared') this.#spared.push({ reason: first as SpareReason, pid: Number(second), start: third });
    if (name !== 'closed') return;
    const [endedBy, terminated, durationMs, ...survivors] = fields;
    this.#outcome = {
      endedBy: endedBy as TreeOutcome['endedBy'],
      terminated: Number(terminated),
      ended: this.#ended,
      spared: this.#spared,
      survivors: toProcessIds(survivors),
      doubtful: [],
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
      // Node-API would swallow what a listener throws, so the report is given outside its callback.
      posix().sweepTree(this.#keeper.pid, ([report]) =>
        nextTick(() => this.#finish({ ...report, endedBy: 'kill', keeperLost: true, cleanupError: null })),
      );
      return;
    }
    posix().reapKeeper(this.#keeper.pid);
    if (!this.#finished) this.#finish(this.#outcome);
  }

  #finish(outcome: TreeOutcome): void {
    this.#finished = true;
    clearInterval(this.#overdue);
    this.#lifeline.unref();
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
