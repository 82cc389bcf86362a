// The IPC channel is Node's own code, which only ChildProcess.prototype.spawn sets up. That leaves the start itself to
// the child's `_handle`, so one of ours takes its place.
import type { ChildProcess, SerializationType } from 'node:child_process';
import type { Channel } from '../backend/tree.js';
import { ContainedError } from '../core/errors.js';
import { systemError } from '../core/node-errors.js';
import { setImmediate } from '../core/timers.js';

interface Pipe extends Channel {
  /** With no argument, the other end has closed. */
  onread(): void;
}

type Slots = { handle: Pipe }[];

export function checkRuntimeHasChannels(): void {
  const { bun, deno } = process.versions;
  if (!bun && !deno) return;
  throw new ContainedError(
    'ERR_CONTAINED_UNSUPPORTED_OPTION',
    `On ${bun ? 'Bun' : 'Deno'} a contained process has no IPC channel. Give the result of containCommand() to ` +
      'child_process.spawn() instead.',
  );
}

/** libuv would duplicate the socket for the process that opened the pipe, and that is the harness. */
function refuseHandles(child: ChildProcess): void {
  const send = child.send;
  child.send = (...args: unknown[]): boolean => {
    if (!args[1] || typeof args[1] === 'function') return Reflect.apply(send, child, args);
    throw new ContainedError(
      'ERR_CONTAINED_UNSUPPORTED_OPTION',
      'On Windows a contained process can send handles, but cannot be sent one. Have it open the socket itself.',
    );
  };
}

/** Gives `child` its `send()` and all that goes with it, and emits 'spawn'. `start` says whether the root has started. */
export function startWithChannel(
  child: ChildProcess,
  serialization: SerializationType,
  start: (channel: Channel) => boolean,
): void {
  const spawn = (...call: [{ stdio?: Slots }, ...unknown[]]): number => {
    // Node passes the options in one object, or lately one by one.
    const { handle: pipe } = (call[0].stdio ?? (call[4] as Slots)).at(-1) as Slots[number];
    try {
      if (start(pipe)) return 0;
    } catch (error) {
      pipe.close();
      throw error;
    }
    setImmediate(() => pipe.onread());
    return systemError('ENOENT', 'spawn').errno;
  };
  Object.defineProperty(child, '_handle', { value: { spawn, onexit: (): void => {} } });
  const { spawnfile: file, spawnargs: args } = child;
  const options = { file, args, serialization, stdio: ['ignore', 'ignore', 'ignore', 'ipc'] };
  Reflect.apply(Reflect.get(child, 'spawn'), child, [options]);
  if (process.platform === 'win32') refuseHandles(child);
}
