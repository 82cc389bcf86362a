import { LINE_FEED } from './message.js';

const NOTHING = Buffer.alloc(0);

/** Cuts a byte stream into lines, in time that is linear in its length. Each line keeps its line feed. */
export class LineReader {
  // One buffer that grows, since a list of chunks would cost an object for each byte of a slow drip.
  #buffer = NOTHING;
  #length = 0;
  #isTooLong = false;

  constructor(
    private readonly maxLineBytes: number,
    private readonly onLine: (line: Buffer) => void,
    /** Gets a line that passes the limit, piece by piece. The first piece is longer than the limit. */
    private readonly onTooLong: (piece: Buffer, endsLine: boolean) => void,
  ) {}

  /** The bytes of the unfinished line that have not been handed on. */
  get partial(): Buffer {
    return this.#buffer.subarray(0, this.#length);
  }

  get isBetweenLines(): boolean {
    return this.#length === 0 && !this.#isTooLong;
  }

  push(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      const lineFeed = chunk.indexOf(LINE_FEED, start);
      const endsLine = lineFeed !== -1;
      const piece = chunk.subarray(start, endsLine ? lineFeed + 1 : chunk.length);
      start += piece.length;
      if (this.#isTooLong || this.#length + piece.length - Number(endsLine) > this.maxLineBytes) {
        const bytes = this.#length === 0 ? piece : Buffer.concat([this.takePartial(), piece]);
        this.#isTooLong = !endsLine;
        this.onTooLong(bytes, endsLine);
      } else if (endsLine && this.#length === 0) {
        this.onLine(piece);
      } else {
        this.#append(piece);
        if (endsLine) this.onLine(this.takePartial());
      }
    }
  }

  takePartial(): Buffer {
    const { partial } = this;
    this.#buffer = NOTHING;
    this.#length = 0;
    return partial;
  }

  #append(bytes: Buffer): void {
    const length = this.#length + bytes.length;
    if (length > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(Math.min(length * 4, this.maxLineBytes + 1));
      this.#buffer.copy(larger, 0, 0, this.#length);
      this.#buffer = larger;
    }
    this.#buffer.set(bytes, this.#length);
    this.#length = length;
  }
}
