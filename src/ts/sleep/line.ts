export type Id = string | number;

// biome-ignore lint/suspicious/noExplicitAny: a peer's JSON, which is only ever read with `?.`
export type Json = any;

/** A message as peers really write them: any field may be missing, or of another type. */
export interface Message {
  id?: Id;
  method?: string;
  params?: Json;
  result?: Json;
  error?: Json;
}

/** What travels between a client and its server. */
export interface Line<Wire> {
  /** What it parses as: a message, a batch of them or anything else. Undefined if it does not parse. */
  value: Json;
  /** The form in which it came, and goes on. Our own lines have none. */
  wire?: Wire;
  /** Part of a line that was too long to parse. */
  isOversized?: boolean;
}

export const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';
export const CANCELLED = 'notifications/cancelled';
export const LISTEN = 'subscriptions/listen';

export function ownLine(message: Message): Line<never> {
  return { value: { jsonrpc: '2.0', ...message } };
}

export function isRequest(message: Json): message is Message & { id: Id; method: string } {
  return message?.method !== undefined && message.id !== undefined && message.id !== null;
}

export function isReply(message: Json): message is Message & { id: Id } {
  return message?.method === undefined && (message?.result !== undefined || message?.error !== undefined);
}

/** The 2025-03-26 protocol has batches. */
export function messagesIn({ value }: Line<unknown>): Json[] {
  return Array.isArray(value) ? value : [value];
}
