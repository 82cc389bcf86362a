import { Connection, type SessionEnd } from '../connection/connection.js';
import { notConnected, writeQueueFull } from '../connection/errors.js';
import { type JSONRPCMessage, ownLine } from '../connection/message.js';
import { MessageDecoder } from '../connection/message-decoder.js';
import type { StderrPipe } from '../connection/stderr-pipe.js';
import { ContainedError } from '../core/errors.js';
import { nextTick, nextTurn, setImmediate } from '../core/timers.js';
import { reserve } from '../spawn/scope.js';
import { type ServerProcess, spawnServer } from '../spawn/spawn.js';
import { launchWhenVacant } from './key-queue.js';
import { type SessionSettings, type StdioServerParameters, spawnOptions } from './parameters.js';

/** Each waiting message costs a few objects however short it is, so bytes alone are no bound. */
const MAX_QUEUED_MESSAGES = 50_000;

interface SessionListener {
  message(message: JSONRPCMessage): void;
  error(error: Error): void;
  close(): void;
  /** Whether the client has an error of its own for a closed connection, which no reply can stand for. */
  failsOwnCalls(): boolean;
}

/** Calls a handler of the harness's. What it throws is an uncaught error of its own, and does not stop the session. */
function callHandler(handler: () => void): void {
  try {
    handler();
  } catch (error) {
    nextTick(() => {
      throw error;
    });
  }
}

/** One `start()` of a transport, from the wait for its predecessors until its tree is empty. */
export class TransportSession {
  #connection: Connection | undefined;
  #isCancelled = false;
  #isSending = false;
  /** Resolves once `onclose` has been called. */
  #closed: Promise<void> | undefined;
  /** Resolves once the last tree is empty. */
  #gone: Promise<unknown> | undefined;
  #cancelWait: (() => void) | undefined;
  #previous: Promise<void> | undefined;
  /** Gives up the session's place in its scope and under its key. */
  #unreserve: (() => void) | undefined;

  constructor(
    private readonly server: StdioServerParameters,
    private readonly settings: SessionSettings,
    private readonly stderr: StderrPipe | undefined,
    private readonly listener: SessionListener,
  ) {}

  /** False from the moment that the session is asked to close, or is found to be over. */
  get isOpen(): boolean {
    return !this.#isCancelled && !this.#connection?.lifecycle.isClosed;
  }

  get child(): ServerProcess | undefined {
    return this.#connection?.server?.child;
  }

  async start(previous: TransportSession | undefined): Promise<void> {
    // With nothing to wait for, the pid is there as soon as start() has been called, as with the SDK.
    const failure = await (previous || this.server.key !== undefined ? this.#connectAfter(previous) : this.#connect());
    if (failure) throw failure;
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const connection = this.#connection;
    if (!connection || connection.lifecycle.isClosed) throw notConnected(connection?.cause);
    const json = JSON.stringify(message);
    const { bytes, count } = connection.queue;
    const { maxWriteBufferSize } = this.settings;
    // An empty queue takes a message of any size.
    if (bytes > 0 && (bytes + Buffer.byteLength(json) >= maxWriteBufferSize || count >= MAX_QUEUED_MESSAGES)) {
      throw writeQueueFull(bytes, maxWriteBufferSize, MAX_QUEUED_MESSAGES);
    }
    this.#isSending = true;
    // The caller may change its object while the line waits for a server.
    const written = connection.send({ value: connection.isAwake ? message : JSON.parse(json), json });
    this.#isSending = false;
    if (written === true || (await written)) return;
    // The client's own error for a closed connection comes first.
    await this.#closed;
    throw notConnected(connection.cause);
  }

  assumeMcp(): void {
    this.#connection?.lifecycle.assumeMcp();
  }

  async close(): Promise<void> {
    if (this.#connection) {
      this.#connection.close();
    } else {
      this.#cancelWait?.();
      this.#endUnstarted();
    }
    await Promise.all([this.#previous, this.#closed, this.#gone]);
  }

  #connectAfter(previous: TransportSession | undefined): Promise<Error | undefined> {
    const { scope, key } = this.server;
    this.#previous = previous?.close();
    return new Promise((resolve) => {
      const wanted = (): boolean => this.isOpen;
      const connect = (): void => resolve(this.#connect());
      const wait = async (): Promise<void> => {
        await this.#previous;
        if (key !== undefined) await launchWhenVacant(scope, key, wanted, connect);
        else if (wanted()) connect();
      };
      this.#cancelWait = () => {
        const message = 'The transport was closed before its server started.';
        resolve(new ContainedError('ERR_CONTAINED_TRANSPORT_STATE', message));
      };
      wait().catch((error: Error) => {
        this.#endUnstarted();
        this.#report(error);
        resolve(error);
      });
    });
  }

  #connect(): Promise<Error | undefined> {
    const { command } = this.server;
    const { settings, stderr } = this;
    const report = (error: Error): void => this.#report(error);
    const connection = new Connection(
      {
        ...settings,
        command,
        stderr,
        outlivesRoot: false,
        isMcp: () => true,
        spawn: () => this.#spawn(),
        createDecoder: (listener) => new MessageDecoder(command, settings.maxBufferSize, listener),
      },
      {
        // No reply may come before send() has returned.
        line: ({ value }) => (this.#isSending ? setImmediate(() => this.#deliver(value)) : this.#deliver(value)),
        error: report,
        failedToStart: report,
        flow: () => {},
      },
    );
    this.#connection = connection;
    this.#closed = connection.closed.then((end) => this.#finish(end));
    this.#gone = connection.gone.then(() => stderr?.end());
    return connection.start();
  }

  #spawn(): ServerProcess {
    const { server } = this;
    // A new tree closes whatever holds its key, which must not be this session.
    this.#unreserve?.();
    try {
      return spawnServer(server.command, server.args ?? [], spawnOptions(server));
    } finally {
      // Between two servers, the session has no tree for its scope or a successor to close.
      if (this.settings.sleep) this.#unreserve = reserve(server, () => this.close());
    }
  }

  #deliver(message: JSONRPCMessage): void {
    try {
      this.listener.message(message);
    } catch (error) {
      this.#report(error as Error);
    }
  }

  #report(error: Error): void {
    callHandler(() => this.listener.error(error));
  }

  async #finish({ cause, lastMessages }: SessionEnd): Promise<void> {
    this.#unreserve?.();
    // A turn later, so that a caller sees start() reject, with the cause, before it sees a closed connection.
    await nextTurn();
    // A client fails its open calls with a bare "Connection closed". Our replies come first, and give the reason.
    for (const message of cause || this.settings.sleep ? lastMessages : []) {
      if (!message.error || !this.listener.failsOwnCalls()) this.#deliver(ownLine(message).value);
    }
    callHandler(this.listener.close);
  }

  #endUnstarted(): void {
    this.#isCancelled = true;
    this.stderr?.end();
    this.#closed ??= this.#finish({ cause: undefined, lastMessages: [] });
  }
}
