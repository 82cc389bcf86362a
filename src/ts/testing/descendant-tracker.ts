import { randomBytes } from 'node:crypto';
import { native, type ProcessRecord } from '../native.js';
import { identify, olderFirst } from '../orphans/table.js';
import type { Fixture } from './fixture.js';

/** On Windows, the host of a harness's hidden console and its one keeper are no part of any server. */
function servesHarness({ name, role }: ProcessRecord): boolean {
  return process.platform === 'win32' && (name === 'conhost.exe' || role === 'keeper');
}

/**
 * Follows all that descends from one process, without asking the containment under test. A process counts if it was
 * once seen below a counted one, if it inherited this tracker's variable, or if it belongs to the hostile server.
 */
export class DescendantTracker {
  /** For the environment of the harness and of the server. */
  readonly env: Record<string, string>;
  readonly #variable = `CONTAINED_TEST_${randomBytes(8).toString('hex').toUpperCase()}`;
  readonly #fixture: Fixture | undefined;
  readonly #counted = new Set<string>();
  #firstStart = 0n;

  constructor(fixture: Fixture | undefined) {
    this.#fixture = fixture;
    this.env = { [this.#variable]: '1' };
  }

  /** Starts from a child of this process that has not been reaped. */
  follow(pid: number): void {
    for (const record of native().listProcesses([pid])) {
      this.#counted.add(identify(record));
      this.#firstStart = BigInt(record.start);
    }
  }

  /** The counted processes that exist now, oldest first. A zombie is included only if its parent is. */
  async take(): Promise<ProcessRecord[]> {
    return this.#count((await this.#fixture?.readTable()) ?? native().listProcesses());
  }

  /** The same without disturbing the hostile server, or nothing if that may have missed one of its processes. */
  async glance(): Promise<ProcessRecord[] | undefined> {
    const table = this.#fixture ? await this.#fixture.glance() : native().listProcesses();
    return table && this.#count(table);
  }

  #count(table: ProcessRecord[]): ProcessRecord[] {
    const recent = table.filter((record) => BigInt(record.start) >= this.#firstStart && !servesHarness(record));
    const children = new Map<number, ProcessRecord[]>(recent.map(({ pid }) => [pid, []]));
    for (const record of recent) children.get(record.ppid)?.push(record);

    const found = new Set(recent.filter((record) => !record.zombie && this.#isMarked(record)));
    for (const parent of found) {
      this.#counted.add(identify(parent));
      // A parent id can be stale, and then names a process that is younger than the child.
      for (const child of children.get(parent.pid) ?? []) {
        if (BigInt(child.start) >= BigInt(parent.start)) found.add(child);
      }
    }
    return [...found].sort(olderFirst);
  }

  #isMarked(record: ProcessRecord): boolean {
    if (this.#counted.has(identify(record)) || this.#fixture?.owns(record)) return true;
    return native().readEnvironment(record.pid).includes(`${this.#variable}=1`);
  }
}
