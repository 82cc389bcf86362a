import { withoutInvisibleStart } from '../mcp/message.js';
import type { Json, Line } from '../sleep/line.js';

const LINE_FEED = 0x0a;
const MAX_PARSED_BYTES = 128 * 1024 * 1024;

function parse(bytes: Buffer): Json {
  const text = withoutInvisibleStart(bytes.toString());
  // A parse that fails costs a hundred times as much as this.
  if (!/^\s*[{[]/.test(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Cuts a stream into lines whose wires add up to it, byte for byte. */
export class Splitter {
  /** The line so far. */
  #pieces: Buffer[] = [];
  #length = 0;
  /** How much of it has already gone on. */
  #sent = 0;

  constructor(
    private readonly onLine: (line: Line<Buffer>) => void,
    /** If not, the start of a line goes on at once, since the command's protocol may have no lines at all. */
    private readonly waitsForLineEnd: () => boolean,
  ) {}

  get isEmpty(): boolean {
    return this.#length === 0;
  }

  push(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      const lineEnd = chunk.indexOf(LINE_FEED, start) + 1;
      const piece = chunk.subarray(start, lineEnd || chunk.length);
      start += piece.length;
      this.#pieces.push(piece);
      this.#length += piece.length;
      if (this.#length > MAX_PARSED_BYTES) this.#passOversized(lineEnd > 0);
      else if (lineEnd > 0) this.end();
      else if (!this.waitsForLineEnd() && this.#sent + piece.length === this.#length) this.#passPiece(piece);
    }
  }

  /** Takes what is left for a line. */
  end(): void {
    const bytes = this.#pieces.length === 1 ? (this.#pieces[0] as Buffer) : Buffer.concat(this.#pieces);
    const wire = bytes.subarray(this.#sent);
    this.#reset();
    if (wire.length > 0) this.onLine({ value: parse(bytes), wire });
  }

  /** For a new reader, who has not had the start of the line. */
  rewind(): void {
    if (this.#length <= MAX_PARSED_BYTES) this.#sent = 0;
  }

  #reset(): void {
    this.#pieces = [];
    this.#length = 0;
    this.#sent = 0;
  }

  #passPiece(wire: Buffer): void {
    this.#sent = this.#length;
    this.onLine({ value: undefined, wire });
  }

  #passOversized(endsLine: boolean): void {
    const wire = Buffer.concat(this.#pieces.splice(0)).subarray(this.#sent);
    this.#sent = 0;
    if (endsLine) this.#reset();
    this.onLine({ value: undefined, wire, isOversized: true });
  }
}
