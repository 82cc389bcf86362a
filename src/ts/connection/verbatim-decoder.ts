import { LineReader } from './line-reader.js';
import { type Decoder, type Json, type Line, textOf, withoutInvisibleStart } from './message.js';

const MAX_PARSED_BYTES = 128 * 1024 * 1024;

function parse(bytes: Buffer): Json {
  const text = withoutInvisibleStart(textOf(bytes));
  // A parse that fails costs a hundred times as much as this test.
  if (!/^\s*[{[]/.test(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The relay's decoder. It refuses nothing, and the bytes of its lines add up to the stream. */
export class VerbatimDecoder implements Decoder {
  readonly #reader = new LineReader(
    MAX_PARSED_BYTES,
    (bytes) => this.#finish(bytes, { value: parse(bytes) }),
    (bytes) => this.#finish(bytes, { value: undefined, isOversized: true }),
  );
  /** How many bytes of the unfinished line have been passed on. */
  #passed = 0;

  constructor(
    private readonly onLine: (line: Line) => void,
    /** If not, bytes are passed on as they come, since the command's protocol may have no lines at all. */
    private readonly waitsForLineEnd: () => boolean,
  ) {}

  get isBetweenLines(): boolean {
    return this.#reader.isBetweenLines;
  }

  push(chunk: Buffer): void {
    this.#reader.push(chunk);
    if (this.waitsForLineEnd()) return;
    const bytes = this.#reader.partial.subarray(this.#passed);
    this.#passed += bytes.length;
    if (bytes.length > 0) this.onLine({ value: undefined, bytes });
  }

  end(): void {
    const bytes = this.#reader.takePartial();
    this.#finish(bytes, { value: parse(bytes) });
  }

  /** For a new reader, who has not had the start of the unfinished line. */
  rewind(): void {
    this.#passed = 0;
  }

  #finish(whole: Buffer, line: Line): void {
    line.bytes = this.#passed === 0 ? whole : whole.subarray(this.#passed);
    this.#passed = 0;
    if (line.bytes.length > 0) this.onLine(line);
  }
}
