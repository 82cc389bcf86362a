import { noteList } from './lists.js';
import { CANCELLED, isReply, isRequest, type Json, LISTEN, type RequestId, SUBSCRIPTION_ID } from './message.js';
import type { SessionState } from './session-state.js';
import { Tasks } from './tasks.js';

const PROTOCOL_VERSION = 'io.modelcontextprotocol/protocolVersion';

export interface OpenRequest {
  id: RequestId;
  method: string;
  params?: Json;
}

/** Follows what the client asks of one server after another, and records what a new one must be told. */
export class ClientRequests {
  readonly #open = new Map<RequestId, OpenRequest>();
  readonly #tasks: Tasks;
  /** From 2026-07-28, a server asks for input with a result, and the client answers with its next request. */
  #awaitsInput = false;
  /** A client may send `notifications/initialized` before it has the result. */
  #isConfirmed = false;

  constructor(
    private readonly state: SessionState,
    /** If no other server will follow, only the open requests matter. */
    private readonly hasOneServer: boolean,
    now: () => number,
  ) {
    this.#tasks = new Tasks(now);
  }

  /** Takes what the client says. True if it counts as use. */
  sent(message: Json): boolean {
    const { state } = this;
    if (isRequest(message)) {
      // A copy, since a caller of the transport may reuse its object.
      this.#open.set(message.id, { id: message.id, method: message.method, params: message.params });
      if (message.method === 'ping') return false;
      this.#awaitsInput = false;
    } else if (message?.method === CANCELLED) {
      const id = message.params?.requestId;
      if (!this.#open.delete(id)) this.#endListen(id);
    } else if (message?.method === 'notifications/initialized') {
      this.#isConfirmed = true;
      if (state.handshake) state.handshake.isConfirmed = true;
    }
    return true;
  }

  /** Takes what the client is told. True if it counts as use. */
  received(message: Json): boolean {
    if (isReply(message)) {
      const request = this.#open.get(message.id);
      if (!request) return this.#endListen(message.id);
      this.#open.delete(message.id);
      if (request.method === 'ping') return false;
      if (this.hasOneServer) return true;
      this.#tasks.noteReply(request.method, request.params, message.result, message.error);
      if (message.result !== undefined) this.#learn(request, message.result);
      return true;
    }
    switch (message?.method) {
      case 'notifications/subscriptions/acknowledged':
        return this.#acknowledge(message.params?._meta?.[SUBSCRIPTION_ID]);
      case CANCELLED:
        return this.#endListen(message.params?.requestId);
      case 'notifications/tasks':
      case 'notifications/tasks/status':
        return this.#tasks.noteStatus(message.params);
      default:
        return false;
    }
  }

  /** Whether the client waits to hear of changes that only a running server can notice. */
  get isSubscribed(): boolean {
    const { resources, listens } = this.state;
    return resources.length > 0 || listens.some(({ params }) => params?.notifications?.resourceSubscriptions?.length);
  }

  /** How long the server is needed for, unless something happens. */
  timeNeeded(): number {
    const isAsked = this.#awaitsInput || [...this.#open.values()].some(({ method }) => method !== 'ping');
    return isAsked || this.isSubscribed ? Number.POSITIVE_INFINITY : this.#tasks.timeLeft();
  }

  /** For a server that has gone. Returns what it left unanswered. */
  abandon(): OpenRequest[] {
    const open = [...this.#open.values()];
    this.#open.clear();
    this.#tasks.clear();
    this.#awaitsInput = false;
    return open;
  }

  #endListen(id: RequestId): boolean {
    const index = this.state.listens.findIndex((listen) => listen.id === id);
    if (index !== -1) this.state.listens.splice(index, 1);
    return index !== -1;
  }

  #acknowledge(id: RequestId): boolean {
    const request = this.#open.get(id);
    if (request?.method !== LISTEN) return false;
    this.#open.delete(id);
    this.state.listens.push({ id, params: request.params });
    this.state.speaksMcp = true;
    return true;
  }

  #learn({ method, params }: OpenRequest, result: Json): void {
    const { state } = this;
    state.deaths = 0;
    if (result?.resultType === 'input_required') this.#awaitsInput = true;
    if (params?._meta?.[PROTOCOL_VERSION] !== undefined) state.speaksMcp = true;
    if (method === 'initialize' && result?.protocolVersion !== undefined) {
      state.speaksMcp = true;
      state.handshake = { params, isConfirmed: this.#isConfirmed };
      // An older server may never answer the probe, and the client has gone on without it.
      for (const open of this.#open.values()) if (open.method === 'server/discover') this.#open.delete(open.id);
    } else if (method === 'logging/setLevel') {
      state.logLevel = params;
    } else if (method === 'resources/subscribe' || method === 'resources/unsubscribe') {
      state.resources = state.resources.filter((uri) => uri !== params?.uri);
      if (method === 'resources/subscribe') state.resources.push(params?.uri);
    } else {
      noteList(state, method, params, result);
    }
  }
}
