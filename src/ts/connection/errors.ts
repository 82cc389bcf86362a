import { stripVTControlCharacters } from 'node:util';
import { ContainedError, show } from '../core/errors.js';
import { describeLimitHit } from '../core/limits.js';
import type { ServerProcess } from '../spawn/spawn.js';
import type { Json, Message, RequestId } from './message.js';

/** A server's output ends up in logs and terminals, so only its text, tabs and line ends are kept. */
function lastWords(stderr: string | undefined): string {
  if (!stderr) return '';
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it removes
  return `\nIts stderr ended with:\n${stripVTControlCharacters(stderr).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f]/g, '')}`;
}

/** An error's `code`, and for a death how the server ended. */
export type Cause = Error & Pick<ContainedError, 'exitCode' | 'signal' | 'limitHit'> & { code?: string };

const INTERNAL_ERROR = -32603;
/** As the MCP SDK has it. */
const CONNECTION_CLOSED = { code: -32000, message: 'Connection closed' };

function exitError(
  message: string,
  { exitCode = null, signal = null, limitHit = null }: Partial<Cause>,
  options?: ErrorOptions,
): Cause {
  return Object.assign(new ContainedError('ERR_CONTAINED_SERVER_EXITED', message, options), {
    exitCode,
    signal,
    limitHit,
  });
}

export function serverExited(
  command: string,
  child: ServerProcess,
  hungUp: boolean,
  stderr: string | undefined,
): Cause {
  const { exitCode, signalCode: signal, limitHit } = child;
  const ending = signal ? `was ended by ${signal}` : `exited with code ${exitCode}`;
  const how = limitHit
    ? describeLimitHit(limitHit)
    : `${hungUp ? 'closed its stdin or stdout, and then ' : ''}${ending}`;
  return exitError(`The MCP server ${show(command)} ${how}.${lastWords(stderr)}`, { exitCode, signal, limitHit });
}

export function handshakeRefused(error: Json): Cause {
  return exitError(`The MCP server was started again, and refused the handshake: ${show(error.message ?? error)}`, {});
}

export function givenUp(deaths: number, cause: Cause): Cause {
  return exitError(`Gave up after ${deaths} failures in a row. ${cause.message}`, cause, { cause });
}

export function handshakeTimedOut(command: string, timeoutMs: number, stderr: string | undefined): ContainedError {
  return new ContainedError(
    'ERR_CONTAINED_HANDSHAKE_TIMEOUT',
    `The MCP server ${show(command)} did not complete its handshake within handshakeTimeoutMs (${timeoutMs} ms), ` +
      `so it is being closed.${lastWords(stderr)}`,
  );
}

export function lineTooLong(command: string, maxBufferSize: number, consequence: string): ContainedError {
  return new ContainedError(
    'ERR_CONTAINED_BUFFER_LIMIT',
    `A message from the MCP server ${show(command)} exceeded maximum size of ${maxBufferSize} bytes, ` +
      `so ${consequence}. Raise maxBufferSize if such messages are expected.`,
  );
}

export function framedWithHeaders(command: string): ContainedError {
  return new ContainedError(
    'ERR_CONTAINED_BAD_MESSAGE',
    `The MCP server ${show(command)} wrote a Content-Length header, as a language server does. MCP needs each ` +
      'message on a line of its own: update the server, or change its framing.',
  );
}

/** Harnesses match the SDK's "Not connected", so the message starts the same way. */
export function notConnected(cause?: Error): ContainedError {
  const message = cause ? `Not connected: ${cause.message}` : 'Not connected';
  return new ContainedError('ERR_CONTAINED_TRANSPORT_STATE', message, cause && { cause });
}

export function writeQueueFull(queuedBytes: number, maxBytes: number, maxMessages: number): ContainedError {
  return new ContainedError(
    'ERR_CONTAINED_BUFFER_LIMIT',
    `The MCP server is not reading its stdin: ${queuedBytes} bytes are waiting, so this message was not sent. ` +
      `The limits are maxWriteBufferSize (${maxBytes} bytes) and ${maxMessages} messages.`,
  );
}

export function sessionClosed(): Cause {
  return new ContainedError('ERR_CONTAINED_TRANSPORT_STATE', 'Connection closed before the MCP server answered.');
}

export function failedReply(id: RequestId, { message, code, exitCode, signal, limitHit }: Cause): Message {
  return {
    id,
    error: { code: INTERNAL_ERROR, message, data: { code, exitCode, signal, ...(limitHit && { limitHit }) } },
  };
}

/** For a request whose whole session is over. */
export function closedReply(id: RequestId, cause: Cause): Message {
  const { code, message: title } = CONNECTION_CLOSED;
  const message = cause.message.startsWith(title) ? cause.message : `${title}: ${cause.message}`;
  return { id, error: { ...failedReply(id, cause).error, code, message } };
}
