// The `timeout` and `signal` options.
import { addAbortListener, type EventEmitter } from 'node:events';
import { abortError } from '../core/node-errors.js';
import { clearTimeout, nextTick, setTimeout } from '../core/timers.js';
import type { SpawnCall } from './options.js';

/** Most trees are empty well within this time after their root's exit. */
const LINGER_MS = 100;

/** `end` says whether an abort is to be reported as an error. Call the result once the tree is empty. */
export function watchCancellation(child: EventEmitter, call: SpawnCall, end: () => boolean): () => void {
  const { timeout, signal } = call;
  const cancel = (): boolean => {
    try {
      return end();
    } catch (error) {
      child.emit('error', error);
      return false;
    }
  };
  const deadline = timeout > 0 ? setTimeout(cancel, timeout) : undefined;
  let listening: Disposable | undefined;
  let lingering: NodeJS.Timeout | undefined;
  const listen = (): void => {
    const onAbort = (): unknown => cancel() && child.emit('error', abortError(signal?.reason));
    if (signal?.aborted) nextTick(onAbort);
    else if (signal) listening = addAbortListener(signal, onAbort);
  };
  listen();
  if (deadline || signal) {
    child.once('exit', () => {
      deadline?.unref();
      if (!signal || signal.aborted) return;
      // Node's listener goes with the root. Ours comes back for a tree that outlasts it.
      listening?.[Symbol.dispose]();
      lingering = setTimeout(listen, LINGER_MS).unref();
    });
  }
  const stop = (): void => {
    clearTimeout(deadline);
    clearTimeout(lingering);
    listening?.[Symbol.dispose]();
  };
  // The command is over once its output is. As in Node, neither then reaches the jobs that it has left.
  if (call.isStandIn && (deadline || signal)) child.once('close', stop);
  return stop;
}
