// The rules of "What may be killed" in docs/architecture.md, for one look at the process table. A marker, a name and a
// session are hints: nothing is `orphaned` but by a method of this class.
import { posix } from '../backend/keeper-addon.js';
import type { Marker } from '../core/marker.js';
import { native, type ProcessRecord } from '../native.js';
import type { Peers } from './peers.js';
import { adoptsOrphans, isKeeper } from './program.js';
import type { ProcessTable } from './table.js';

export class Proof {
  readonly #kept = new Set<ProcessRecord | undefined>();
  /** The start of the oldest process in each session. */
  readonly #sessionAges = new Map<number, bigint>();
  #adopter: number | undefined;

  constructor(
    private readonly table: ProcessTable,
    topDown: readonly ProcessRecord[],
    private readonly markerOf: (record: ProcessRecord | undefined) => Marker | undefined,
  ) {
    for (const record of topDown) {
      const parent = table.parentOf(record);
      if (parent && (this.#kept.has(parent) || isKeeper(parent))) this.#kept.add(record);
      const start = BigInt(record.start);
      if (start <= (this.#sessionAges.get(record.sid) ?? start)) this.#sessionAges.set(record.sid, start);
    }
  }

  /** Below a live keeper, whose business it is. */
  isKept(record: ProcessRecord): boolean {
    return this.#kept.has(record);
  }

  /** Whether a process whose parent lacks its marker is an orphan of that tree, rather than holding a copy. */
  isOrphanOf(record: ProcessRecord, marker: Marker): boolean {
    // A job ends with its owner, so what outlives that on Windows was never in it.
    if (process.platform === 'win32') return false;
    const home = marker.domain ?? native().readDomain(process.pid);
    // launchd is the parent of every app, so nothing tells those from orphans where a sandbox hides coalitions.
    if (process.platform === 'darwin' && home === '0') return false;
    return native().readDomain(record.pid) === home && this.#fitsSession(record, marker) && this.#isAdopted(record);
  }

  /** The leader of a process's session. All in a session descend from it, but session 1 proves nothing. */
  leaderOf({ sid }: ProcessRecord): ProcessRecord | undefined {
    return sid > 1 ? this.table.get(sid) : undefined;
  }

  /** Whether nobody can talk to a server. `peers` are those of its top, and of the server itself below a launcher. */
  isCutOff(top: ProcessRecord, peers: readonly Peers[]): boolean {
    return peers.every(({ stdin, stdout }) => {
      if (stdin.state !== 'gone') return false;
      return stdout.state === 'gone' || (stdout.state === 'not-piped' && this.#hasLostParent(top));
    });
  }

  /** Init starts processes of its own too, and those begin in its session. */
  #hasLostParent(record: ProcessRecord): boolean {
    const parent = this.table.parentOf(record);
    if (process.platform === 'win32') return parent === undefined;
    return parent?.sid !== record.sid && this.#isAdopted(record);
  }

  /** Our own orphans may go elsewhere than the tree's, but an init in another cgroup cannot have forked this one. */
  #isAdopted(record: ProcessRecord): boolean {
    const parent = this.table.parentOf(record);
    const isBelowInit = parent !== undefined && adoptsOrphans(parent);
    if (isBelowInit && native().readDomain(parent.pid) !== native().readDomain(record.pid)) return true;
    return this.#hasAdopter(record);
  }

  #hasAdopter({ ppid }: ProcessRecord): boolean {
    if (ppid <= 1) return ppid === 1;
    this.#adopter ??= posix().findAdopter();
    return ppid === this.#adopter;
  }

  /** A member's session was made by a member: so it holds nothing older than the owner, and a leader that lives is one. */
  #fitsSession(record: ProcessRecord, marker: Marker): boolean {
    if (record.sid <= 1 || (this.#sessionAges.get(record.sid) ?? 0n) < BigInt(marker.owner.start)) return false;
    let head = this.leaderOf(record);
    if (!head || head === record) return true;
    const carries = (other: ProcessRecord | undefined): boolean => this.markerOf(other)?.tree === marker.tree;
    if (!carries(head)) return false;
    while (carries(this.table.parentOf(head))) head = this.table.parentOf(head) as ProcessRecord;
    // Each step goes to an older process, so this ends.
    return head !== record && BigInt(head.start) <= BigInt(record.start) && this.isOrphanOf(head, marker);
  }
}
