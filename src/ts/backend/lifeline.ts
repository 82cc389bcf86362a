// The harness's ends of a new keeper's sockets.
import { Socket } from 'node:net';
import { nextTick } from '../core/timers.js';
import { posix, type StartedKeeper } from './keeper-addon.js';
import { MessageReader } from './keeper-messages.js';
import type { LaunchRequest } from './tree.js';

/** Takes over a new keeper's sockets, or ends its tree. Gives the lifeline, and then the stream of each slot. */
export function adoptSockets(
  { pid, sockets: fds }: StartedKeeper,
  { stdio, channel }: LaunchRequest,
): (Socket | null)[] {
  const sockets: (Socket | null)[] = [];
  const take = (readable: boolean): Socket => new Socket({ fd: fds.shift() as number, readable, writable: true });
  try {
    sockets.push(take(true));
    for (const [index, slot] of stdio.entries()) {
      if (slot === 'ipc') channel?.open(fds.shift() as number);
      sockets.push(slot === 'pipe' || slot === 'overlapped' ? take(index > 0) : null);
    }
  } catch (error) {
    posix().tellKeeper(pid, ['abandon']);
    for (const socket of sockets) socket?.destroy();
    channel?.close();
    posix().abandonKeeper(pid);
    throw error;
  }
  posix().confirmKeeper(pid);
  return sockets;
}

/** `onGone` means that the keeper has ended, and is to be reaped, or its tree swept. */
export function readLifeline(lifeline: Socket, onMessage: (fields: string[]) => void, onGone: () => void): void {
  const reader = new MessageReader();
  lifeline.on('data', (chunk: Buffer) => {
    // One tick each, so that a listener of the caller's that throws cannot lose the messages behind it.
    for (const fields of reader.read(chunk)) nextTick(onMessage, fields);
  });
  lifeline.on('end', () => lifeline.destroy());
  // ECONNRESET only says that the keeper left without reading our last message.
  lifeline.on('error', () => {});
  lifeline.on('close', () => nextTick(onGone));
}
