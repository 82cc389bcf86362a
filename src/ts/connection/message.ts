import { isAscii } from 'node:buffer';
import { ContainedError, show } from '../core/errors.js';

export const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const LONG_LINE = 64 * 1024;

export type RequestId = string | number;
type Fields = { [name: string]: unknown };

/** A request, a notification, a result or an error. What lies inside is the client's business. */
export type JSONRPCMessage =
  | { jsonrpc: '2.0'; id: RequestId; method: string; params?: Fields | undefined }
  | { jsonrpc: '2.0'; method: string; params?: Fields | undefined }
  | { jsonrpc: '2.0'; id: RequestId; result: Fields }
  | { jsonrpc: '2.0'; id?: RequestId | undefined; error: { code: number; message: string; data?: unknown } };

// biome-ignore lint/suspicious/noExplicitAny: a peer's JSON, which is only ever read with `?.`
export type Json = any;

/** A message as peers really write them: any field may be missing, or of another type. */
export interface Message {
  id?: RequestId;
  method?: string;
  params?: Json;
  result?: Json;
  error?: Json;
}

/** What travels between a client and its server. */
export interface Line {
  /** What it parses as: a message, a batch of them or anything else. Undefined if it does not parse. */
  value: Json;
  /** The bytes that the relay read, and passes on unchanged. */
  bytes?: Buffer;
  /** The value as text, where that has been worked out already. */
  json?: string;
  /** Part of a line that was too long to parse. */
  isOversized?: boolean;
}

/** Turns a byte stream into lines. */
export interface Decoder {
  push(chunk: Buffer): void;
  /** Nothing more will come. */
  end(): void;
}

export interface DecoderListener {
  line(line: Line): void;
  error(error: Error): void;
  /** A reply for the server, in the client's place. */
  answer(line: Line): void;
  /** Nothing more can be read from this server. */
  fatal(error: Error): void;
}

export const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';
export const CANCELLED = 'notifications/cancelled';
export const LISTEN = 'subscriptions/listen';

export function ownLine(message: Message): Line {
  return { value: { jsonrpc: '2.0', ...message } };
}

export function isRequest(message: Json): message is Message & { id: RequestId; method: string } {
  return message?.method !== undefined && message.id !== undefined && message.id !== null;
}

export function isReply(message: Json): message is Message & { id: RequestId } {
  return message?.method === undefined && (message?.result !== undefined || message?.error !== undefined);
}

/** The 2025-03-26 protocol has batches. */
export function messagesIn({ value }: Line): Json[] {
  return Array.isArray(value) ? value : [value];
}

/** A line's text, without its line end. */
export function textOf(line: Buffer): string {
  let end = line.length;
  if (line[end - 1] === LINE_FEED) end--;
  if (line[end - 1] === CARRIAGE_RETURN) end--;
  // Long lines are mostly base64, which as latin1 is a plain copy.
  return line.toString(end > LONG_LINE && isAscii(line) ? 'latin1' : 'utf8', 0, end);
}

/** A terminal's escape sequences, and characters that print as nothing. The last is what a UTF-16 mark decodes to. */
const INVISIBLE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it finds
  /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)|\x1b(\(B|[=>78c])|[\s\p{C}\p{DI}\ufffd]/gu;

/** Where the line's object begins, or -1 if anything visible comes first. Shells and consoles put such bytes there. */
export function startOfJson(line: string): number {
  const start = line.indexOf('{');
  return start > 0 && line.slice(0, start).replace(INVISIBLE, '') !== '' ? -1 : start;
}

export function withoutInvisibleStart(line: string): string {
  return line.slice(Math.max(startOfJson(line), 0));
}

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isMessage(value: unknown): value is JSONRPCMessage {
  if (!isFields(value) || value.jsonrpc !== '2.0') return false;
  const { id, method, params, result, error } = value;
  if (id !== undefined && typeof id !== 'string' && !Number.isInteger(id)) return false;
  if (method !== undefined) {
    const isReply = result !== undefined || error !== undefined;
    return typeof method === 'string' && !isReply && (params === undefined || isFields(params));
  }
  if (error === undefined) return id !== undefined && isFields(result);
  return result === undefined && isFields(error) && Number.isInteger(error.code) && typeof error.message === 'string';
}

function badLine(line: string, options?: ErrorOptions): ContainedError {
  return new ContainedError(
    'ERR_CONTAINED_BAD_MESSAGE',
    `The MCP server wrote a line to stdout that is not JSON-RPC (logs belong on stderr): ${show(line)}`,
    options,
  );
}

/** False for nearly every line that is no message, at a hundredth of the cost of a parse that fails. */
export function mayBeMessage(line: string): boolean {
  return line.length > 16 && line.trimEnd().endsWith('}') && line.includes('"jsonrpc"') && startOfJson(line) !== -1;
}

export function parseMessage(line: string): JSONRPCMessage {
  let value: unknown;
  try {
    value = JSON.parse(withoutInvisibleStart(line));
  } catch (cause) {
    throw badLine(line, { cause });
  }
  if (!isMessage(value)) throw badLine(line);
  return value;
}
