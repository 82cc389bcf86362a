import { CANCELLED, isRequest, type Json, type Message, type RequestId } from './message.js';
import type { SessionState } from './session-state.js';

/**
 * Follows what servers ask of the client. Each server counts its ids from the start again, so one that the client may
 * still answer for an earlier server is replaced.
 */
export class ServerRequests {
  /** By the id that the client knows. */
  readonly #open = new Map<RequestId, { id: RequestId; isPing: boolean }>();

  constructor(
    private readonly state: SessionState,
    private readonly newId: () => RequestId,
  ) {}

  get isWaiting(): boolean {
    return [...this.#open.values()].some(({ isPing }) => !isPing);
  }

  /** Takes what the server says, and returns what the client is to get. */
  toClient(message: Json): Json {
    if (isRequest(message)) {
      const id = this.state.staleIds.includes(message.id) ? this.newId() : message.id;
      this.#open.set(id, { id: message.id, isPing: message.method === 'ping' });
      return id === message.id ? message : { ...message, id };
    }
    if (message?.method !== CANCELLED) return message;
    for (const [requestId, { id }] of this.#open) {
      if (id !== message.params?.requestId) continue;
      this.#open.delete(requestId);
      if (requestId !== id) return { ...message, params: { ...message.params, requestId } };
    }
    return message;
  }

  isPing(id: RequestId): boolean {
    return this.#open.get(id)?.isPing === true;
  }

  /** Takes the client's reply, and returns what the server is to get: nothing, if it was for one that has gone. */
  toServer(reply: Message & { id: RequestId }): Message | undefined {
    const stale = this.state.staleIds.indexOf(reply.id);
    if (stale !== -1) return void this.state.staleIds.splice(stale, 1);
    const id = this.#open.get(reply.id)?.id ?? reply.id;
    this.#open.delete(reply.id);
    return id === reply.id ? reply : { ...reply, id };
  }

  /** For a server that has gone. Returns the requests that the client should stop working on. */
  abandon(): RequestId[] {
    const open = [...this.#open];
    this.#open.clear();
    for (const [id] of open) this.state.staleIds.push(id);
    return open.filter(([, { isPing }]) => !isPing).map(([id]) => id);
  }
}
