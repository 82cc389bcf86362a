import { native, type ProcessId, type ProcessRecord } from '../native.js';

export function identify({ pid, start }: ProcessId): string {
  return `${pid}:${start}`;
}

export function olderFirst(a: ProcessId, b: ProcessId): number {
  return Number(BigInt(a.start) - BigInt(b.start)) || a.pid - b.pid;
}

/** One pass over the running processes, with who is whose child. */
export class ProcessTable {
  readonly records: ProcessRecord[] = native()
    .listProcesses()
    .filter(({ zombie }) => !zombie);
  readonly #byPid = new Map(this.records.map((record) => [record.pid, record]));
  readonly #children = new Map<ProcessRecord | undefined, ProcessRecord[]>();

  constructor() {
    for (const record of this.records) {
      const parent = this.parentOf(record);
      const siblings = this.#children.get(parent);
      if (siblings) siblings.push(record);
      else this.#children.set(parent, [record]);
    }
  }

  get(pid: number): ProcessRecord | undefined {
    return this.#byPid.get(pid);
  }

  find({ pid, start }: ProcessId): ProcessRecord | undefined {
    const record = this.#byPid.get(pid);
    return record?.start === start ? record : undefined;
  }

  /** A parent id can be stale, and then names a process that is younger than the child. */
  parentOf(record: ProcessRecord): ProcessRecord | undefined {
    const parent = this.#byPid.get(record.ppid);
    return parent && parent !== record && BigInt(parent.start) <= BigInt(record.start) ? parent : undefined;
  }

  /** The leader of a process's session. All in a session descend from it, but session 1 proves nothing. */
  leaderOf({ sid }: ProcessRecord): ProcessRecord | undefined {
    return sid > 1 ? this.get(sid) : undefined;
  }

  /** For `undefined`, the processes that have no parent. */
  childrenOf(record: ProcessRecord | undefined): ProcessRecord[] {
    return this.#children.get(record) ?? [];
  }

  /** Every process, each after its parent. */
  topDown(): ProcessRecord[] {
    const order = [...this.childrenOf(undefined)];
    for (const parent of order) for (const child of this.childrenOf(parent)) order.push(child);
    return order;
  }
}
