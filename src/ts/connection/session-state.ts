import type { Json, RequestId } from './message.js';

/** A list as the client last saw it. */
export interface SeenList {
  /** Those of the request for its first page. */
  params: Json;
  digests: string[];
  nextCursor?: string;
}

/** All of a session that outlasts its server. It is JSON, since the wrapper holds it while no relay runs. */
export interface SessionState {
  /** Whether a server has shown that it does. Until then, lines only pass. */
  speaksMcp: boolean;
  /** The `initialize` that succeeded. */
  handshake?: { params: Json; isConfirmed: boolean };
  /** The parameters of the last `logging/setLevel`. */
  logLevel?: Json;
  resources: string[];
  /** Acknowledged `subscriptions/listen` requests. */
  listens: { id: RequestId; params: Json }[];
  /** By `'tools'`, `'prompts'` or `'resources'`. */
  lists: Record<string, SeenList>;
  /** Requests of servers that have gone, which the client may yet answer. */
  staleIds: RequestId[];
  /** Since a server last did something for the client. */
  deaths: number;
}

export function newSessionState(): SessionState {
  return { speaksMcp: false, resources: [], listens: [], lists: {}, staleIds: [], deaths: 0 };
}
