// Makes a tree behave as a ChildProcess: its properties, and its events in Node's order.
import { ChildProcess } from 'node:child_process';
import { channel } from 'node:diagnostics_channel';
import { EventEmitter } from 'node:events';
import type { Duplex } from 'node:stream';
import { launch } from '../backend/launch.js';
import { describeMembers, describeSpared, describeSurvivors } from '../backend/process-info.js';
import type { Channel, Tree, TreeOutcome } from '../backend/tree.js';
import { guaranteeOf } from '../core/containment.js';
import type { Enforcement, LimitHit } from '../core/limits.js';
import { systemError } from '../core/node-errors.js';
import type { CloseReport, Guarantee, ProcessInfo } from '../core/reports.js';
import { signalNumber } from '../core/signals.js';
import { nextTick } from '../core/timers.js';
import type { NativeError } from '../native.js';
import { watchCancellation } from './cancellation.js';
import { startWithChannel } from './channel.js';
import { explainArchive, explainFailedStart } from './missing.js';
import { checkGraces, type SpawnCall } from './options.js';
import { endedStreams, flush, lend } from './stdio.js';
import type { CloseOptions } from './types.js';

/** child_process reports these as an 'error' event, and throws the rest. */
const REPORTED_LATER = ['EACCES', 'EAGAIN', 'EMFILE', 'ENFILE', 'ENOENT'];

const ignore = (): void => {};

const CREATIONS = channel('child_process');

const NEVER_STARTED: TreeOutcome = {
  endedBy: 'itself',
  terminated: 0,
  ended: [],
  spared: [],
  survivors: [],
  doubtful: [],
  durationMs: 0,
  keeperLost: false,
  cleanupError: null,
};

export class ContainedChild extends EventEmitter {
  readonly pid: number | undefined;
  readonly spawnfile: string;
  readonly spawnargs: string[];
  readonly stdio: (Duplex | null)[];
  readonly stdin: Duplex | null;
  readonly stdout: Duplex | null;
  readonly stderr: Duplex | null;
  readonly connected: boolean = false;
  exitCode: number | null = null;
  signalCode: NodeJS.Signals | null = null;
  killed = false;
  readonly guarantee: Guarantee;
  readonly enforcement: Enforcement | undefined;
  readonly label: string | undefined;
  readonly closed: Promise<CloseReport>;
  /** 'close' follows the root's exit and the end of each output. Node's IPC code counts under these names too. */
  _closesNeeded = 1;
  _closesGot = 0;

  /** Undefined once the tree is closed, or if it never started. */
  #tree: Tree | undefined;
  /** Whether stdin stays open for jobs that outlive the root. Node closes it. */
  readonly #keepsStdin: boolean;
  #settle!: (report: CloseReport) => void;
  #limitHit: LimitHit | null = null;
  #isDraining = false;
  #rootRunning = true;
  /** The root has exited, and its jobs live on. */
  #isKeeping = false;
  #referenced = true;
  /** Callers who await close() or processes(), for whom even an unref'd tree holds the event loop. */
  #waiters = 0;
  #closing = false;
  #stopWatching: (() => void) | undefined;

  constructor(
    call: SpawnCall,
    readonly key: string | undefined,
  ) {
    super();
    const { stdio, containment } = call.request;
    this.spawnfile = call.line.file;
    this.spawnargs = call.spawnargs;
    this.label = containment.label || undefined;
    this.#keepsStdin = containment.onRootExit === 'keep' && !call.isStandIn;
    this.closed = new Promise((resolve) => {
      this.#settle = resolve;
    });

    if (CREATIONS.hasSubscribers) CREATIONS.publish({ process: this });
    const start = (ipc?: Channel): boolean => {
      this.#tree = this.#launch(call, ipc);
      return this.#tree !== undefined;
    };
    if (call.serialization) startWithChannel(this as unknown as ChildProcess, call.serialization, start);
    else if (start()) nextTick(() => this.emit('spawn'));
    this.pid = this.#tree?.pid;
    this.guarantee = this.#tree?.guarantee ?? guaranteeOf(containment);
    this.enforcement = this.#tree?.enforcement;
    this.stdio = this.#tree?.streams ?? endedStreams(stdio);
    [this.stdin = null, this.stdout = null, this.stderr = null] = this.stdio;
    for (const output of this.#outputs()) {
      this._closesNeeded++;
      output.once('close', () => this.#countEnd());
    }
    if (this.#tree) {
      call.lent.forEach(lend);
      // Node emits no error for an abort after the root's exit, so nobody may be listening by then.
      const isNews = (): boolean => this.#rootRunning || (call.isStandIn && this.listenerCount('error') > 0);
      this.#stopWatching = watchCancellation(this, call, () => this.cancelTree(call.killSignal) && isNews());
    }
  }

  /** The report's, which is known by the time of the root's exit. */
  get limitHit(): LimitHit | null {
    return this.#limitHit;
  }

  /** Whether a filter may still hold output of the root, which has exited. */
  get isDraining(): boolean {
    return this.#isDraining;
  }

  /** See `Tree.onWrapperKilled()`. */
  onWrapperKilled(): void {
    this.#tree?.onWrapperKilled();
  }

  kill(signal: NodeJS.Signals | number = 'SIGTERM'): boolean {
    const number = signal === 0 ? 0 : signalNumber(signal);
    if (!this.#tree || !this.#rootRunning) return false;
    const failure = this.#tree.signalRoot(number);
    if (failure === undefined) this.killed = true;
    else if (failure === 'EINVAL' || failure === 'ENOSYS') throw systemError(failure, 'kill');
    else if (failure !== 'ESRCH') this.emit('error', systemError(failure, 'kill'));
    return failure === undefined;
  }

  killTree(signal: NodeJS.Signals | number = 'SIGTERM'): boolean {
    const number = signal === 0 ? 0 : signalNumber(signal);
    if (this.#tree && number !== 0) {
      this.#tree.signalAll(number);
      this.killed = true;
    }
    return this.#tree !== undefined;
  }

  /** Leaves stdin open until the signal has been sent, since its end could reach the root first. */
  cancelTree(signal: number): boolean {
    if (!this.#tree) return false;
    this.#tree.cancel(signal);
    this.killed = true;
    return true;
  }

  close(options?: CloseOptions): Promise<CloseReport> {
    const graces = checkGraces(options);
    if (!this.#tree) return this.closed;
    if (!this.#closing) {
      this.#closing = true;
      this.#addWaiters(1);
      // Nothing would tell the root that its grace has begun.
      if (!this.stdin && this.#rootRunning) graces.stdinGraceMs ??= 0;
    }
    this.#tree.close(graces);
    this.#endStdin();
    return this.closed;
  }

  async processes(): Promise<ProcessInfo[]> {
    this.#addWaiters(1);
    try {
      return describeMembers((await this.#tree?.members()) ?? []);
    } finally {
      this.#addWaiters(-1);
    }
  }

  ref(): void {
    this.#referenced = true;
    this.#updateReference();
  }

  unref(): void {
    this.#referenced = false;
    this.#updateReference();
  }

  [Symbol.dispose](): void {
    void this.close();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }

  #launch({ request }: SpawnCall, ipc: Channel | undefined): Tree | undefined {
    try {
      return launch(
        { ...request, channel: ipc },
        {
          limitHit: (limit) => {
            this.#limitHit = limit;
          },
          rootExited: (exitCode, signal) =>
            this.#onRootEnd(exitCode, signal, () => this.emit('exit', exitCode, signal)),
          draining: () => {
            this.#isDraining = true;
          },
          kept: () => {
            this.#isKeeping = true;
            this.#updateReference();
          },
          cancelled: () => this.#endStdin(),
          closed: (outcome) => this.#onClosed(outcome),
        },
      );
    } catch (error) {
      const { call, code } = error as Partial<NativeError>;
      if (call === undefined || code === undefined) throw error;
      const file = this.spawnfile;
      const advice =
        explainArchive(code, file) ?? (request.isServer ? explainFailedStart(code, call, request) : undefined);
      if (!REPORTED_LATER.includes(code)) throw systemError(code, 'spawn', advice);
      const failure = Object.assign(systemError(code, `spawn ${file}`, advice), {
        path: file,
        spawnargs: this.spawnargs.slice(1),
      });
      nextTick(() => {
        this.exitCode = failure.errno;
        this.#onClosed(NEVER_STARTED);
        this.#onRootEnd(failure.errno, null, () => this.emit('error', failure));
      });
      return undefined;
    }
  }

  #endStdin(): void {
    if (!this.stdin || this.stdin.listeners('error').includes(ignore)) return;
    // Writes that are still queued may now meet a closed pipe, which is no news to a caller who asked for the end.
    this.stdin.on('error', ignore);
    if (this.stdin.writable) this.stdin.end();
  }

  #outputs(): Duplex[] {
    return this.stdio.slice(1).filter((stream) => stream !== null);
  }

  #addWaiters(count: number): void {
    this.#waiters += count;
    this.#updateReference();
  }

  #updateReference(): void {
    // Like the children of a plain ChildProcess, kept background jobs do not hold the harness.
    this.#tree?.setReferenced(this.#waiters > 0 || (this.#referenced && !this.#isKeeping));
  }

  #onRootEnd(exitCode: number | null, signal: NodeJS.Signals | null, announce: () => void): void {
    this.#rootRunning = false;
    this.exitCode = exitCode;
    this.signalCode = signal;
    if (!this.#keepsStdin || this.#closing) this.stdin?.destroy();
    announce();
    nextTick(() => this.#outputs().forEach(flush));
    this.#countEnd();
  }

  #countEnd(): void {
    if (++this._closesGot === this._closesNeeded) this.emit('close', this.exitCode, this.signalCode);
  }

  #onClosed({ survivors, spared, doubtful: _, ...outcome }: TreeOutcome): void {
    this.#tree = undefined;
    this.stdin?.destroy();
    this.#stopWatching?.();
    this.#settle({
      exitCode: this.exitCode,
      signal: this.signalCode,
      ...outcome,
      limitHit: this.#limitHit,
      spared: describeSpared(spared),
      survivors: describeSurvivors(survivors),
    });
  }
}

// For `instanceof`. Extending the class outright would create a libuv process handle that nothing ever closes.
Object.setPrototypeOf(ContainedChild.prototype, ChildProcess.prototype);
