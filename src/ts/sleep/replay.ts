import { type Id, isReply, type Json, LISTEN, type Message, SUBSCRIPTION_ID } from './line.js';
import { type Ask, checkLists } from './lists.js';
import type { Memory } from './memory.js';

interface Ends {
  toServer(message: Message): void;
  toClient(message: Message): void;
  newId(): Id;
}

/** Brings one new server to where the session was, unseen by the client. */
export class Replay {
  readonly #asked = new Map<Id, ((reply: Message) => void) | undefined>();
  readonly #unacknowledged = new Set<Id>();

  constructor(
    private readonly memory: Memory,
    private readonly ends: Ends,
  ) {}

  /** From 2026-07-28 there is no handshake, and `done` is called at once. */
  shakeHands(done: (refusal: Json) => void): void {
    const { handshake } = this.memory;
    if (handshake) this.#ask('initialize', handshake.params, ({ error }) => done(error));
    else done(undefined);
  }

  restore(): void {
    const { handshake, logLevel, resources, listens } = this.memory;
    if (handshake?.isConfirmed) this.ends.toServer({ method: 'notifications/initialized' });
    if (logLevel) this.#ask('logging/setLevel', logLevel);
    for (const uri of resources) this.#ask('resources/subscribe', { uri });
    for (const { id, params } of listens) {
      this.#unacknowledged.add(id);
      this.ends.toServer({ id, method: LISTEN, params });
    }
  }

  announceChanges(): void {
    checkLists(this.memory, this.#ask, (kind) => {
      const method = `notifications/${kind}/list_changed`;
      if (this.memory.handshake) this.ends.toClient({ method });
      // From 2026-07-28, a client may be sent only what it listens for.
      for (const { id, params } of [...this.memory.listens]) {
        if (!params?.notifications?.[`${kind}ListChanged`]) continue;
        this.ends.toClient({ method, params: { _meta: { [SUBSCRIPTION_ID]: id } } });
      }
    });
  }

  /** True if the server said this in answer to us. */
  takes(message: Json): boolean {
    if (message?.method === 'notifications/subscriptions/acknowledged') {
      return this.#unacknowledged.delete(message.params?._meta?.[SUBSCRIPTION_ID]);
    }
    if (!isReply(message) || !this.#asked.has(message.id)) return false;
    const onReply = this.#asked.get(message.id);
    this.#asked.delete(message.id);
    onReply?.(message);
    return true;
  }

  readonly #ask: Ask = (method, params, onReply) => {
    const id = this.ends.newId();
    this.#asked.set(id, onReply);
    this.ends.toServer({ id, method, params });
  };
}
