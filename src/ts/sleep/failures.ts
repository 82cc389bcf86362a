import { ContainedError, show } from '../core/errors.js';
import type { Id, Json, Message } from './line.js';

const INTERNAL_ERROR = -32603;
/** As the MCP SDK has them. */
const CONNECTION_CLOSED = { code: -32000, message: 'Connection closed' };

/** An error's `code`, and for a death its `exitCode`, `signal` and `limitHit`. */
export type Cause = Error & {
  code?: string;
  exitCode?: number | null;
  signal?: string | null;
  limitHit?: string | null;
};

export function failedReply(id: Id, { message, code, exitCode, signal, limitHit }: Cause): Message {
  return {
    id,
    error: { code: INTERNAL_ERROR, message, data: { code, exitCode, signal, ...(limitHit && { limitHit }) } },
  };
}

/** For a request whose whole session is over. */
export function closedReply(id: Id, cause: Cause): Message {
  const { code, message: title } = CONNECTION_CLOSED;
  const message = cause.message.startsWith(title) ? cause.message : `${title}: ${cause.message}`;
  return { id, error: { ...failedReply(id, cause).error, code, message } };
}

export function isClosedReply({ error }: { error: Json }): boolean {
  const { code, message } = CONNECTION_CLOSED;
  return error.code === code && error.message.startsWith(message) && typeof error.data?.code === 'string';
}

export function sessionClosed(): Cause {
  return new ContainedError('ERR_CONTAINED_TRANSPORT_STATE', 'Connection closed before the MCP server answered.');
}

export function handshakeRefused(error: Json): Cause {
  const message = `The MCP server was started again, and refused the handshake: ${show(error.message ?? error)}`;
  return new ContainedError('ERR_CONTAINED_SERVER_EXITED', message);
}

export function givenUp(deaths: number, cause: Cause): Cause {
  const message = `Gave up after ${deaths} failures in a row. ${cause.message}`;
  const error = new ContainedError('ERR_CONTAINED_SERVER_EXITED', message, { cause });
  return Object.assign(error, {
    exitCode: cause.exitCode ?? null,
    signal: cause.signal ?? null,
    limitHit: cause.limitHit ?? null,
  });
}
