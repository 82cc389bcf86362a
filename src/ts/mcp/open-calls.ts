// A client fails its open calls with a bare "Connection closed". So we fail them first, with the reason, and under the
// code that the client would have given.
import { type Cause, closedReply, isClosedReply } from '../sleep/failures.js';
import { CANCELLED, ownLine } from '../sleep/line.js';
import type { JSONRPCMessage, RequestId } from './message.js';

interface HeldSend {
  resolve(): void;
  reject(error: Error): void;
}

/** The 2.x client's code is no number, so no reply can carry it. Its copies know one another's errors by this brand. */
function asSdkError(message: string, data: unknown): Error {
  const error = Object.assign(new Error(message), { name: 'SdkError', code: 'CONNECTION_CLOSED', data });
  return Object.defineProperty(error, Symbol.for('mcp.sdk.errorBrands'), { value: new Set(['mcp.SdkError']) });
}

export class OpenCalls {
  readonly #open = new Map<RequestId, HeldSend | undefined>();

  constructor(
    private readonly deliver: (message: JSONRPCMessage) => void,
    /** That client fails a call with whatever its `send()` rejects with, and does not wait for it otherwise. */
    private readonly isClient2: () => boolean,
  ) {}

  /** Returns what the caller of `send()` is to wait for. */
  sent(message: JSONRPCMessage, written: Promise<void> | undefined): Promise<void> | undefined {
    if (!('method' in message)) return written;
    if (message.method === CANCELLED) this.#take(message.params?.requestId as RequestId)?.resolve();
    if (!('id' in message)) return written;
    const { id } = message;
    written?.catch((error) => this.#take(id)?.reject(error));
    if (!this.isClient2()) this.#open.set(id, undefined);
    // Its probes and subscriptions have ids that are strings, and end in ways of their own.
    else if (typeof id === 'number') return new Promise((resolve, reject) => this.#open.set(id, { resolve, reject }));
    return written;
  }

  received(message: JSONRPCMessage): void {
    const held = 'method' in message || message.id === undefined ? undefined : this.#take(message.id);
    if (held && 'error' in message && isClosedReply(message)) {
      held.reject(asSdkError(message.error.message, message.error.data));
      return;
    }
    held?.resolve();
    this.deliver(message);
  }

  /** Without a cause the end was asked for, and the client's own error says all. */
  end(cause: Cause | undefined, onError: (error: Error) => void): void {
    for (const id of [...this.#open.keys()]) {
      try {
        if (cause) this.received(ownLine(closedReply(id, cause)).value);
        else this.#take(id)?.resolve();
      } catch (error) {
        onError(error as Error);
      }
    }
  }

  #take(id: RequestId): HeldSend | undefined {
    const held = this.#open.get(id);
    this.#open.delete(id);
    return held;
  }
}
