// What the wrapper hands the relay, and their two streams: see src/native/wrapper/relaying.h.
import { readSync, writeFileSync } from 'node:fs';
import { encodeMessage, MessageReader } from '../backend/keeper-messages.js';

const ORDERS_FD = 3;
const REPORTS_FD = 4;
const VERSION = '1';
const CHUNK_BYTES = 64 * 1024;

export interface Call {
  flags: string[];
  command: string[];
  env: string[];
  /** What the last relay ended with. Empty for the first. */
  state: string;
}

export interface Orders {
  signal(signal: number): void;
  close(): void;
  /** The wrapper has been killed. Comes after `close()`. */
  killed(): void;
}

export function report(...fields: string[]): void {
  try {
    writeFileSync(REPORTS_FD, encodeMessage(fields));
  } catch {
    // The wrapper has been killed, which our orders show too.
  }
}

function readChunk(fd: number): Buffer {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  return buffer.subarray(0, readSync(fd, buffer));
}

/** For a wake, which on POSIX means that stdin has bytes. On Windows only a stream can read every kind of pipe. */
export function readWakingBytes(): Buffer | undefined {
  return process.platform === 'win32' ? undefined : readChunk(0);
}

/** Calls `serve` before it opens a stream, since the first ones take milliseconds. */
export function takeOrders(serve: (call: Call) => Orders): void {
  const lists: Record<string, string[]> = {};
  const reader = new MessageReader();
  let orders: Orders | undefined;
  const obey = ([name = '', ...fields]: string[]): void => {
    lists[name] = fields;
    if (name === 'signal') orders?.signal(Number(fields[0]));
    if (name !== 'serve') return;
    if (fields[0] !== VERSION) throw new Error('This relay is of another version than the wrapper that started it.');
    const { flags = [], command = [], env = [] } = lists;
    orders = serve({ flags, command, env, state: fields[1] ?? '' });
  };
  while (!orders) {
    const chunk = readChunk(ORDERS_FD);
    if (chunk.length === 0) return;
    reader.read(chunk).forEach(obey);
  }
  const { Socket } = process.getBuiltinModule('node:net');
  const onEnd = (): void => {
    orders?.close();
    if (process.platform === 'win32') return;
    // A wrapper that lives keeps its end of our reports open until we have gone.
    new Socket({ fd: REPORTS_FD, allowHalfOpen: true })
      .on('end', () => orders?.killed())
      .on('error', () => orders?.killed())
      .resume();
  };
  new Socket({ fd: ORDERS_FD, readable: true, writable: false })
    .on('data', (chunk: Buffer) => reader.read(chunk).forEach(obey))
    .on('end', onEnd)
    .on('error', onEnd);
}
