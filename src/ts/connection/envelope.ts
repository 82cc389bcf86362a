import type { RequestId } from './message.js';

const [QUOTE, BACKSLASH, OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = Buffer.from('"\\{}[]');
const MAX_KEPT_BYTES = 4096;

/** Finds the `id` and `method` of a message that is too long to hold, by keeping only its outermost level. */
export class Envelope {
  readonly #kept: number[] = [];
  #depth = 0;
  #isInString = false;
  #isEscaped = false;

  push(bytes: Buffer): void {
    for (let index = 0; index < bytes.length; index++) {
      const byte = bytes[index] as number;
      const before = this.#depth;
      if (this.#isEscaped) this.#isEscaped = false;
      else if (byte === QUOTE) this.#isInString = !this.#isInString;
      else if (this.#isInString) this.#isEscaped = byte === BACKSLASH;
      else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) this.#depth++;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) this.#depth--;
      if (Math.min(before, this.#depth) <= 1 && this.#kept.length < MAX_KEPT_BYTES) this.#kept.push(byte);
    }
  }

  /** Nothing unless it was a request or a reply. */
  read(): { id: RequestId; isRequest: boolean } | undefined {
    try {
      const { jsonrpc, id, method } = JSON.parse(Buffer.from(this.#kept).toString());
      const hasId = jsonrpc === '2.0' && (typeof id === 'string' || typeof id === 'number');
      return hasId ? { id, isRequest: method !== undefined } : undefined;
    } catch {
      return undefined;
    }
  }
}
