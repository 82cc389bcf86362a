import { setTimeout } from '../core/timers.js';
import { Envelope } from './envelope.js';
import { failedReply, framedWithHeaders, lineTooLong } from './errors.js';
import { LineReader } from './line-reader.js';
import {
  type Decoder,
  type DecoderListener,
  type JSONRPCMessage,
  mayBeMessage,
  ownLine,
  parseMessage,
  startOfJson,
  textOf,
} from './message.js';
import { settles } from './settle.js';

/** A report costs far more than a line does, so a server that floods stdout would otherwise block the event loop. */
const MAX_BAD_LINES_PER_SECOND = 1000;
/** A line that goes on for this long past the limit is a flood. */
const MAX_SKIPPED_BYTES = 1024 * 1024 * 1024;
const LENGTH_HEADER = /^content-length: *\d+$/i;
const REST_OF_HEADERS = /^(content-type:|$)/i;

/** The transport's decoder. It passes on valid messages only, and reports all else that a server writes to stdout. */
export class MessageDecoder implements Decoder {
  readonly #reader: LineReader;
  /** In the current second. */
  #badLines = 0;
  #hasEnded = false;
  #framing: 'unknown' | 'headers' | 'lines' = 'unknown';
  #onFirstMessage: (() => void) | undefined;
  #oversized: { envelope: Envelope; bytes: number } | undefined;

  constructor(
    private readonly command: string,
    private readonly maxLineBytes: number,
    private readonly listener: DecoderListener,
  ) {
    this.#reader = new LineReader(
      maxLineBytes,
      (line) => this.#receive(textOf(line)),
      (bytes, endsLine) => this.#skip(bytes, endsLine),
    );
  }

  push(chunk: Buffer): void {
    this.#reader.push(chunk);
    // A log can have such a header too. Only a whole message that no line end follows is proof.
    if (this.#framing !== 'headers' || this.#onFirstMessage || !mayBeMessage(textOf(this.#reader.partial))) return;
    const first = new Promise<void>((resolve) => {
      this.#onFirstMessage = resolve;
    });
    void settles(first).then((hasCome) => hasCome || this.#hasEnded || this.#fail(framedWithHeaders(this.command)));
  }

  end(): void {
    this.#hasEnded = true;
  }

  #fail(error: Error): void {
    this.end();
    this.listener.fatal(error);
  }

  #receive(line: string): void {
    const isFlooded = this.#badLines >= MAX_BAD_LINES_PER_SECOND;
    if ((isFlooded && !mayBeMessage(line)) || this.#hasEnded) return;
    const isHeader = this.#framing !== 'lines' && LENGTH_HEADER.test(line);
    if (isHeader) this.#framing = 'headers';
    else if (this.#framing === 'headers' && REST_OF_HEADERS.test(line)) return;
    let message: JSONRPCMessage;
    try {
      message = parseMessage(line);
    } catch (error) {
      this.#countBadLine();
      if (!isFlooded) this.listener.error(isHeader ? framedWithHeaders(this.command) : (error as Error));
      return;
    }
    this.#framing = 'lines';
    this.#onFirstMessage?.();
    this.listener.line({ value: message });
  }

  #countBadLine(): void {
    if (this.#badLines++ > 0) return;
    setTimeout(() => {
      this.#badLines = 0;
    }, 1000).unref();
  }

  #skip(bytes: Buffer, endsLine: boolean): void {
    if (this.#hasEnded) return;
    const start = this.#oversized ? 0 : startOfJson(bytes.toString('utf8', 0, 4096));
    this.#oversized ??= { envelope: new Envelope(), bytes: 0 };
    const { envelope } = this.#oversized;
    const isFirst = this.#oversized.bytes === 0;
    this.#oversized.bytes += bytes.length;
    if (start === -1 || this.#oversized.bytes > this.maxLineBytes + MAX_SKIPPED_BYTES) {
      this.#fail(lineTooLong(this.command, this.maxLineBytes, 'the server is being closed'));
      return;
    }
    envelope.push(isFirst ? bytes.subarray(bytes.indexOf('{')) : bytes);
    if (!endsLine) return;
    this.#oversized = undefined;
    const error = lineTooLong(this.command, this.maxLineBytes, 'it was dropped');
    const call = envelope.read();
    if (call) this.listener[call.isRequest ? 'answer' : 'line'](ownLine(failedReply(call.id, error)));
    this.listener.error(error);
  }
}
