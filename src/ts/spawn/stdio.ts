// The `stdio` option, and what happens to the streams on the harness's side.
import { Duplex, type Readable } from 'node:stream';
import type { StdioSlot } from '../backend/tree.js';
import { coded, wrongValue } from '../core/node-errors.js';
import { setImmediate } from '../core/timers.js';

const MAX_SLOTS = 1024;

/** How much unread output is taken in after the root's exit, so that a slow reader cannot stall a filter. */
const DRAIN_BYTES = 16 * 1024 * 1024;

/** The parts of Node's streams that child_process itself uses. */
interface StreamInternals extends Readable {
  fd?: unknown;
  _handle?: { fd?: number; reading?: boolean; readStop?(): void } | null;
  _readableState?: { highWaterMark: number; reading: boolean };
}

export interface Stdio {
  slots: StdioSlot[];
  /** Sockets of the caller's whose descriptors the root will share. */
  lent: StreamInternals[];
}

function toSlot(entry: unknown, index: number, lent: StreamInternals[]): StdioSlot {
  if (entry == null) return index < 3 ? 'pipe' : 'ignore';
  if (entry === 'pipe' || entry === 'overlapped' || entry === 'ignore' || entry === 'ipc') return entry;
  if (entry === 'inherit') return index;
  if (typeof entry === 'number' && Number.isInteger(entry)) return entry < 0 ? 'pipe' : entry;
  const stream = entry as StreamInternals;
  if (typeof stream.fd === 'number' && stream.fd >= 0) return stream.fd;
  const fd = stream._handle?.fd;
  if (fd !== undefined && fd >= 0) {
    lent.push(stream);
    return fd;
  }
  const isData = typeof entry === 'string' || ArrayBuffer.isView(entry);
  const problem =
    "must be 'pipe', 'overlapped', 'ignore', 'inherit', 'ipc', a descriptor, or an open stream that has one";
  throw wrongValue(`stdio[${index}]`, problem, entry, isData ? 'ERR_INVALID_SYNC_FORK_INPUT' : undefined);
}

export function expandStdio(stdio: unknown): unknown[] {
  if (['pipe', 'overlapped', 'ignore', 'inherit'].includes(stdio as string)) return [stdio, stdio, stdio];
  if (Array.isArray(stdio) && stdio.length <= MAX_SLOTS) return stdio;
  const problem = `must be 'pipe', 'overlapped', 'ignore', 'inherit', or an array of at most ${MAX_SLOTS} entries`;
  throw wrongValue('stdio', problem, stdio);
}

export function checkStdio(option: unknown): Stdio {
  const entries = expandStdio(option || 'pipe');
  if (entries.indexOf('ipc') !== entries.lastIndexOf('ipc')) {
    throw coded(new Error("stdio can have only one 'ipc' entry"), 'ERR_IPC_ONE_PIPE');
  }
  const lent: StreamInternals[] = [];
  const length = Math.max(entries.length, 3);
  return { slots: Array.from({ length }, (_, index) => toSlot(entries[index], index, lent)), lent };
}

/** Node flags a lent stream with a private symbol of this name, and does not drain it when its own process exits. */
const LENT = Symbol('kIsUsedAsStdio');

const isLentFlag = (key: string | symbol): boolean => typeof key === 'symbol' && key.description === LENT.description;

function isLent(stream: Readable): boolean {
  return Reflect.get(stream, LENT) === true || Object.getOwnPropertySymbols(stream).some(isLentFlag);
}

/** Stops us from reading what is meant for the root, until the caller asks to, as child_process does. */
export function lend(stream: StreamInternals): void {
  const { _handle: handle, _readableState: state } = stream;
  stream.pause();
  if (!handle || !state) return;
  handle.readStop?.();
  handle.reading = state.reading = false;
  if (isLent(stream)) return;
  // The stream may be a plain child's. We cannot name Node's symbol, but a prototype can answer to it.
  const get = (target: object, key: string | symbol, self: unknown): unknown =>
    isLentFlag(key) || Reflect.get(target, key, self);
  Object.setPrototypeOf(stream, new Proxy(Object.create(Object.getPrototypeOf(stream)), { get }));
}

/** After the root's exit: lets unread output flow, as Node does, and makes room for what filters still hold. */
export function flush(stream: StreamInternals): void {
  if (!stream.readable || isLent(stream)) return;
  const state = stream._readableState;
  if (state) state.highWaterMark = Math.max(state.highWaterMark, DRAIN_BYTES);
  stream.resume();
}

/** For a root that never started: streams that end at once. */
export function endedStreams(slots: readonly StdioSlot[]): (Duplex | null)[] {
  return slots.map((slot) => {
    if (slot !== 'pipe' && slot !== 'overlapped') return null;
    const stream = new Duplex({ allowHalfOpen: false, read: (): void => {}, write: (_, __, done): void => done() });
    setImmediate(() => stream.push(null));
    return stream;
  });
}
