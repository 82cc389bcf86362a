import type { Readable } from 'node:stream';

export type Output = string | Buffer;

/** Gathers one stream of `exec()`. A listener of the caller's may still choose its encoding. */
export class Gatherer {
  readonly #chunks: Output[] = [];
  #room: number;

  constructor(
    private readonly stream: Readable,
    maxBytes: number,
    private readonly onOverflow: () => void,
  ) {
    this.#room = maxBytes;
    stream.on('data', this.#take);
  }

  get output(): Output {
    return this.stream.readableEncoding ? this.#chunks.join('') : Buffer.concat(this.#chunks as Buffer[]);
  }

  /** What comes from now on is read and dropped. */
  stop(): void {
    this.stream.off('data', this.#take);
  }

  readonly #take = (chunk: Output): void => {
    const room = this.#room;
    this.#room -= Buffer.byteLength(chunk, this.stream.readableEncoding ?? undefined);
    // Node counts bytes, and then cuts text by characters.
    this.#chunks.push(this.#room < 0 ? chunk.slice(0, room) : chunk);
    if (this.#room < 0) this.onOverflow();
  };
}
