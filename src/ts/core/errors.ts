import { inspect } from 'node:util';

/** Every `code` that a {@link ContainedError} can carry. */
export type ContainedErrorCode =
  | 'ERR_CONTAINED_INVALID_OPTION'
  | 'ERR_CONTAINED_UNSUPPORTED_OPTION'
  | 'ERR_CONTAINED_UNSUPPORTED_PLATFORM'
  | 'ERR_CONTAINED_BINARY_MISSING'
  | 'ERR_CONTAINED_BINARY_UNUSABLE'
  | 'ERR_CONTAINED_SETUP_FAILED'
  | 'ERR_CONTAINED_ISOLATION_REFUSED'
  | 'ERR_CONTAINED_LIMIT_REFUSED'
  | 'ERR_CONTAINED_SCOPE_CLOSED'
  | 'ERR_CONTAINED_UNSAFE_ARGUMENT'
  | 'ERR_CONTAINED_COMMAND_TOO_LONG'
  | 'ERR_CONTAINED_TRANSPORT_STATE'
  | 'ERR_CONTAINED_SERVER_EXITED'
  | 'ERR_CONTAINED_HANDSHAKE_TIMEOUT'
  | 'ERR_CONTAINED_BAD_MESSAGE'
  | 'ERR_CONTAINED_BUFFER_LIMIT'
  | 'ERR_CONTAINED_HARNESS_FAILED';

/** A failure particular to this package. What `child_process.spawn` also reports keeps Node's class and code. */
export class ContainedError extends Error {
  override readonly name: string = 'ContainedError';
  /** These three say how the server ended, for `ERR_CONTAINED_SERVER_EXITED`. */
  declare readonly exitCode?: number | null;
  declare readonly signal?: NodeJS.Signals | null;
  declare readonly limitHit?: 'memory' | 'tasks' | null;

  constructor(
    readonly code: ContainedErrorCode,
    message: string,
    options?: { cause?: unknown },
  ) {
    super(message, options);
  }
}

/** Quotes a caller's value for a message: short, on one line, with control characters escaped. */
export function show(value: unknown): string {
  return inspect(value, {
    depth: 0,
    maxStringLength: 100,
    maxArrayLength: 10,
    breakLength: Number.POSITIVE_INFINITY,
  });
}

export function invalidOption(name: string, expected: string, value: unknown): ContainedError {
  return new ContainedError('ERR_CONTAINED_INVALID_OPTION', `${name} must be ${expected}. Received ${show(value)}`);
}
