// Sorts the machine's processes into the trees that are worth a row.
import { type Marker, markerIn } from '../core/marker.js';
import type { SpareReason } from '../core/reports.js';
import { native, type ProcessRecord } from '../native.js';
import { helperSign } from './helper-signs.js';
import { likenessByName, likenessBySource } from './likeness.js';
import { findMembers } from './native-rules.js';
import { type OwnerState, ownerState } from './owner.js';
import { findStdinHolders, isSameStdin, type Peers, readPeers, UNKNOWN_PEERS } from './peers.js';
import { isLauncher, isOurs, type Program, programOf, relayedCommandOf, type WrappedCommand } from './program.js';
import { identify, olderFirst, ProcessTable } from './table.js';

export interface FoundTree {
  top: ProcessRecord;
  members: ProcessRecord[];
  /** The top's own marker, or the one that it would have inherited. */
  marker: Marker | undefined;
  owner: OwnerState | undefined;
  /** How the top came by the marker: under its keeper or owner, as an orphan of the tree, or for all we know as a copy. */
  lineage?: 'held' | 'orphan' | 'unproven';
  /** The process that looks like an MCP server. */
  server?: ProcessRecord;
  /** For a process that is no server and has lost its parent: why it may be a server's helper. */
  hint?: string;
  /** Who holds a server's stdin, if that cannot be its harness. */
  stdinHolder?: ProcessRecord | undefined;
  /** For a wrapper whose server sleeps: what it will start. */
  sleeper?: WrappedCommand;
  /** Why a shutdown leaves all of it running. */
  spared?: SpareReason;
}

export class Survey {
  readonly table = new ProcessTable();
  readonly trees: FoundTree[] = [];
  readonly #programs = new Map(this.table.records.map((record) => [record, programOf(record)]));
  readonly #markers = new Map<ProcessRecord | undefined, Marker | undefined>();
  readonly #helperSigns = new Map<ProcessRecord, string | undefined>();
  readonly #peers = new Map<number, Peers>();
  /** The servers, by their outermost launchers. */
  readonly #servers = new Map<ProcessRecord, ProcessRecord>();
  readonly #treeOf = new Map<ProcessRecord | undefined, FoundTree | undefined>();

  /** With `all`, a process needs no sign of a server to be suspected. */
  constructor(private readonly all = false) {
    const order = this.table.topDown();
    this.#readEnvironments(order);
    this.#findServers(order);
    this.#group(order);
    this.#groupStrays(order);
    this.#findStdinHolders();
  }

  programOf(record: ProcessRecord): Program {
    return this.#programs.get(record) ?? programOf(record);
  }

  peersOf({ pid }: ProcessRecord): Peers {
    return this.#peers.get(pid) ?? UNKNOWN_PEERS;
  }

  /** Whether it is below a live keeper, which will end it. */
  isKept(record: ProcessRecord): boolean {
    let above = this.table.parentOf(record);
    while (above && above.role !== 'keeper' && above.role !== 'watcher') above = this.table.parentOf(above);
    return above !== undefined;
  }

  /** By the parent's name, which is enough to list a process and not to end it. */
  #seemsParentless(record: ProcessRecord): boolean {
    const parent = this.table.parentOf(record);
    return !parent || parent.isInit;
  }

  #readEnvironments(order: ProcessRecord[]): void {
    // Those that show no variable, and have no marker from above. macOS hides the environment of Apple's programs.
    const blank = new Set<ProcessRecord>();
    for (const record of order) {
      const parent = this.table.parentOf(record);
      const isParentless = this.#seemsParentless(record);
      // A tree starts in a session other than its keeper's, and so than that of whatever adopts its members. Within a
      // session the marker is the parent's, which saves reading most environments. Windows has no sessions.
      const inherits = !isParentless && record.sid !== 0 && record.sid === parent?.sid && !blank.has(parent);
      const environment = inherits ? [] : native().readEnvironment(record.pid);
      this.#markers.set(record, markerIn(environment) ?? this.#markers.get(parent));
      if (!inherits && environment.length === 0 && !this.#markers.get(record)) blank.add(record);
      if (!isParentless || record.pid === 1) continue;
      const isLeaderless = record.sid > 1 && !this.table.leaderOf(record);
      const lastResort = this.all && isLeaderless ? "so is its session's leader" : undefined;
      this.#helperSigns.set(record, helperSign(record.pid, environment, isLeaderless) ?? lastResort);
    }
  }

  #findServers(order: ProcessRecord[]): void {
    const named = new Map(order.map((record) => [record, likenessByName(this.programOf(record))]));
    const candidates = order.filter((record) => named.get(record) || this.programOf(record).isScript);
    const asked = new Set([...candidates, ...order.filter((record) => this.#startsMarkedTree(record))]);
    for (const record of asked) {
      const launcher = this.#possibleLauncherOf(record);
      if (launcher) asked.add(launcher);
    }
    for (const [pid, peers] of readPeers([...asked].map(({ pid }) => pid))) this.#peers.set(pid, peers);

    for (const record of candidates) {
      const { state } = this.peersOf(record).stdin;
      const likeness = named.get(record);
      if (likeness !== 'clear' && state !== 'connected' && state !== 'gone') continue;
      if (!likeness && !likenessBySource(record.pid, this.programOf(record))) continue;
      // Parents come first, so of `npx x-mcp` and the server below it the last word is the server's.
      this.#servers.set(this.#outermostLauncherOf(record), record);
    }
  }

  #startsMarkedTree(record: ProcessRecord): boolean {
    const tree = this.#markers.get(record)?.tree;
    return tree !== undefined && tree !== this.#markers.get(this.table.parentOf(record))?.tree;
  }

  /** A shell that has other children is doing more than launching, and is not the server's to take along. */
  #possibleLauncherOf(record: ProcessRecord): ProcessRecord | undefined {
    const parent = this.table.parentOf(record);
    if (!parent || parent.pid === 1 || this.#startsMarkedTree(record)) return undefined;
    return this.#countChildren(parent) === 1 && isLauncher(this.programOf(parent)) ? parent : undefined;
  }

  #countChildren(parent: ProcessRecord): number {
    return this.table.childrenOf(parent).filter(({ name }) => !/^conhost(\.exe)?$/i.test(name)).length;
  }

  #outermostLauncherOf(server: ProcessRecord): ProcessRecord {
    for (let top = server; ; ) {
      const launcher = this.#possibleLauncherOf(top);
      if (!launcher || !isSameStdin(this.peersOf(launcher), this.peersOf(top))) return top;
      top = launcher;
    }
  }

  #plant(top: ProcessRecord, facts?: Pick<FoundTree, 'lineage' | 'hint'>): FoundTree {
    const marker = this.#markers.get(top);
    const tree = { top, members: [], marker, owner: marker && ownerState(marker, top.pid), ...facts };
    this.trees.push(tree);
    return tree;
  }

  #join(record: ProcessRecord, tree: FoundTree | undefined): void {
    tree?.members.push(record);
    this.#treeOf.set(record, tree);
  }

  /** Whether the parent that gave it its marker is its keeper or its owner. */
  #isHeld(head: ProcessRecord): boolean {
    const parent = this.table.parentOf(head);
    const { owner } = this.#markers.get(head) as Marker;
    return parent !== undefined && (isOurs(parent) || parent === this.table.find(owner));
  }

  /** What provably shares a marker is one tree, even where ancestry no longer connects it. The oldest is its top. */
  #plantMarked(order: ProcessRecord[]): Map<ProcessRecord | undefined, FoundTree> {
    const byId = new Map<string, FoundTree>();
    const byHead = new Map<ProcessRecord | undefined, FoundTree>();
    const heads = order.filter((record) => this.#startsMarkedTree(record)).sort(olderFirst);
    const markerOf = (head: ProcessRecord): Marker => this.#markers.get(head) as Marker;
    const members = findMembers(heads.filter((head) => !this.#isHeld(head)).map(markerOf));
    for (const head of heads) {
      const marker = markerOf(head);
      const isHeld = this.#isHeld(head);
      if (!isHeld && !members.get(marker.pair)?.has(identify(head))) {
        byHead.set(head, this.#plant(head, { lineage: 'unproven' }));
        continue;
      }
      const tree = byId.get(marker.tree) ?? this.#plant(head, { lineage: 'orphan' });
      if (isHeld || this.isKept(head)) tree.lineage = 'held';
      byId.set(marker.tree, tree);
      byHead.set(head, tree);
    }
    return byHead;
  }

  #group(order: ProcessRecord[]): void {
    const marked = this.#plantMarked(order);
    for (const record of order) {
      const parent = this.table.parentOf(record);
      let tree = marked.get(record) ?? this.#treeOf.get(parent);
      if (parent && isOurs(parent) && !marked.has(record)) {
        // A keeper adopts the daemons of its tree, which may have dropped the marker.
        tree = marked.get(this.table.childrenOf(parent).find((child) => marked.has(child))) ?? tree;
      }
      const server = this.#servers.get(record);
      if (server) {
        // A server with a stdin of its own has a harness of its own, even inside another tree.
        const isApart = tree && !isSameStdin(this.peersOf(tree.top), this.peersOf(record)) && !isAbandoned(tree);
        if (!tree || isApart) tree = this.#plant(record);
        tree.server ??= server;
      }
      const sleeper = relayedCommandOf(record);
      if (sleeper && this.#countChildren(record) === 0 && !(tree && isAbandoned(tree))) {
        if (tree?.top !== record) tree = this.#plant(record);
        tree.sleeper = sleeper;
      }
      this.#join(record, tree);
    }
  }

  /** What has lost its parent and has no marker may still be known by its session, or suspected by its environment. */
  #groupStrays(order: ProcessRecord[]): void {
    const abandoned = this.trees.filter(isAbandoned).flatMap(({ members }) => members);
    const sessions = new Set(abandoned.map(({ sid }) => sid));
    for (const record of order.filter((record) => !this.#treeOf.get(record))) {
      if (!this.#seemsParentless(record)) {
        this.#join(record, this.#treeOf.get(this.table.parentOf(record)));
      } else if (!isOurs(record)) {
        const hint = sessions.has(record.sid) ? 'it shares a session with an orphan' : this.#helperSigns.get(record);
        const led = this.#treeOf.get(this.table.leaderOf(record));
        this.#join(record, led ?? (hint ? this.#plant(record, { hint }) : undefined));
      }
    }
  }

  /** A harness is older than its server. So if only younger processes hold the stdin, they have inherited it. */
  #findStdinHolders(): void {
    const open = this.trees.filter(
      ({ server, top }) => server && this.#seemsParentless(top) && this.peersOf(top).stdin.state === 'connected',
    );
    for (const [i, pids] of findStdinHolders(open.map(({ top }) => top.pid)).entries()) {
      const tree = open[i] as FoundTree;
      const [oldest] = pids.flatMap((pid) => this.table.get(pid) ?? []).sort(olderFirst);
      if (oldest && olderFirst(oldest, tree.top) >= 0) tree.stdinHolder = oldest;
    }
  }
}

/** Whether all of it should have been ended by now. */
export function isAbandoned({ lineage, owner, marker }: FoundTree): boolean {
  return lineage === 'orphan' && owner === 'dead' && marker?.daemons !== 'spare';
}
