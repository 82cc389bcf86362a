import { isAscii } from 'node:buffer';

const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const NOTHING = Buffer.alloc(0);

/** Cuts a byte stream into lines, in time that is linear in its length. */
export class LineReader {
  // One buffer that grows, since a list of chunks would cost an object for each byte of a slow drip.
  #partial = NOTHING;
  #length = 0;
  #skipping = false;

  constructor(
    private readonly maxLineBytes: number,
    private readonly onLine: (line: string) => void,
    /** Gets a line that passes the limit, piece by piece. The first is longer than the limit. */
    private readonly onTooLong?: (bytes: Buffer, endsLine: boolean) => void,
  ) {}

  /** What has come since the last line's end. */
  get rest(): string {
    return this.#partial.toString('utf8', 0, this.#length);
  }

  push(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      const lineFeed = chunk.indexOf(LINE_FEED, start);
      const end = lineFeed === -1 ? chunk.length : lineFeed;
      if (this.#skipping || this.#length + end - start > this.maxLineBytes) {
        const bytes = Buffer.concat([this.#partial.subarray(0, this.#length), chunk.subarray(start, end)]);
        this.#skipping = lineFeed === -1;
        this.#forget();
        this.onTooLong?.(bytes, !this.#skipping);
      } else if (lineFeed !== -1 && this.#length === 0) {
        this.#deliver(chunk, start, end);
      } else {
        this.#append(chunk.subarray(start, end));
        if (lineFeed !== -1) this.#deliverPartial();
      }
      start = end + 1;
    }
  }

  #append(bytes: Buffer): void {
    const length = this.#length + bytes.length;
    if (length > this.#partial.length) {
      const larger = Buffer.allocUnsafe(Math.min(length * 4, this.maxLineBytes));
      this.#partial.copy(larger, 0, 0, this.#length);
      this.#partial = larger;
    }
    this.#partial.set(bytes, this.#length);
    this.#length = length;
  }

  #forget(): void {
    this.#partial = NOTHING;
    this.#length = 0;
  }

  #deliverPartial(): void {
    const line = this.#partial.subarray(0, this.#length);
    this.#forget();
    // Long lines are mostly base64, which as latin1 is a plain copy.
    this.#deliver(line, 0, line.length, isAscii(line) ? 'latin1' : 'utf8');
  }

  #deliver(bytes: Buffer, start: number, end: number, encoding: BufferEncoding = 'utf8'): void {
    this.onLine(bytes.toString(encoding, start, end > start && bytes[end - 1] === CARRIAGE_RETURN ? end - 1 : end));
  }
}
