import { MAX_DURATION_MS } from '../core/checks.js';

/** A `Host`'s timer. It is set for every message, so setting it again is cheap. */
export class Timer {
  #timeout: NodeJS.Timeout | undefined;
  #ms = 0;

  constructor(private readonly onTime: () => void) {}

  set(ms: number): void {
    if (this.#timeout && ms === this.#ms) {
      this.#timeout.refresh();
      return;
    }
    this.clear();
    this.#ms = ms;
    this.#timeout = setTimeout(this.onTime, Math.min(ms, MAX_DURATION_MS)).unref();
  }

  clear(): void {
    clearTimeout(this.#timeout);
    this.#timeout = undefined;
  }
}
