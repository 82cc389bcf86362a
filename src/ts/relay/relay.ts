import { createWriteStream } from 'node:fs';
import { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { Connection, type SessionEnd } from '../connection/connection.js';
import type { Cause } from '../connection/errors.js';
import { HANDSHAKE_TIMEOUT_MS } from '../connection/handshake.js';
import { LineWriter } from '../connection/line-writer.js';
import { ownLine } from '../connection/message.js';
import type { SessionState } from '../connection/session-state.js';
import { settles } from '../connection/settle.js';
import { StderrPipe } from '../connection/stderr-pipe.js';
import { VerbatimDecoder } from '../connection/verbatim-decoder.js';
import { DEFAULT_GRACE_MS, LONGEST_EXTENSION_MS } from '../core/containment.js';
import type { SleepSettings } from '../core/sleep-options.js';
import { nextTurn } from '../core/timers.js';
import { waitUntil } from '../core/wait.js';
import type { ServerProcess } from '../spawn/spawn.js';
import { complain, type ExitStatus, statusOfFailedStart, statusOfTree } from './exit-status.js';

/** Stdin is not read while more than this waits for a server to start. */
const MAX_HELD_BYTES = 1024 * 1024;
const MAX_LAST_OUTPUT_BYTES = 64 * 1024 * 1024;

/** On Windows a write to `process.stdout` blocks, which would hide a slow client and hold up a close. */
function openStdout(): Writable {
  return process.platform === 'win32' ? createWriteStream('', { fd: 1, autoClose: false }) : process.stdout;
}

export interface RelayOptions {
  command: string;
  sleep: SleepSettings | undefined;
  /** Undefined for the default, which goes on while the client is reading. */
  stdinGraceMs: number | undefined;
  /** What the last relay left. The first has none. */
  state: SessionState | undefined;
  spawn(): ServerProcess;
  /** Each of these two ends the process, before it can read another byte. */
  onSleep(state: SessionState): void;
  onExit(status: ExitStatus | undefined): void;
}

/** Puts a `Connection` on this process's stdio. */
export class Relay {
  readonly #connection: Connection;
  readonly #fromClient: VerbatimDecoder;
  readonly #toClient = new LineWriter(openStdout());
  readonly #stderr = new StderrPipe();
  /** Of the last server, unless the session has gone to sleep since. */
  #status: ExitStatus | undefined;
  #isOrderedToClose = false;
  #isLeaving = false;
  #onClose!: () => void;
  readonly #closing = new Promise<void>((resolve) => {
    this.#onClose = resolve;
  });

  constructor(private readonly options: RelayOptions) {
    const isMcp = (): boolean => this.#connection.lifecycle.state.speaksMcp;
    this.#connection = new Connection(
      {
        ...options,
        handshakeTimeoutMs: HANDSHAKE_TIMEOUT_MS,
        outlivesRoot: true,
        stderr: this.#stderr,
        isMcp,
        isClientBehind: () => this.#toClient.isFull,
        createDecoder: ({ line }) => new VerbatimDecoder(line, isMcp),
      },
      {
        line: (line) => this.#toClient.write(line),
        flow: () => this.#regulate(),
        error: (error: Cause) => {
          // The plain wrapper says nothing when an ordinary command fails.
          if (isMcp() || error.limitHit || error.code !== 'ERR_CONTAINED_SERVER_EXITED') complain(error.message);
        },
        failedToStart: (error) => {
          this.#status = statusOfFailedStart(options.command, error);
        },
        treeClosed: (report) => {
          this.#status = statusOfTree(report);
          if (!this.#connection.lifecycle.isClosed) this.#toClient.endLine();
        },
      },
      options.state,
    );
    this.#fromClient = new VerbatimDecoder((line) => this.#connection.send(line), isMcp);
    if (!options.state) void this.#connection.start();
    void this.#connection.closed.then((end) => this.#exit(end));
    this.#listen();
  }

  signal(signal: number): void {
    this.#connection.server?.child.kill(signal);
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
    this.#connection.server?.child.onWrapperKilled();
  }

  #listen(): void {
    const close = (): void => this.#close();
    this.#toClient.stream.on('error', close).on('drain', () => {
      this.#connection.lifecycle.markUsed();
      this.#regulate();
    });
    process.stderr.on('error', () => {}).on('unpipe', (source) => source.resume());
    this.#stderr.stream.pipe(process.stderr);
    process.stdin.on('end', close).on('error', close);
    process.stdin.on('data', (chunk: Buffer) => {
      this.#fromClient.push(chunk);
      this.#regulate();
    });
  }

  #close(): void {
    this.#fromClient.end();
    this.#connection.close();
    this.#regulate();
    this.#onClose();
  }

  /** Applies backpressure in both directions, and acts on a sleep. */
  #regulate(): void {
    const { isAwake, queue, lifecycle } = this.#connection;
    const { isClosed } = lifecycle;
    const isBehind = isAwake ? queue.isFull : this.#toClient.isFull || queue.bytes > MAX_HELD_BYTES;
    if (isClosed || (isBehind && !this.#isOrderedToClose)) process.stdin.pause();
    else process.stdin.resume();
    // A closing server that is held back would look as if nobody were reading its output, and lose its grace.
    const hasRoom = isClosed && this.#toClient.stream.writableLength < MAX_LAST_OUTPUT_BYTES;
    this.#connection.server?.setPaused(this.#toClient.isFull && !hasRoom);
    if (!isAwake && lifecycle.state.speaksMcp) this.#fromClient.rewind();
    if (lifecycle.phase !== 'asleep') return;
    this.#status = undefined;
    void this.#leaveAsleep();
  }

  #isFlushed(): boolean {
    const isEmpty = (stream: Writable): boolean => !stream.writable || stream.writableLength === 0;
    return this.#stderr.stream.readableLength === 0 && [process.stderr, this.#toClient.stream].every(isEmpty);
  }

  /** Hands the session to the wrapper, once no byte is on its way in either direction. */
  async #leaveAsleep(): Promise<void> {
    const mayLeave = (): boolean =>
      this.#connection.lifecycle.phase === 'asleep' && this.#fromClient.isBetweenLines && !this.#isOrderedToClose;
    if (this.#isLeaving) return;
    this.#isLeaving = true;
    await waitUntil(async () => {
      // An order to close may be waiting unread.
      await nextTurn();
      if (!mayLeave()) return true;
      if (process.stdin.readableLength === 0 && this.#isFlushed())
        this.options.onSleep(this.#connection.lifecycle.state);
      return false;
    });
    this.#isLeaving = false;
  }

  /** The last output waits for its reader. Once the end has been asked for, it waits only for the stdin grace. */
  async #exit({ lastMessages }: SessionEnd): Promise<void> {
    for (const message of this.#connection.lifecycle.state.speaksMcp ? lastMessages : [])
      this.#toClient.write(ownLine(message));
    await this.#connection.gone;
    const flushed = waitUntil(() => this.#isFlushed());
    await Promise.race([flushed, this.#closing.then(() => this.#giveGrace(flushed))]);
    this.options.onExit(this.#status);
  }

  #giveGrace(flushed: Promise<unknown>): Promise<unknown> {
    const { stdinGraceMs } = this.options;
    if (stdinGraceMs !== undefined) return settles(flushed, stdinGraceMs);
    // Only a socket can tell, in the middle of a write, whether its reader is still reading.
    const { stream } = this.#toClient;
    const stalled = new Promise<void>((resolve) => {
      if (stream instanceof Socket) stream.setTimeout(DEFAULT_GRACE_MS, resolve);
      else setTimeout(resolve, DEFAULT_GRACE_MS);
    });
    return Promise.race([stalled, settles(flushed, LONGEST_EXTENSION_MS)]);
  }
}
