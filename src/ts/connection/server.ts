import type { Readable, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { CloseReport } from '../core/reports.js';
import type { ServerProcess } from '../spawn/spawn.js';
import { handshakeTimedOut, serverExited } from './errors.js';
import { Handshake } from './handshake.js';
import { LineWriter, type Written } from './line-writer.js';
import type { Decoder, DecoderListener, Line } from './message.js';
import { settles } from './settle.js';
import type { StderrPipe } from './stderr-pipe.js';

export interface ServerOptions {
  command: string;
  /** 0 is no deadline. */
  handshakeTimeoutMs: number;
  /** Whether the server lasts until its tree is empty, as behind the plain wrapper, or only until its root exits. */
  outlivesRoot: boolean;
  stderr: StderrPipe | undefined;
  createDecoder(listener: DecoderListener): Decoder;
  /** False for a command that may be no MCP server, and so is free to close its stdin or stdout. */
  isMcp(): boolean;
}

export interface ServerListener {
  line(line: Line): void;
  /** A bad line, a missed deadline or a death. */
  error(error: Error): void;
  /** The server has written, has made room in its stdin, or has gone. */
  flow(): void;
}

/** The stdio of one running server, and how it ends. */
export class RunningServer {
  readonly input: LineWriter;
  /** Resolves after its last line, with the cause. There is none if it was told to stop. */
  readonly ended: Promise<Error | undefined>;
  /** Resolves once its tree is empty too, and its output has been read. */
  readonly gone: Promise<CloseReport>;
  readonly #stdout: Readable;
  readonly #handshake: Handshake;
  readonly #decoder: Decoder;
  readonly #exited: Promise<unknown>;
  /** Why we closed it ourselves: it hung up and ran on, it has exited, or it broke the protocol. */
  #closedFor: 'hang-up' | 'exit' | Error | undefined;
  #isEmpty = false;

  constructor(
    readonly child: ServerProcess,
    private readonly options: ServerOptions,
    private readonly listener: ServerListener,
  ) {
    const { command, handshakeTimeoutMs, stderr } = options;
    const stdin = child.stdin as Writable;
    this.input = new LineWriter(stdin);
    this.#stdout = child.stdout as Readable;
    this.#handshake = new Handshake(handshakeTimeoutMs, () => {
      this.#abandon(handshakeTimedOut(command, handshakeTimeoutMs, stderr?.tail));
    });
    this.#decoder = options.createDecoder({
      line: (line) => {
        this.#handshake.received(line.value);
        listener.line(line);
      },
      error: listener.error,
      answer: (line) => this.write(line),
      fatal: (error) => {
        this.#stdout.destroy();
        this.#abandon(error);
      },
    });
    const onHangUp = (): Promise<void> => this.#onHangUp();
    child.on('error', listener.error);
    stdin.on('error', onHangUp).on('drain', listener.flow).on('close', listener.flow);
    this.#stdout.on('error', onHangUp).on('end', onHangUp);
    this.#stdout.on('data', (chunk: Buffer) => {
      this.#decoder.push(chunk);
      listener.flow();
    });
    if (child.stderr) stderr?.connect(child.stderr);

    // A root that outlasts SIGKILL never exits.
    this.#exited = Promise.race([new Promise((resolve) => child.once('exit', resolve)), child.closed]);
    const outputs = [child.stdout, child.stderr].filter((stream) => stream !== null);
    const drained = Promise.allSettled(outputs.map((stream) => finished(stream, { writable: false })));
    const emptied = this.#awaitEmpty(drained);
    this.ended = this.#awaitEnd(drained, emptied);
    this.gone = this.ended.then(() => emptied);
  }

  write(line: Line): Written {
    this.#handshake.sent(line.value);
    return this.input.write(line);
  }

  /** Stops reading its stdout, or goes on. What an empty tree has left in the pipe is read anyway. */
  setPaused(isPaused: boolean): void {
    if (isPaused && !this.#isEmpty) this.#stdout.pause();
    else this.#stdout.resume();
  }

  /** Anyone else who closes the tree, such as its scope, begins by ending stdin. */
  get #isToldToStop(): boolean {
    return this.input.stream.writableEnded && this.#closedFor === undefined;
  }

  #close(reason: 'hang-up' | 'exit' | Error): boolean {
    if (this.#closedFor !== undefined || this.#isToldToStop) return false;
    this.#closedFor = reason;
    void this.child.close();
    return true;
  }

  #abandon(error: Error): void {
    if (this.#close(error)) this.listener.error(error);
  }

  async #onHangUp(): Promise<void> {
    if (!this.options.isMcp()) return;
    if (!(await settles(this.#exited))) this.#close('hang-up');
    // With onRootExit: 'keep', the root's exit has not begun the shutdown.
    else if (this.options.outlivesRoot && this.#stdout.readableEnded) this.#close('exit');
  }

  async #awaitEmpty(drained: Promise<unknown>): Promise<CloseReport> {
    const report = await this.child.closed;
    this.#isEmpty = true;
    this.listener.flow();
    this.options.stderr?.release();
    // A daemon that was spared may hold the pipes for ever.
    await settles(drained);
    this.child.stderr?.destroy();
    return report;
  }

  async #awaitLastOutput(drained: Promise<unknown>, emptied: Promise<unknown>): Promise<unknown> {
    await this.#exited;
    if (this.options.outlivesRoot) return emptied;
    this.options.stderr?.release();
    if (this.input.stream.writableEnded && this.#closedFor !== 'hang-up') return emptied;
    // The client should hear of a death soon, even if a helper holds the pipes. But a filter may still hold a reply.
    return (await settles(drained)) || (this.child.isDraining && Promise.race([drained, emptied]));
  }

  async #awaitEnd(drained: Promise<unknown>, emptied: Promise<unknown>): Promise<Error | undefined> {
    await this.#awaitLastOutput(drained, emptied);
    this.#stdout.destroy();
    this.#decoder.end();
    const { child, options } = this;
    const isClean = child.exitCode === 0 && !child.limitHit && !this.#handshake.isPending;
    this.#handshake.stop();
    this.input.destroy();
    if (this.#closedFor instanceof Error) return this.#closedFor;
    if (this.#isToldToStop) return undefined;
    const death = serverExited(options.command, child, this.#closedFor === 'hang-up', options.stderr?.tail);
    if (!isClean) this.listener.error(death);
    return death;
  }
}
