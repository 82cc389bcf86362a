import { type Ask, checkList } from './lists.js';
import { isReply, type Json, LISTEN, type Message, type RequestId, SUBSCRIPTION_ID } from './message.js';
import type { SessionState } from './session-state.js';

interface Ends {
  toServer(message: Message): void;
  toClient(message: Message): void;
  newId(): RequestId;
}

/** Not that of resources, which also stands for their templates. We do not compare those. */
const LIST_CHANGED = /^notifications\/(tools|prompts)\/list_changed$/;

/** Brings one new server to where the session was, unseen by the client. */
export class Replay {
  readonly #asked = new Map<RequestId, ((reply: Message) => void) | undefined>();
  readonly #unacknowledged = new Set<RequestId>();
  /** The lists that are yet to be compared, and whether the server has meanwhile said that each has changed. */
  readonly #uncompared: Map<string, boolean>;
  #hasBegunComparing = false;

  constructor(
    private readonly state: SessionState,
    private readonly ends: Ends,
  ) {
    this.#uncompared = new Map(Object.keys(state.lists).map((kind) => [kind, false]));
  }

  /** From 2026-07-28 there is no handshake, and `done` is called at once. */
  shakeHands(done: (refusal: Json) => void): void {
    const { handshake } = this.state;
    if (handshake) this.#ask('initialize', handshake.params, ({ error }) => done(error));
    else done(undefined);
  }

  restore(): void {
    const { handshake, logLevel, resources, listens } = this.state;
    if (handshake?.isConfirmed) this.ends.toServer({ method: 'notifications/initialized' });
    if (logLevel) this.#ask('logging/setLevel', logLevel);
    for (const uri of resources) this.#ask('resources/subscribe', { uri });
    for (const { id, params } of listens) {
      this.#unacknowledged.add(id);
      this.ends.toServer({ id, method: LISTEN, params });
    }
  }

  /** Tells the client of each list that differs from the one it has. Only the first call acts. */
  compareLists(): void {
    if (this.#hasBegunComparing) return;
    this.#hasBegunComparing = true;
    for (const kind of [...this.#uncompared.keys()]) {
      this.#uncompared.set(kind, false);
      this.#compare(kind);
    }
  }

  /** True if the server said this in answer to us, or as it builds a list that may end up as the client has it. */
  takes(message: Json): boolean {
    const kind = typeof message?.method === 'string' && LIST_CHANGED.exec(message.method)?.[1];
    if (kind && this.#uncompared.has(kind)) {
      this.#uncompared.set(kind, true);
      return true;
    }
    if (message?.method === 'notifications/subscriptions/acknowledged') {
      return this.#unacknowledged.delete(message.params?._meta?.[SUBSCRIPTION_ID]);
    }
    if (!isReply(message) || !this.#asked.has(message.id)) return false;
    const onReply = this.#asked.get(message.id);
    this.#asked.delete(message.id);
    onReply?.(message);
    return true;
  }

  #compare(kind: string): void {
    checkList(this.state, kind, this.#ask, (isChanged) => {
      const mayBeStale = this.#uncompared.get(kind);
      this.#uncompared.delete(kind);
      if (isChanged) this.#announce(kind);
      else if (mayBeStale) this.#compare(kind);
    });
  }

  #announce(kind: string): void {
    const method = `notifications/${kind}/list_changed`;
    if (this.state.handshake) this.ends.toClient({ method });
    // From 2026-07-28, a client may be sent only what it listens for.
    for (const { id, params } of [...this.state.listens]) {
      if (!params?.notifications?.[`${kind}ListChanged`]) continue;
      this.ends.toClient({ method, params: { _meta: { [SUBSCRIPTION_ID]: id } } });
    }
  }

  readonly #ask: Ask = (method, params, onReply) => {
    const id = this.ends.newId();
    this.#asked.set(id, onReply);
    this.ends.toServer({ id, method, params });
  };
}
