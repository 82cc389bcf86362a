import type { Readable, Writable } from 'node:stream';
import { type ContainedProcess, LIMIT_HIT } from '../spawn/types.js';
import { type Exit, handshakeTimedOut, notConnected, serverExited } from './failures.js';
import { Handshake } from './handshake.js';
import { Inbox } from './inbox.js';
import { LineWriter } from './line-writer.js';
import type { JSONRPCMessage } from './message.js';
import type { Limits } from './parameters.js';
import { outputsEnded, settles } from './settle.js';
import type { StderrRelay } from './stderr-relay.js';

export interface ConnectionListener {
  message(message: JSONRPCMessage): void;
  error(error: Error): void;
}

/** What a session talks to: one server, or one after another. */
export interface Link {
  /** Undefined while the server sleeps. */
  readonly child: ContainedProcess | undefined;
  /** Resolves after the last message: with an error if the server died, not if it left cleanly or was told to. */
  readonly over: Promise<Error | undefined>;
  /** Resolves once the tree is empty too, and its output has been read. */
  readonly gone: Promise<unknown>;
  /** Why it ended or is ending, unless it was told to. */
  readonly failure: Error | undefined;
  send(message: JSONRPCMessage): Promise<void> | undefined;
  close(): void;
}

/** The conversation with one running server. */
export class Connection implements Link {
  readonly over: Promise<Error | undefined>;
  readonly gone: Promise<unknown>;
  readonly #stdin: Writable;
  readonly #stdout: Readable;
  readonly #writer: LineWriter;
  readonly #handshake: Handshake;
  readonly #inbox: Inbox;
  #failure: Error | undefined;
  #hungUp = false;

  constructor(
    readonly child: ContainedProcess,
    private readonly command: string,
    private readonly stderr: StderrRelay | undefined,
    limits: Limits,
    private readonly listener: ConnectionListener,
  ) {
    this.#stdin = child.stdin as Writable;
    this.#stdout = child.stdout as Readable;
    this.#writer = new LineWriter(this.#stdin, limits.maxWriteBufferSize);
    this.#handshake = new Handshake(limits.handshakeTimeoutMs, () => {
      this.#abandon(handshakeTimedOut(command, limits.handshakeTimeoutMs, stderr?.tail));
    });
    this.#inbox = new Inbox(command, limits.maxBufferSize, {
      message: (message) => {
        this.#handshake.received(message);
        listener.message(message);
      },
      error: (error) => listener.error(error),
      answer: (reply) => this.isWritable && this.write(reply, JSON.stringify(reply), false),
      fatal: (error) => {
        this.#stdout.destroy();
        this.#abandon(error);
      },
    });
    child.on('error', (error) => listener.error(error));
    this.#stdout.on('data', (chunk: Buffer) => this.#inbox.push(chunk));
    if (child.stderr) stderr?.connect(child.stderr);

    const drained = outputsEnded(child);
    this.over = this.#awaitEnd(drained);
    this.gone = Promise.all([this.over, child.closed.then(() => settles(drained))]);
  }

  get isWritable(): boolean {
    return this.#stdin.writable;
  }

  get failure(): Error | undefined {
    return this.#failure;
  }

  send(message: JSONRPCMessage): Promise<void> | undefined {
    if (!this.isWritable) return this.#refuse();
    const written = this.write(message, JSON.stringify(message), true);
    return written === true ? undefined : written.then((taken) => (taken ? undefined : this.#refuse()));
  }

  /** As the `LineWriter`'s. */
  write(message: JSONRPCMessage, text: string, isBounded: boolean): true | Promise<boolean> {
    const written = this.#writer.write(text, isBounded);
    this.#handshake.sent(message);
    return written;
  }

  close(): void {
    void this.child.close();
  }

  /** Whoever closes the tree (the transport, its scope, a successor under its key) starts by ending stdin. */
  get #toldToStop(): boolean {
    return this.#stdin.writableEnded && !this.#hungUp;
  }

  async #refuse(): Promise<never> {
    // A broken pipe is usually the first sign of a death, whose report says more.
    if (!this.#toldToStop) await this.over;
    throw notConnected(this.#failure);
  }

  #abandon(error: Error): void {
    if (this.#toldToStop) return;
    this.#failure = error;
    void this.child.close();
    this.listener.error(error);
  }

  async #awaitEnd(drained: Promise<unknown>): Promise<Error | undefined> {
    const { child } = this;
    const exited = new Promise<Exit & { expected: boolean }>((resolve) => {
      const report = (): void => {
        resolve({
          exitCode: child.exitCode,
          signal: child.signalCode,
          limitHit: child[LIMIT_HIT],
          expected: this.#toldToStop,
        });
      };
      child.once('exit', report);
      // A root that outlasts SIGKILL never exits.
      void child.closed.then(report);
    });
    const hangUp = async (): Promise<void> => {
      if ((await settles(exited)) || this.#toldToStop) return;
      this.#hungUp = true;
      void child.close();
    };
    this.#stdin.on('error', hangUp);
    this.#stdout.on('error', hangUp).on('end', hangUp);

    const exit = await exited;
    this.stderr?.release();
    // After a close, the rest of the tree may still be passing output on. After a death, the client should hear soon.
    if (exit.expected) await child.closed;
    await settles(drained);
    const clean = exit.exitCode === 0 && !exit.limitHit && !this.#handshake.pending;
    this.#handshake.stop();
    this.#writer.destroy();
    this.#stdout.destroy();
    this.#inbox.shut();
    if (exit.expected) return undefined;
    this.#failure = serverExited(this.command, exit, this.#hungUp, this.stderr?.tail);
    return clean ? undefined : this.#failure;
  }
}
