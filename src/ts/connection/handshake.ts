import { isReply, isRequest, type Json, type RequestId } from './message.js';

export const HANDSHAKE_TIMEOUT_MS = 300_000;
const OPENING_METHODS = ['initialize', 'server/discover'];
const UNSUPPORTED_PROTOCOL_VERSION = -32022;

/** The deadline from a session's opening request to its first successful result. Retries do not extend it. */
export class Handshake {
  #state: 'unopened' | 'pending' | 'done' = 'unopened';
  #timer: NodeJS.Timeout | undefined;
  readonly #requests = new Map<RequestId, string>();

  constructor(
    private readonly timeoutMs: number,
    private readonly onTimeout: () => void,
  ) {}

  get isPending(): boolean {
    return this.#state === 'pending';
  }

  sent(message: Json): void {
    if (this.#state === 'done' || !isRequest(message)) return;
    if (this.#state === 'unopened' && OPENING_METHODS.includes(message.method)) {
      this.#state = 'pending';
      if (this.timeoutMs > 0) this.#timer = setTimeout(this.onTimeout, this.timeoutMs).unref();
    }
    // Any request that succeeds shows a session in use, except a ping, which needs no session.
    if (this.isPending && message.method !== 'ping') this.#requests.set(message.id, message.method);
  }

  received(message: Json): void {
    if (!this.isPending) return;
    // A subscription has no result until it ends.
    if (message?.method === 'notifications/subscriptions/acknowledged') this.stop();
    const method = isReply(message) && this.#requests.get(message.id);
    if (!method) return;
    this.#requests.delete(message.id);
    if (message.result !== undefined) this.stop();
    // That error lists the versions that the server has, and a client needs no more than that to go on.
    else if (method === 'server/discover' && message.error?.code === UNSUPPORTED_PROTOCOL_VERSION)
      this.stop('unopened');
  }

  stop(state: 'unopened' | 'done' = 'done'): void {
    this.#state = state;
    this.#requests.clear();
    clearTimeout(this.#timer);
  }
}
