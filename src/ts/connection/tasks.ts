import type { Json } from './message.js';

const FINISHED = ['completed', 'failed', 'cancelled'];
const INVALID_PARAMS = -32602;

/** The tasks whose outcome the client has yet to get, in the form of 2025-11-25 and in that of the later extension. */
export class Tasks {
  /** When the server may forget each. */
  readonly #expiries = new Map<string, number>();

  constructor(private readonly now: () => number) {}

  /** Takes any reply that the client gets. */
  noteReply(method: string, params: Json, result: Json, error: Json): void {
    const created = result?.resultType === 'task' ? result : params?.task && result?.task;
    if (created) {
      const ttl = created.ttlMs ?? created.ttl;
      this.#expiries.set(created.taskId, typeof ttl === 'number' ? this.now() + ttl : Number.POSITIVE_INFINITY);
    } else if (method === 'tasks/get' && result) {
      this.noteStatus(result);
    } else if (method === 'tasks/result' || (method === 'tasks/cancel' && result)) {
      this.#expiries.delete(params?.taskId);
    } else if (method === 'tasks/get' && error?.code === INVALID_PARAMS) {
      this.#expiries.delete(params?.taskId);
    }
  }

  /** True if that was the last of a task. The older form keeps the outcome back until `tasks/result`. */
  noteStatus(task: Json): boolean {
    const isDelivered = task?.status === 'cancelled' || task?.result !== undefined || task?.error !== undefined;
    return isDelivered && FINISHED.includes(task.status) && this.#expiries.delete(task.taskId);
  }

  /** How long until all have expired. */
  timeLeft(): number {
    const now = this.now();
    let last = now;
    for (const expiry of this.#expiries.values()) last = Math.max(last, expiry);
    return last - now;
  }

  clear(): void {
    this.#expiries.clear();
  }
}
