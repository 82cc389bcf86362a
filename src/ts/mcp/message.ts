import { ContainedError, show } from '../core/errors.js';

export type RequestId = string | number;
type Fields = { [name: string]: unknown };

/** A request, a notification, a result or an error. What lies inside is the client's business. */
export type JSONRPCMessage =
  | { jsonrpc: '2.0'; id: RequestId; method: string; params?: Fields | undefined }
  | { jsonrpc: '2.0'; method: string; params?: Fields | undefined }
  | { jsonrpc: '2.0'; id: RequestId; result: Fields }
  | { jsonrpc: '2.0'; id?: RequestId | undefined; error: { code: number; message: string; data?: unknown } };

/**
 * A terminal's escape sequences, and characters that print as nothing. The last is what a UTF-16 mark decodes to.
 * As a literal, its Unicode classes would be looked up on every import.
 */
const INVISIBLE = String.raw`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)|\x1b(\(B|[=>78c])|[\s\p{C}\p{DI}\ufffd]`;

/** Where the line's object begins, or -1 if anything visible comes first. Shells and consoles put such bytes there. */
export function startOfJson(line: string): number {
  const start = line.indexOf('{');
  return start > 0 && line.slice(0, start).replace(new RegExp(INVISIBLE, 'gu'), '') !== '' ? -1 : start;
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
