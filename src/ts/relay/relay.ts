import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import type { Writable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { DEFAULT_GRACE_MS, LONGEST_EXTENSION_MS } from '../core/containment.js';
import type { SleepSettings } from '../core/sleep-options.js';
import { handshakeTimedOut } from '../mcp/failures.js';
import { HANDSHAKE_TIMEOUT_MS } from '../mcp/parameters.js';
import { settles } from '../mcp/settle.js';
import type { Cause } from '../sleep/failures.js';
import type { Line } from '../sleep/line.js';
import type { Memory } from '../sleep/memory.js';
import { Sleeper } from '../sleep/sleeper.js';
import { Timer } from '../sleep/timer.js';
import { WRAPPER_KILLED } from '../spawn/types.js';
import { complain, type ExitStatus, statusOfFailedStart, statusOfTree } from './endings.js';
import { Outlet } from './outlet.js';
import { type Child, RelayedServer } from './relayed-server.js';
import { Splitter } from './splitter.js';

/** Stdin is not read while more than this waits for a server to start. */
const MAX_HELD_BYTES = 1024 * 1024;
const MAX_LAST_OUTPUT_BYTES = 64 * 1024 * 1024;
const SUCCESS: ExitStatus = { code: 0, signal: 0 };

/** On Windows a write to `process.stdout` blocks, which would hide a slow client and hold up a close. */
function openStdout(): Writable {
  return process.platform === 'win32' ? createWriteStream('', { fd: 1, autoClose: false }) : process.stdout;
}

export interface Errand {
  command: string;
  settings: SleepSettings;
  /** Undefined for the default, which goes on while the client is reading. */
  stdinGraceMs: number | undefined;
  /** For any relay but the first: what the last one knew, and what has been read from stdin since. */
  wake: { memory: Memory; bytes: Buffer | undefined } | undefined;
  spawn(): Child;
  /** Each of these ends the process, before it can read another byte. */
  sleep(memory: Memory): void;
  exit(status: ExitStatus): void;
}

/** Runs a `Sleeper` between this process's stdio and the server's. */
export class Relay {
  readonly #sleeper: Sleeper<Buffer>;
  /** The shutdown would cut the output of a server that a slow client is holding back. */
  readonly #timer = new Timer(() => this.#client.isFull || this.#sleeper.timeUp());
  readonly #splitter: Splitter;
  #outlet: Outlet | undefined;
  #server: RelayedServer | undefined;
  #stderrPassed: Promise<unknown> | undefined;
  #status = SUCCESS;
  #heldBytes = 0;
  #isOrderedToClose = false;
  #onClose!: () => void;
  readonly #closing = new Promise<void>((resolve) => {
    this.#onClose = resolve;
  });

  constructor(private readonly errand: Errand) {
    this.#sleeper = new Sleeper<Buffer>(
      errand.settings,
      {
        toServer: (line) => this.#server?.input.write(line),
        toClient: (line) => this.#client.write(line),
        start: () => void this.#serve(),
        stop: () => {
          this.#splitter.rewind();
          this.#server?.stop();
        },
        setTimer: (ms) => this.#timer.set(ms),
        now: () => performance.now(),
        released: () => {
          this.#heldBytes = 0;
          this.#regulate();
        },
        over: (cause) => void this.#exit(cause),
      },
      errand.wake?.memory,
    );
    this.#splitter = new Splitter(
      (line) => this.#fromClient(line),
      () => this.#sleeper.memory.speaksMcp,
    );
    // The server starts up while we open our streams.
    if (!errand.wake) void this.#serve();
    else if (errand.wake.bytes) this.#read(errand.wake.bytes);
    const stdout = this.#client.stream;
    stdout.on('error', () => this.#close());
    stdout.on('drain', () => {
      this.#sleeper.use();
      this.#regulate();
    });
    process.stderr.on('error', () => {}).on('unpipe', (source) => source.resume());
    process.stdin.on('data', (chunk: Buffer) => this.#read(chunk));
    process.stdin.on('end', () => this.#close()).on('error', () => this.#close());
  }

  get #client(): Outlet {
    this.#outlet ??= new Outlet(openStdout());
    return this.#outlet;
  }

  signal(signal: number): void {
    this.#server?.child.kill(signal);
  }

  /** If stdin has hung up, all that is left in it is read first. */
  async orderClose(): Promise<void> {
    this.#isOrderedToClose = true;
    this.#regulate();
    await settles(this.#closing);
    this.#close();
  }

  onWrapperKilled(): void {
    this.#close();
    this.#server?.child[WRAPPER_KILLED]();
  }

  #close(): void {
    this.#splitter.end();
    this.#sleeper.close();
    this.#regulate();
    this.#onClose();
  }

  #read(chunk: Buffer): void {
    this.#splitter.push(chunk);
    this.#regulate();
    void this.#leaveIfAsleep();
  }

  #fromClient(line: Line<Buffer>): void {
    if (this.#server?.child.stdin.writable === false) this.#sleeper.leaving();
    if (this.#sleeper.phase !== 'awake') this.#heldBytes += line.wire?.length ?? 0;
    this.#sleeper.fromClient(line);
  }

  /** Backpressure, in both directions. */
  #regulate(): void {
    const sleeper = this.#sleeper;
    const isBehind =
      sleeper.phase === 'awake'
        ? this.#server?.input.isFull
        : this.#client.isFull || (sleeper.heldCount > 0 && this.#heldBytes > MAX_HELD_BYTES);
    if (sleeper.isClosed || (isBehind && !this.#isOrderedToClose)) process.stdin.pause();
    else process.stdin.resume();
    // A closing server that is held back would look as if nobody were reading its output, and lose its grace.
    const hasRoom = sleeper.isClosed && this.#client.stream.writableLength < MAX_LAST_OUTPUT_BYTES;
    this.#server?.holdBack(this.#client.isFull && !hasRoom);
  }

  /** One tree, from its start until it is empty. */
  async #serve(): Promise<void> {
    const sleeper = this.#sleeper;
    let cause: Cause | undefined;
    try {
      const child = this.errand.spawn();
      if (child.pid === undefined) throw (await once(child, 'error'))[0];
      cause = await this.#follow(child);
      if (cause && (sleeper.memory.speaksMcp || cause.limitHit)) complain(cause);
    } catch (error) {
      // The sleeper is still in the call that starts us.
      await nextTurn();
      cause = error as Cause;
      this.#status = statusOfFailedStart(this.errand.command, cause);
    }
    this.#server = undefined;
    sleeper.ended(cause);
    if (sleeper.isClosed) return;
    this.#status = SUCCESS;
    this.#client.endLine();
    sleeper.emptied();
    this.#regulate();
    void this.#leaveIfAsleep();
  }

  async #follow(child: Child): Promise<Cause | undefined> {
    const sleeper = this.#sleeper;
    const { command } = this.errand;
    const server = new RelayedServer(child, command, {
      line: (line) => sleeper.fromServer(line),
      speaksMcp: () => sleeper.memory.speaksMcp,
      flowChanged: () => this.#regulate(),
    });
    this.#server = server;
    child.on('error', complain);
    const deadline = setTimeout(() => {
      if (sleeper.phase === 'waking') sleeper.fail(handshakeTimedOut(command, HANDSHAKE_TIMEOUT_MS, undefined));
    }, HANDSHAKE_TIMEOUT_MS);
    const { report, cause } = await server.ended;
    clearTimeout(deadline);
    this.#stderrPassed = Promise.all([this.#stderrPassed, server.stderrPassed]);
    this.#status = statusOfTree(report);
    return cause;
  }

  async #flush(): Promise<void> {
    await this.#stderrPassed;
    if (process.stderr.writableLength > 0) await new Promise((resolve) => process.stderr.write('', resolve));
    await this.#client.flushed();
  }

  #mayLeave(): boolean {
    return this.#sleeper.phase === 'asleep' && this.#splitter.isEmpty && !this.#isOrderedToClose;
  }

  async #leaveIfAsleep(): Promise<void> {
    if (!this.#mayLeave()) return;
    await this.#flush();
    // An order to close may be waiting unread.
    await nextTurn();
    // Whatever has come meanwhile brings us here again.
    const isQuiet = process.stdin.readableLength + this.#client.stream.writableLength === 0;
    if (isQuiet && this.#mayLeave()) this.errand.sleep(this.#sleeper.memory);
  }

  /** The last output waits for its reader, unless the end was asked for. */
  async #exit(cause: Cause | undefined): Promise<void> {
    if (cause && this.#sleeper.hasGivenUp) complain(cause);
    const flushing = this.#flush();
    await Promise.race([flushing, this.#closing.then(() => this.#giveGrace(flushing))]);
    this.errand.exit(this.#status);
  }

  #giveGrace(flushing: Promise<void>): Promise<unknown> {
    const { stdinGraceMs } = this.errand;
    if (stdinGraceMs !== undefined) return settles(flushing, stdinGraceMs);
    return Promise.race([this.#client.stalled(DEFAULT_GRACE_MS), settles(flushing, LONGEST_EXTENSION_MS)]);
  }
}
