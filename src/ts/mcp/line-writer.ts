import type { Writable } from 'node:stream';
import { ContainedError } from '../core/errors.js';

/** Each waiting message costs a few objects however short it is, so bytes alone are no bound. */
const MAX_QUEUED_MESSAGES = 50_000;
/** Such a line is far below the stream's high-water mark, so in an empty queue it needs no bookkeeping. */
const SHORT_LINE = 4096;
const LINE_FEED = 0x0a;

/** Throws if a queue is full. An empty one takes a message of any size. */
export function checkRoom(queuedBytes: number, queuedMessages: number, bytes: number, maxBytes: number): void {
  if (queuedBytes === 0 || (queuedBytes + bytes <= maxBytes && queuedMessages < MAX_QUEUED_MESSAGES)) return;
  throw new ContainedError(
    'ERR_CONTAINED_BUFFER_LIMIT',
    `The MCP server is not reading its stdin: ${queuedBytes} bytes are waiting, so this message was not sent. ` +
      `The limits are maxWriteBufferSize (${maxBytes} bytes) and ${MAX_QUEUED_MESSAGES} messages.`,
  );
}

/** Writes lines to a server's stdin, and bounds what waits for a server that does not read. */
export class LineWriter {
  readonly #waiting = new Set<(written: boolean) => void>();

  constructor(
    private readonly stdin: Writable,
    private readonly maxQueuedBytes: number,
  ) {}

  /** Says whether the line was taken, at once or when the server has made room. May throw as `checkRoom` does. */
  write(line: string, isBounded: boolean): true | Promise<boolean> {
    const queued = this.stdin.writableLength;
    if (queued === 0 && line.length < SHORT_LINE) {
      this.stdin.write(`${line}\n`);
      return true;
    }
    const bytes = Buffer.allocUnsafe(Buffer.byteLength(line) + 1);
    bytes[bytes.write(line)] = LINE_FEED;
    if (isBounded) checkRoom(queued, this.#waiting.size, bytes.length, this.maxQueuedBytes);
    let settle: ((written: boolean) => void) | undefined;
    const hasRoom = this.stdin.write(bytes, (error) => {
      if (settle && this.#waiting.delete(settle)) settle(!error && !this.stdin.destroyed);
    });
    if (hasRoom) return true;
    return new Promise((resolve) => {
      settle = resolve;
      this.#waiting.add(resolve);
    });
  }

  /** Drops the queue. */
  destroy(): void {
    for (const settle of this.#waiting) settle(false);
    this.#waiting.clear();
    this.stdin.destroy();
  }
}
