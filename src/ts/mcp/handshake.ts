import type { JSONRPCMessage, RequestId } from './message.js';

const OPENING_METHODS = ['initialize', 'server/discover'];

/** The deadline from a session's opening request to its first successful result. Retries do not extend it. */
export class Handshake {
  #state: 'unopened' | 'pending' | 'done' = 'unopened';
  #timer: NodeJS.Timeout | undefined;
  readonly #requests = new Set<RequestId>();

  constructor(
    private readonly timeoutMs: number,
    private readonly onTimeout: () => void,
  ) {}

  get pending(): boolean {
    return this.#state === 'pending';
  }

  sent(message: JSONRPCMessage): void {
    if (this.#state === 'done' || !('method' in message && 'id' in message)) return;
    if (this.#state === 'unopened' && OPENING_METHODS.includes(message.method)) {
      this.#state = 'pending';
      if (this.timeoutMs > 0) this.#timer = setTimeout(this.onTimeout, this.timeoutMs).unref();
    }
    // Any request that succeeds shows a session in use, except a ping, which needs no session.
    if (this.pending && message.method !== 'ping') this.#requests.add(message.id);
  }

  received(message: JSONRPCMessage): void {
    if (!this.pending || 'method' in message || message.id === undefined) return;
    if (this.#requests.delete(message.id) && 'result' in message) this.stop();
  }

  stop(): void {
    this.#state = 'done';
    this.#requests.clear();
    clearTimeout(this.#timer);
  }
}
