import { CANCELLED, type Id, isRequest, type Json, type Message } from './line.js';
import type { Memory } from './memory.js';

/**
 * Follows what servers ask of the client. Each server counts its ids from the start again, so one that the client may
 * still answer for an earlier server is replaced.
 */
export class ServerRequests {
  /** By the id that the client knows. */
  readonly #open = new Map<Id, { id: Id; isPing: boolean }>();

  constructor(
    private readonly memory: Memory,
    private readonly newId: () => Id,
  ) {}

  get isWaiting(): boolean {
    return [...this.#open.values()].some(({ isPing }) => !isPing);
  }

  /** Takes what the server says, and returns what the client is to get. */
  toClient(message: Json): Json {
    if (isRequest(message)) {
      const id = this.memory.staleIds.includes(message.id) ? this.newId() : message.id;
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

  isPing(id: Id): boolean {
    return this.#open.get(id)?.isPing === true;
  }

  /** Takes the client's reply, and returns what the server is to get: nothing, if it was for one that has gone. */
  toServer(reply: Message & { id: Id }): Message | undefined {
    const stale = this.memory.staleIds.indexOf(reply.id);
    if (stale !== -1) return void this.memory.staleIds.splice(stale, 1);
    const id = this.#open.get(reply.id)?.id ?? reply.id;
    this.#open.delete(reply.id);
    return id === reply.id ? reply : { ...reply, id };
  }

  /** For a server that has gone. Returns the requests that the client should stop working on. */
  abandon(): Id[] {
    const open = [...this.#open];
    this.#open.clear();
    for (const [id] of open) this.memory.staleIds.push(id);
    return open.filter(([, { isPing }]) => !isPing).map(([id]) => id);
  }
}
