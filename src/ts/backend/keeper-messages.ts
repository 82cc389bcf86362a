import type { ProcessId } from '../native.js';

const HEADER_BYTES = 4;

export class MessageReader {
  #rest: Buffer = Buffer.alloc(0);

  constructor(private readonly encoding: BufferEncoding = 'utf8') {}

  /** The messages that this chunk completes. */
  read(chunk: Buffer): string[][] {
    let bytes = this.#rest.length === 0 ? chunk : Buffer.concat([this.#rest, chunk]);
    const messages: string[][] = [];
    while (bytes.length >= HEADER_BYTES) {
      const end = HEADER_BYTES + bytes.readUInt32LE();
      if (bytes.length < end) break;
      messages.push(bytes.toString(this.encoding, HEADER_BYTES, end - 1).split('\0'));
      bytes = bytes.subarray(end);
    }
    this.#rest = bytes;
    return messages;
  }
}

export function encodeMessage(fields: readonly string[]): Buffer {
  const bytes = Buffer.from(`${'\0'.repeat(HEADER_BYTES)}${fields.join('\0')}\0`);
  bytes.writeUInt32LE(bytes.length - HEADER_BYTES);
  return bytes;
}

export function toProcessIds(fields: readonly string[]): ProcessId[] {
  return fields.flatMap((pid, index) => (index % 2 === 0 ? { pid: Number(pid), start: fields[index + 1] ?? '' } : []));
}
