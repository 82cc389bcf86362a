import { Socket } from 'node:net';
import { keeperPath } from '../binaries.js';
import type { ProcessId } from '../native.js';
import { type KeeperRequest, posix, Slot } from './native.js';
import { MessageReader } from './protocol.js';

export interface KeeperListener {
  message(fields: string[]): void;
  /** The keeper has ended and has been reaped. */
  gone(): void;
}

/** One keeper process, and the lifeline to it. */
export class Keeper {
  readonly root: ProcessId;
  readonly streams: (Socket | null)[];
  readonly #pid: number;
  readonly #lifeline: Socket;

  constructor(request: KeeperRequest, slots: number[], listener: KeeperListener) {
    const { pid, root, sockets } = posix().startKeeper(keeperPath(), request, slots);
    const take = (readable: boolean): Socket => new Socket({ fd: sockets.shift() as number, readable, writable: true });
    this.#pid = pid;
    this.root = root;
    this.#lifeline = take(true);
    this.streams = slots.map((slot, index) => (slot === Slot.pipe ? take(index > 0) : null));
    posix().confirmKeeper(pid);

    const reader = new MessageReader();
    this.#lifeline.on('data', (chunk: Buffer) => {
      // One tick each, so that a listener of the caller's that throws cannot lose the messages behind it.
      for (const fields of reader.read(chunk)) process.nextTick(listener.message, fields);
    });
    this.#lifeline.on('end', () => this.#lifeline.destroy());
    // ECONNRESET only says that the keeper left without reading our last word.
    this.#lifeline.on('error', () => {});
    this.#lifeline.on('close', () => {
      posix().reapKeeper(pid);
      process.nextTick(listener.gone);
    });
  }

  send(...fields: string[]): void {
    // Not through the socket: a write that met EPIPE would destroy it with the keeper's report still unread.
    posix().tellKeeper(this.#pid, fields);
  }

  setReferenced(referenced: boolean): void {
    if (referenced) this.#lifeline.ref();
    else this.#lifeline.unref();
  }

  kill(): void {
    posix().killKeeper(this.#pid);
  }
}
