import type { Writable } from 'node:stream';
import { LINE_FEED, type Line } from './message.js';

/** A line this short cannot fill an empty queue, so nobody will wait for it. */
const SHORT_LINE = 4096;

/** True for a line that the stream had room for. Otherwise a promise of whether it was written in the end. */
export type Written = true | Promise<boolean>;

function withLineFeed(text: string): Buffer {
  const bytes = Buffer.allocUnsafe(Buffer.byteLength(text) + 1);
  bytes[bytes.write(text)] = LINE_FEED;
  return bytes;
}

/** Writes lines to one stream. */
export class LineWriter {
  readonly #waiting = new Set<(isWritten: boolean) => void>();
  #isMidLine = false;

  constructor(readonly stream: Writable) {}

  get isFull(): boolean {
    return this.stream.writable && this.stream.writableNeedDrain;
  }

  /** How many lines wait for the reader to make room. */
  get waitingCount(): number {
    return this.#waiting.size;
  }

  write({ value, bytes, json }: Line): Written {
    if (!this.stream.writable) return Promise.resolve(false);
    if (bytes) return this.#writeBytes(bytes);
    this.endLine();
    const text = json ?? JSON.stringify(value);
    if (text.length >= SHORT_LINE || this.stream.writableLength > 0) return this.#writeBytes(withLineFeed(text));
    this.stream.write(`${text}\n`);
    return true;
  }

  /** Finishes half a line from a server that died, which would otherwise spoil the next message. */
  endLine(): void {
    if (this.#isMidLine) this.write({ value: undefined, bytes: Buffer.of(LINE_FEED) });
  }

  /** Drops the queue. */
  destroy(): void {
    for (const settle of this.#waiting) settle(false);
    this.#waiting.clear();
    this.stream.destroy();
  }

  #writeBytes(bytes: Buffer): Written {
    this.#isMidLine = bytes.at(-1) !== LINE_FEED;
    let settle: ((isWritten: boolean) => void) | undefined;
    const hasRoom = this.stream.write(bytes, (error) => {
      if (settle && this.#waiting.delete(settle)) settle(!error && !this.stream.destroyed);
    });
    if (hasRoom) return true;
    return new Promise((resolve) => {
      settle = resolve;
      this.#waiting.add(resolve);
    });
  }
}
