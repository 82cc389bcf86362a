import { Socket } from 'node:net';
import { nextTick } from '../core/timers.js';
import type { ProcessId, ShutdownReport } from '../native.js';
import { posix, type StartedKeeper } from './keeper-addon.js';
import { MessageReader } from './keeper-messages.js';
import type { LaunchRequest } from './tree.js';

interface KeeperListener {
  message(fields: string[]): void;
  /** The keeper has ended, and is to be reaped, or its tree swept. */
  gone(): void;
}

/** Takes over a new keeper's sockets, or ends its tree. Gives the lifeline, and then the stream of each slot. */
function adopt({ pid, sockets: fds }: StartedKeeper, { stdio, channel }: LaunchRequest): (Socket | null)[] {
  const sockets: (Socket | null)[] = [];
  const take = (readable: boolean): Socket => new Socket({ fd: fds.shift() as number, readable, writable: true });
  try {
    sockets.push(take(true));
    for (const [index, slot] of stdio.entries()) {
      if (slot === 'ipc') channel?.open(fds.shift() as number);
      sockets.push(slot === 'pipe' || slot === 'overlapped' ? take(index > 0) : null);
    }
  } catch (error) {
    posix().tellKeeper(pid, ['abandon']);
    for (const socket of sockets) socket?.destroy();
    channel?.close();
    posix().abandonKeeper(pid);
    throw error;
  }
  posix().confirmKeeper(pid);
  return sockets;
}

/** One keeper process, and the lifeline to it. */
export class Keeper {
  readonly root: ProcessId;
  readonly streams: (Socket | null)[];
  readonly #pid: number;
  readonly #lifeline: Socket;

  constructor(started: StartedKeeper, request: LaunchRequest, listener: KeeperListener) {
    this.#pid = started.pid;
    this.root = started.root;
    const [lifeline, ...streams] = adopt(started, request);
    this.#lifeline = lifeline as Socket;
    this.streams = streams;

    const reader = new MessageReader();
    this.#lifeline.on('data', (chunk: Buffer) => {
      // One tick each, so that a listener of the caller's that throws cannot lose the messages behind it.
      for (const fields of reader.read(chunk)) nextTick(listener.message, fields);
    });
    this.#lifeline.on('end', () => this.#lifeline.destroy());
    // ECONNRESET only says that the keeper left without reading our last word.
    this.#lifeline.on('error', () => {});
    this.#lifeline.on('close', () => nextTick(listener.gone));
  }

  reap(): void {
    posix().reapKeeper(this.#pid);
  }

  /** In place of `reap()`, for a keeper that was killed. */
  sweep(done: (report: ShutdownReport) => void): void {
    // Node-API would swallow what `done` throws.
    posix().sweepTree(this.#pid, ([report]) => nextTick(done, report));
  }

  send(...fields: string[]): void {
    // Not through the socket: a write that met EPIPE would destroy it with the keeper's report still unread.
    if (!this.#lifeline.destroyed) posix().tellKeeper(this.#pid, fields);
  }

  /** Returns the error code if that failed. */
  signalRoot(signal: number): string | undefined {
    // Sent from here where possible, so that it has arrived when kill() returns, as in Node.
    try {
      const delivery = posix().signalRoot(this.#pid, this.root, signal);
      if (delivery !== 'gone') return delivery === 'sent' ? undefined : 'EPERM';
    } catch {
      // We are out of descriptors.
    }
    // The root may only be hidden from us. Its parent can always tell.
    this.send('signal', String(signal));
    return undefined;
  }

  setReferenced(referenced: boolean): void {
    if (referenced) this.#lifeline.ref();
    else this.#lifeline.unref();
  }

  kill(): void {
    posix().killKeeper(this.#pid);
  }
}
