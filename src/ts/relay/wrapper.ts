// What the wrapper hands the relay, and their two streams: see src/native/wrapper/relaying.h.
import { writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { encodeMessage, MessageReader } from '../backend/keeper-messages.js';
import { isRunning } from '../core/signals.js';

const ORDERS_FD = 3;
const REPORTS_FD = 4;
const VERSION = '1';

export interface RelayTask {
  flags: string[];
  /** These two are bytes, since they need not be UTF-8. */
  command: Buffer[];
  env: Buffer[];
  /** The wrapper's soft limit, on POSIX. */
  maxOpenFiles: number | undefined;
  /** What the last relay ended with. Empty for the first. */
  saved: string;
}

export interface WrapperListener {
  signal(signal: number): void;
  close(): void;
  /** The wrapper has been killed. Comes after `close()`. */
  killed(): void;
}

export function report(...fields: string[]): void {
  try {
    writeFileSync(REPORTS_FD, encodeMessage(fields));
  } catch {
    // The wrapper has been killed, which the end of its orders shows too.
  }
}

/** Calls `serve` once the whole task has come. */
export function takeOrders(serve: (task: RelayTask) => WrapperListener): void {
  const lists: Record<string, Buffer[]> = {};
  const reader = new MessageReader('latin1');
  let listener: WrapperListener | undefined;
  const obey = ([name = '', ...fields]: string[]): void => {
    lists[name] = fields.map((field) => Buffer.from(field, 'latin1'));
    if (name === 'signal') listener?.signal(Number(fields[0]));
    if (name === 'close') listener?.close();
    if (name !== 'serve') return;
    if (fields[0] !== VERSION) throw new Error('This relay is of another version than the wrapper that started it.');
    const { flags = [], command = [], env = [], 'open-files': limit } = lists;
    const saved = String(lists[name][1]);
    listener = serve({ flags: flags.map(String), command, env, maxOpenFiles: limit && Number(limit[0]), saved });
  };
  const onEnd = (): void => {
    listener?.close();
    if (!listener) return;
    if (process.platform === 'win32') {
      // A harness that runs on Node takes its wrapper along when it dies, and that must not cost the server its grace.
      if (lists.harness && isRunning(Number(lists.harness[0]))) listener.killed();
      return;
    }
    // A wrapper that lives keeps its end of our reports open until we have gone.
    new Socket({ fd: REPORTS_FD, allowHalfOpen: true })
      .on('end', listener.killed)
      .on('error', listener.killed)
      .resume();
  };
  new Socket({ fd: ORDERS_FD, readable: true, writable: false })
    .on('data', (chunk: Buffer) => reader.read(chunk).forEach(obey))
    .on('end', onEnd)
    .on('error', onEnd);
}
