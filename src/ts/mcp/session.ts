import { once } from 'node:events';
import { ContainedError } from '../core/errors.js';
import { nextTick, nextTurn } from '../core/timers.js';
import { reserve } from '../spawn/scope.js';
import { spawnContained } from '../spawn/spawn.js';
import type { ContainedProcess } from '../spawn/types.js';
import { Connection, type ConnectionListener, type Link } from './connection.js';
import { notConnected } from './failures.js';
import { launchWhenVacant } from './key-queue.js';
import type { JSONRPCMessage } from './message.js';
import { OpenCalls } from './open-calls.js';
import { type Limits, type StdioServerParameters, spawnOptions } from './parameters.js';
import { SleepingLink } from './sleeping-link.js';
import type { StderrRelay } from './stderr-relay.js';

interface SessionListener extends ConnectionListener {
  close(): void;
  isClient2(): boolean;
}

/** One `start()` of a transport, from the wait for its predecessors until its tree is empty. */
export class Session {
  /** False from the moment that the session is asked to close, or is found to be over. */
  open = true;
  /** A command that could not be started. */
  #failedChild: ContainedProcess | undefined;
  #link: Link | undefined;
  #ended: Promise<unknown> | undefined;
  #cancelWait: (() => void) | undefined;
  #previous: Promise<void> | undefined;
  readonly #calls: OpenCalls;

  constructor(
    private readonly server: StdioServerParameters,
    private readonly limits: Limits,
    private readonly stderr: StderrRelay | undefined,
    private readonly listener: SessionListener,
  ) {
    this.#calls = new OpenCalls(listener.message, listener.isClient2);
  }

  get child(): ContainedProcess | undefined {
    return this.#link?.child ?? this.#failedChild;
  }

  async start(previous: Session | undefined): Promise<void> {
    try {
      // With nothing to wait for, the pid is there as soon as start() has been called, as with the SDK.
      if (previous || this.server.key !== undefined) await this.#launchAfter(previous);
      else this.#launch();
      if (!this.#link) await once(this.child as ContainedProcess, 'spawn');
    } catch (error) {
      const cancelled = !this.open;
      this.#endUnstarted();
      if (!cancelled) this.listener.error(error as Error);
      throw error;
    }
  }

  send(message: JSONRPCMessage): Promise<void> | undefined {
    if (!this.#link) throw notConnected();
    return this.#calls.sent(message, this.#link.send(message));
  }

  setProtocolVersion(version: string): void {
    if (this.#link instanceof SleepingLink) this.#link.setProtocolVersion(version);
  }

  async close(): Promise<void> {
    this.open = false;
    if (!this.#link && !this.#failedChild) {
      this.#cancelWait?.();
      this.#endUnstarted();
    }
    this.#link?.close();
    await Promise.all([this.#previous, this.child?.close()]);
    await this.#ended;
  }

  #launchAfter(previous: Session | undefined): Promise<void> {
    const { scope, key } = this.server;
    const wanted = (): boolean => this.open;
    this.#previous = previous?.close();
    const launch = async (): Promise<void> => {
      await this.#previous;
      if (key !== undefined) await launchWhenVacant(scope, key, wanted, () => this.#launch());
      else if (wanted()) this.#launch();
    };
    return new Promise((resolve, reject) => {
      this.#cancelWait = () => {
        reject(
          new ContainedError('ERR_CONTAINED_TRANSPORT_STATE', 'The transport was closed before its server started.'),
        );
      };
      launch().then(resolve, reject);
    });
  }

  #launch(): void {
    const { server, limits, stderr, listener } = this;
    const spawn = (): ContainedProcess => spawnContained(server.command, server.args ?? [], spawnOptions(server));
    const connect = (child: ContainedProcess, heard: ConnectionListener): Connection =>
      new Connection(child, server.command, stderr, limits, heard);
    const child = spawn();
    if (child.pid === undefined) {
      this.#failedChild = child;
      return;
    }
    const reserved = (): (() => void) => reserve(server, () => this.close());
    const toClient: ConnectionListener = { message: (message) => this.#calls.received(message), error: listener.error };
    const link = limits.sleep
      ? new SleepingLink(
          child,
          limits.sleep,
          limits.maxWriteBufferSize,
          { spawn, connect, reserve: reserved },
          toClient,
        )
      : connect(child, toClient);
    this.#link = link;
    const reported = link.over.then((error) => {
      this.open = false;
      try {
        if (error) listener.error(error);
      } finally {
        if (link.failure) this.#calls.failAll(link.failure, (thrown) => nextTick(listener.error, thrown));
        listener.close();
      }
    });
    const gone = link.gone.then(() => stderr?.end());
    // A handler that throws is an uncaught error of its own, and no reason for close() to fail.
    this.#ended = Promise.all([new Promise((resolve) => reported.finally(() => resolve(undefined))), gone]);
  }

  #endUnstarted(): void {
    this.open = false;
    this.stderr?.end();
    // A turn later, so that the caller sees start()'s rejection, with its cause, before it sees a closed connection.
    this.#ended ??= nextTurn().then(() => this.listener.close());
  }
}
