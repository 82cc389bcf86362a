import { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import type { Line } from '../sleep/line.js';

const LINE_FEED = 0x0a;

/** Writes lines to one stream. */
export class Outlet {
  #isMidLine = false;
  readonly #whenFlushed: (() => void)[] = [];

  constructor(readonly stream: Writable) {
    // Its reader has gone, which ends the session by other means.
    stream.on('error', () => {});
  }

  get isFull(): boolean {
    return this.stream.writable && this.stream.writableNeedDrain;
  }

  write({ value, wire }: Line<Buffer>): void {
    if (!wire) this.endLine();
    if (this.stream.writable) this.stream.write(wire ?? `${JSON.stringify(value)}\n`, this.#checkFlushed);
    if (wire) this.#isMidLine = wire.at(-1) !== LINE_FEED;
  }

  /** It writes nothing to find out, since on Windows a reader can take an empty write for the end. */
  flushed(): Promise<void> {
    return new Promise((resolve) => {
      this.#whenFlushed.push(resolve);
      this.#checkFlushed();
    });
  }

  /** Resolves once the reader has taken nothing for this long. Only a socket can tell that in the middle of a write. */
  stalled(ms: number): Promise<void> {
    return new Promise((resolve) => {
      if (this.stream instanceof Socket) this.stream.setTimeout(ms, resolve);
      else setTimeout(resolve, ms);
    });
  }

  readonly #checkFlushed = (): void => {
    if (this.stream.writable && this.stream.writableLength > 0) return;
    for (const resolve of this.#whenFlushed.splice(0)) resolve();
  };

  /** So that half a line from a server that died does not spoil the next message. */
  endLine(): void {
    if (this.#isMidLine) this.write({ value: undefined, wire: Buffer.of(LINE_FEED) });
  }
}
