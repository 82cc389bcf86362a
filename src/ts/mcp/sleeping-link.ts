import { once } from 'node:events';
import { MAX_DURATION_MS } from '../core/checks.js';
import type { SleepSettings } from '../core/sleep-options.js';
import { clearInterval, nextTick, setImmediate, setInterval } from '../core/timers.js';
import type { Line } from '../sleep/line.js';
import { Sleeper } from '../sleep/sleeper.js';
import { Timer } from '../sleep/timer.js';
import type { ContainedProcess } from '../spawn/types.js';
import type { Connection, ConnectionListener, Link } from './connection.js';
import { notConnected } from './failures.js';
import { checkRoom } from './line-writer.js';
import type { JSONRPCMessage } from './message.js';

const FIRST_WITHOUT_HANDSHAKE = '2026-07-28';

export interface Servers {
  spawn(): ContainedProcess;
  connect(child: ContainedProcess, listener: ConnectionListener): Connection;
  /** Keeps the session's place in its scope and under its key, until the result is called. */
  reserve(): () => void;
}

/** The line that `send()` is handing over, and what its caller has to wait for. */
interface Sending {
  line: Line<string>;
  written?: true | Promise<unknown>;
}

/** Runs a `Sleeper` in the harness. */
export class SleepingLink implements Link {
  readonly over: Promise<Error | undefined>;
  readonly gone: Promise<unknown>;
  readonly #sleeper: Sleeper<string>;
  readonly #timer = new Timer(() => this.#sleeper.timeUp());
  #connection: Connection | undefined;
  /** Resolves once the latest tree is empty. */
  #emptied: Promise<unknown>;
  #unreserve: () => void;
  /** Stands in for a sleeping server, which would have kept the harness running. */
  #keepAlive: NodeJS.Timeout | undefined;
  #failure: Error | undefined;
  #sending: Sending | undefined;
  #held: { bytes: number; released: Promise<void>; release(): void } | undefined;

  constructor(
    first: ContainedProcess,
    settings: SleepSettings,
    private readonly maxHeldBytes: number,
    private readonly servers: Servers,
    private readonly listener: ConnectionListener,
  ) {
    let end: (cause: Error | undefined) => void;
    this.over = new Promise((resolve) => {
      end = resolve;
    });
    this.gone = this.over.then(() => this.#emptied);
    this.#sleeper = new Sleeper(settings, {
      toServer: (line) => this.#write(line),
      // No reply comes before send() has returned.
      toClient: ({ value }) => (this.#sending ? setImmediate(() => this.#deliver(value)) : this.#deliver(value)),
      start: () => {
        this.#emptied = this.#start();
      },
      stop: () => this.#connection?.close(),
      setTimer: (ms) => this.#timer.set(ms),
      now: () => performance.now(),
      released: () => this.#held?.release(),
      over: (cause) => {
        this.#failure = cause;
        this.#timer.clear();
        clearInterval(this.#keepAlive);
        this.#unreserve();
        // A connection has reported its own failure, or found it to be none.
        setImmediate(end, cause === this.#connection?.failure ? undefined : cause);
      },
    });
    this.#unreserve = servers.reserve();
    this.#emptied = this.#follow(first);
  }

  get child(): ContainedProcess | undefined {
    return this.#connection?.child;
  }

  get failure(): Error | undefined {
    return this.#failure;
  }

  send(message: JSONRPCMessage): Promise<void> | undefined {
    const sleeper = this.#sleeper;
    if (sleeper.isClosed) throw notConnected(this.#failure);
    if (this.#connection?.isWritable === false) sleeper.leaving();
    const wire = JSON.stringify(message);
    const mayBeHeld = sleeper.phase !== 'awake';
    const bytes = mayBeHeld ? Buffer.byteLength(wire) + 1 : 0;
    if (mayBeHeld) checkRoom(this.#held?.bytes ?? 0, sleeper.heldCount, bytes, this.maxHeldBytes);
    // The caller may change its object while a line is held.
    const line = { value: mayBeHeld ? JSON.parse(wire) : message, wire };
    const heldBefore = sleeper.heldCount;
    const sending: Sending = { line };
    this.#sending = sending;
    try {
      sleeper.fromClient(line);
    } finally {
      this.#sending = undefined;
    }
    if (sleeper.heldCount > heldBefore) return this.#hold(bytes);
    return sending.written instanceof Promise ? sending.written.then(() => {}) : undefined;
  }

  setProtocolVersion(version: string): void {
    if (version >= FIRST_WITHOUT_HANDSHAKE) this.#sleeper.assumeMcp();
  }

  close(): void {
    this.#sleeper.close();
  }

  #hold(bytes: number): Promise<void> {
    if (!this.#held) {
      let release!: () => void;
      const released = new Promise<void>((resolve) => {
        release = () => {
          this.#held = undefined;
          resolve();
        };
      });
      this.#held = { bytes: 0, released, release };
    }
    this.#held.bytes += bytes;
    return this.#held.released;
  }

  /** A request that a dying server cannot take gets its answer when that server has gone. */
  #write(line: Line<string>): void {
    if (!this.#connection?.isWritable) return;
    const sending = this.#sending?.line === line ? this.#sending : undefined;
    const written = this.#connection.write(line.value, line.wire ?? JSON.stringify(line.value), sending !== undefined);
    if (sending) sending.written = written;
  }

  #deliver(message: JSONRPCMessage): void {
    try {
      this.listener.message(message);
    } catch (error) {
      this.#report(error as Error);
    }
  }

  /** A handler that throws is an uncaught error of its own, and must not leave the session halfway. */
  #report(error: Error): void {
    nextTick(() => this.listener.error(error));
  }

  async #start(): Promise<void> {
    clearInterval(this.#keepAlive);
    // A new tree closes whatever has its key.
    this.#unreserve();
    let child: ContainedProcess | Error;
    try {
      child = this.servers.spawn();
    } catch (error) {
      child = error as Error;
    }
    this.#unreserve = this.servers.reserve();
    if (!(child instanceof Error) && child.pid !== undefined) return this.#follow(child);
    const [cause] = await (child instanceof Error ? [child] : once(child, 'error'));
    this.#report(cause);
    this.#sleeper.ended(cause);
    this.#rest();
  }

  async #follow(child: ContainedProcess): Promise<void> {
    const connection = this.servers.connect(child, {
      message: (value) => this.#sleeper.fromServer({ value }),
      error: (error) => this.listener.error(error),
    });
    this.#connection = connection;
    const death = await connection.over;
    if (death) this.#report(death);
    this.#sleeper.ended(connection.failure);
    await connection.gone;
    this.#connection = undefined;
    this.#rest();
  }

  #rest(): void {
    if (!this.#sleeper.isClosed) this.#keepAlive = setInterval(() => {}, MAX_DURATION_MS);
    this.#sleeper.emptied();
  }
}
