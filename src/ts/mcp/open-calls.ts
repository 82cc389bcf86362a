// A client fails its open calls with a bare "Connection closed". So we fail them first, with the reason, and under the
// code that the client would have given.
import { type Cause, closedReply, isClosedReply } from '../sleep/failures.js';
import { CANCELLED, ownLine } from '../sleep/line.js';
import type { JSONRPCMessage, RequestId } from './message.js';

type Fail = (error: Error) => unknown;

/** The 2.x client's code is no number, so no reply can carry it. Its copies know one another's errors by this brand. */
function asSdkError(message: string, data: unknown): Error {
  const error = Object.assign(new Error(message), { name: 'SdkError', code: 'CONNECTION_CLOSED', data });
  return Object.defineProperty(error, Symbol.for('mcp.sdk.errorBrands'), { value: new Set(['mcp.SdkError']) });
}

/** The 2.x client fails a call from the `catch()` of its `send()`. This gives us that handler, and delays no sender. */
function sharingCatch(written: Promise<void> | undefined, keep: (fail: Fail) => void): Promise<void> {
  const sent = new Promise<void>((resolve) => resolve(written));
  const share = (fail: Fail): Promise<unknown> => {
    keep(fail);
    return sent.then(undefined, fail);
  };
  return Object.assign(sent, { catch: share });
}

export class OpenCalls {
  readonly #open = new Map<RequestId, Fail | undefined>();

  constructor(
    private readonly deliver: (message: JSONRPCMessage) => void,
    private readonly isClient2: () => boolean,
  ) {}

  /** Returns what the caller of `send()` is to wait for. */
  sent(message: JSONRPCMessage, written: Promise<void> | undefined): Promise<void> | undefined {
    if (!('method' in message)) return written;
    if (message.method === CANCELLED) this.#open.delete(message.params?.requestId as RequestId);
    if (!('id' in message)) return written;
    const { id } = message;
    this.#open.set(id, undefined);
    written?.catch(() => this.#open.delete(id));
    return this.isClient2() ? sharingCatch(written, (fail) => this.#open.has(id) && this.#open.set(id, fail)) : written;
  }

  received(message: JSONRPCMessage): void {
    if (!('method' in message) && message.id !== undefined) {
      const fail = this.#open.get(message.id);
      this.#open.delete(message.id);
      if ('error' in message && isClosedReply(message) && this.isClient2()) {
        // Without a handler, the client's own error follows, with the right code.
        fail?.(asSdkError(message.error.message, message.error.data));
        return;
      }
    }
    this.deliver(message);
  }

  failAll(cause: Cause, onError: (error: Error) => void): void {
    for (const id of [...this.#open.keys()]) {
      try {
        this.received(ownLine(closedReply(id, cause)).value);
      } catch (error) {
        onError(error as Error);
      }
    }
  }
}
