import { clearTimeout, setImmediate, setTimeout } from '../core/timers.js';

/** A server's exit and the end of its pipes come in either order. This is how long one waits for the other. */
const SETTLE_MS = 250;

/** Whether `event` came in time. What the OS already holds is read first, however late the timer ran. */
export function settles(event: Promise<unknown>, timeoutMs = 0): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => setImmediate(resolve, false), Math.max(timeoutMs, SETTLE_MS));
    void event.then(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}
