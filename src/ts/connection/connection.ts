// One client's session with an MCP server, which may sleep and restart. The transport and the relay each adapt it.
import { once } from 'node:events';
import { MAX_DURATION_MS } from '../core/checks.js';
import type { CloseReport } from '../core/reports.js';
import type { SleepSettings } from '../core/sleep-options.js';
import { clearInterval, nextTurn, setInterval } from '../core/timers.js';
import type { ServerProcess } from '../spawn/spawn.js';
import { Lifecycle } from './lifecycle.js';
import type { Written } from './line-writer.js';
import type { Line, Message } from './message.js';
import { RunningServer, type ServerListener, type ServerOptions } from './server.js';
import type { SessionState } from './session-state.js';

export interface ConnectionOptions extends ServerOptions {
  /** Undefined for a session that has one server only. */
  sleep: SleepSettings | undefined;
  spawn(): ServerProcess;
  /** While this is true the server stays awake, since a shutdown would cut its output. */
  isClientBehind?(): boolean;
}

export interface ConnectionListener extends ServerListener {
  failedToStart(error: Error): void;
  /** Comes before another server can start. */
  treeClosed?(report: CloseReport): void;
}

export interface SessionEnd {
  /** Undefined if the end was asked for. */
  cause: Error | undefined;
  /** Answers to the requests that are still open, and cancellations of the server's own. */
  lastMessages: Message[];
}

/** The lines that wait for the next server. */
interface Held {
  bytes: number;
  released: Promise<boolean>;
  release(isSent: boolean): void;
}

function newHeld(): Held {
  let release!: Held['release'];
  const released = new Promise<boolean>((resolve) => {
    release = resolve;
  });
  return { bytes: 0, released, release };
}

export class Connection {
  /** Resolves after the server's last line. */
  readonly closed: Promise<SessionEnd>;
  /** Resolves once the last tree is empty too. */
  readonly gone: Promise<unknown>;
  readonly lifecycle: Lifecycle;
  /** Undefined between two trees. */
  server: RunningServer | undefined;
  /** Resolves once the latest tree is empty, with the error if it could not be started. */
  #served: Promise<Error | undefined> | undefined;
  #held: Held | undefined;
  #lastWrite: Written = true;
  #cause: Error | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #idleMs = 0;
  /** Keeps this process running during a sleep, as the server would have. */
  #keepAlive: NodeJS.Timeout | undefined;

  /** With the state of an earlier connection it begins asleep. Otherwise, call `start()`. */
  constructor(
    private readonly options: ConnectionOptions,
    private readonly listener: ConnectionListener,
    state?: SessionState,
  ) {
    let onClosed!: (end: SessionEnd) => void;
    this.closed = new Promise((resolve) => {
      onClosed = resolve;
    });
    this.gone = this.closed.then(() => this.#served);
    const host = {
      toServer: (line: Line): void => {
        this.#lastWrite = this.server?.write(line) ?? true;
      },
      toClient: listener.line,
      start: (): void => void this.start(),
      stop: (): void => void this.server?.child.close(),
      setTimer: (ms: number): void => this.#setIdleTimer(ms),
      now: (): number => performance.now(),
      released: (): void => this.#release(),
      over: (cause: Error | undefined, lastMessages: Message[]): void => {
        clearTimeout(this.#idleTimer);
        clearInterval(this.#keepAlive);
        // A server's own failure has been reported already.
        if (cause && cause !== this.#cause) listener.error(cause);
        this.#cause = cause;
        onClosed({ cause, lastMessages });
      },
    };
    this.lifecycle = new Lifecycle(options.sleep, host, state);
  }

  /** Whether a line would go straight to a server. */
  get isAwake(): boolean {
    return this.lifecycle.phase === 'awake' && this.server?.input.stream.writable === true;
  }

  /** Why the session is over, unless that was asked for. */
  get cause(): Error | undefined {
    return this.lifecycle.phase === 'over' ? this.#cause : undefined;
  }

  /** The lines that no server has read yet. `isFull` says that the running one is behind with its reading. */
  get queue(): { bytes: number; count: number; isFull: boolean } {
    const input = this.isAwake ? this.server?.input : undefined;
    if (input) return { bytes: input.stream.writableLength, count: input.waitingCount, isFull: input.isFull };
    return { bytes: this.#held?.bytes ?? 0, count: this.lifecycle.heldCount, isFull: false };
  }

  /** Starts a server. Resolves with the error if that fails. */
  async start(): Promise<Error | undefined> {
    this.#served = this.#serve();
    return this.server ? undefined : this.#served;
  }

  /** Takes a line from the client. It counts as unwritten only if the session has ended before a server could read it. */
  send(line: Line): Written {
    const { lifecycle } = this;
    if (!this.isAwake) lifecycle.leaving();
    const { heldCount } = lifecycle;
    this.#lastWrite = true as Written;
    lifecycle.fromClient(line);
    if (lifecycle.heldCount > heldCount) {
      this.#held ??= newHeld();
      this.#held.bytes += line.bytes?.length ?? Buffer.byteLength(line.json ?? '') + 1;
      return this.#held.released;
    }
    if (this.#lastWrite === true) return true;
    const { server } = this;
    // After a restart, a request that the old server could not take gets an error reply instead.
    return this.#lastWrite.then((isWritten) => isWritten || (server?.ended.then(() => !lifecycle.isClosed) ?? false));
  }

  close(): void {
    this.lifecycle.close();
    // With onRootExit: 'keep', the tree may have outlasted the session.
    void this.server?.child.close();
  }

  #release(): void {
    this.#held?.release(this.lifecycle.phase !== 'over');
    this.#held = undefined;
    this.listener.flow();
  }

  /** This is called for every message, so it reuses the timer where it can. */
  #setIdleTimer(ms: number): void {
    if (ms === this.#idleMs) return void this.#idleTimer?.refresh();
    clearTimeout(this.#idleTimer);
    this.#idleMs = ms;
    const onTime = (): unknown => this.options.isClientBehind?.() || this.lifecycle.timeUp();
    this.#idleTimer = setTimeout(onTime, Math.min(ms, MAX_DURATION_MS)).unref();
  }

  /** Follows one tree from its start until it is empty. */
  async #serve(): Promise<Error | undefined> {
    const { listener, lifecycle } = this;
    clearInterval(this.#keepAlive);
    let failure: Error | undefined;
    try {
      const child = this.options.spawn();
      if (child.pid === undefined) throw (await once(child, 'error'))[0];
      this.server = new RunningServer(child, this.options, { ...listener, line: (line) => lifecycle.fromServer(line) });
    } catch (error) {
      // The lifecycle may still be in the call that starts this server.
      await nextTurn();
      failure = error as Error;
      listener.failedToStart(failure);
    }
    const { server } = this;
    this.#cause = failure ?? (await server?.ended);
    lifecycle.ended(this.#cause);
    if (server) {
      const report = await server.gone;
      this.server = undefined;
      listener.treeClosed?.(report);
    }
    if (!lifecycle.isClosed) this.#keepAlive = setInterval(() => {}, MAX_DURATION_MS);
    lifecycle.emptied();
    listener.flow();
    return failure;
  }
}
