import { stripVTControlCharacters } from 'node:util';
import { ContainedError, show } from '../core/errors.js';
import { describeLimitHit, type LimitHit } from '../core/limits.js';

/** A server's output ends up in logs and terminals, so only its text, tabs and line ends are kept. */
function lastWords(stderr: string | undefined): string {
  if (!stderr) return '';
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it removes
  return `\nIts stderr ended with:\n${stripVTControlCharacters(stderr).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f]/g, '')}`;
}

export interface Exit {
  exitCode: number | null;
  signal: NodeJS.Signals | null;
  limitHit: LimitHit | null;
}

export function serverExited(command: string, exit: Exit, hungUp: boolean, stderr: string | undefined): ContainedError {
  const { exitCode, signal, limitHit } = exit;
  const ending = signal ? `was ended by ${signal}` : `exited with code ${exitCode}`;
  const how = limitHit
    ? describeLimitHit(limitHit)
    : `${hungUp ? 'closed its stdin or stdout, and then ' : ''}${ending}`;
  const message = `The MCP server ${show(command)} ${how}.${lastWords(stderr)}`;
  return Object.assign(new ContainedError('ERR_CONTAINED_SERVER_EXITED', message), { exitCode, signal, limitHit });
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
