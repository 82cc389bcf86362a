// The messages of a keeper, and of the wrapper and its relay: see src/native/protocol/message.h.
import type { EndedProcess, SpareReason } from '../core/reports.js';
import type { ProcessId, SparedId } from '../native.js';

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

/** Cuts a message's fields into records of `size` fields each. */
function toRecords(fields: readonly string[], size: number): string[][] {
  return Array.from({ length: fields.length / size }, (_, index) => fields.slice(index * size, (index + 1) * size));
}

export function toProcessIds(fields: readonly string[]): ProcessId[] {
  return toRecords(fields, 2).map(([pid, start = '']) => ({ pid: Number(pid), start }));
}

export function toEnded(fields: readonly string[]): EndedProcess[] {
  return toRecords(fields, 2).map(([pid, command = '']) => ({ pid: Number(pid), command }));
}

export function toSpared(fields: readonly string[]): SparedId[] {
  return toRecords(fields, 3).map(([pid, start = '', reason]) => ({
    pid: Number(pid),
    start,
    reason: reason as SpareReason,
  }));
}
