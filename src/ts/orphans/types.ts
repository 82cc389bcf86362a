import type { SpareReason } from '../core/reports.js';

/** `'orphaned'` rests on proof, `'suspected'` on hints. See docs/orphans.md. */
export type ServerStatus = 'orphaned' | 'suspected' | 'attached';

export type ServerWarning = 'duplicate' | 'spinning' | 'growing';

/** One process tree. Its strings come from other processes: escape them before printing. */
export interface Server {
  /** The top of the tree. */
  pid: number;
  status: ServerStatus;
  /** Only its wrapper is left, which will start it again. Its status is `'attached'`. */
  asleep: boolean;
  /** Why it is left running without its tree, or null. Its status is `'suspected'` for `'in-use'`, and otherwise `'attached'`. */
  spared: SpareReason | null;
  /** Why it has that status, in words that may change between releases. */
  reason: string;
  /** The top's command line, with what looks like a secret masked. At most 4096 characters. */
  command: string;
  /** The `label` that it was spawned with. */
  label: string | null;
  /** Who runs it, or did. The name is null if the harness was gone before the first look. */
  harness: { pid: number; name: string | null } | null;
  /** Every process in the tree. */
  pids: number[];
  /** The resident memory of those processes, added up. */
  rssBytes: number;
  /** Their CPU use just now. 100 is one core. */
  cpuPercent: number;
  /** An ISO 8601 time. */
  startedAt: string;
  /** When a watch saw it lose its harness. Null if it has not, or if that was before the first look. */
  orphanedAt: string | null;
  warnings: ServerWarning[];
}

/** A container that a contained command started, and that nobody is left to end. Escape its strings too. */
export interface Container {
  engine: 'docker' | 'podman';
  id: string;
  name: string;
  image: string;
  status: 'orphaned' | 'suspected';
  reason: string;
  /** False if only its record is left. */
  running: boolean;
  /** It was run with `--rm`, so `reap` removes it. Any other is only stopped. */
  autoRemove: boolean;
  /** An ISO 8601 time. */
  createdAt: string;
}

export interface ContainerReport<Kind = Container> {
  containers: Kind[];
  /** Why an engine could not be asked for its containers. */
  engineErrors: string[];
}

export interface ServerReport extends ContainerReport {
  schemaVersion: 1;
  totals: {
    servers: number;
    orphaned: number;
    suspected: number;
    asleep: number;
    spared: number;
    rssBytes: number;
    orphanedRssBytes: number;
  };
  /** Orphans first, then suspects, each by memory. */
  servers: Server[];
}

export interface FindOptions {
  /** Only the trees that hold one of these processes, and no containers. */
  pids?: readonly number[] | undefined;
  /** Also suspect whatever has lost both its parent and its session's leader, with no sign of a server. */
  all?: boolean | undefined;
}

export interface WatchOptions extends FindOptions {
  /** The pause between two looks. Default 2000. */
  intervalMs?: number | undefined;
  /** An idle server is `'growing'` once its memory has grown by this much. Default 64 MiB. */
  growthBytes?: number | undefined;
  /** It must also have grown by this factor. Default 1.5. */
  growthRatio?: number | undefined;
  /** Both within this time. Default 600000. */
  growthWindowMs?: number | undefined;
  /** Ends the watch. */
  signal?: AbortSignal | undefined;
}

export interface ReapOptions extends Pick<FindOptions, 'pids'> {
  /** How long orphans get between SIGTERM and SIGKILL; 0 goes straight to SIGKILL. By default 2000, and up to 30 s while they write files. On Windows, only for a container. */
  termGraceMs?: number | undefined;
}

export interface ReapedServer extends Server {
  /** The last signal that the tree needed. */
  endedBy: 'term' | 'kill';
  /** The pids of members that could not be ended, such as another user's, and of what may be members but was spared. */
  survivors: number[];
}

export interface ReapedContainer extends Container {
  /** Why it could not be ended. Null if it was. */
  error: string | null;
}

export interface ReapReport extends ContainerReport<ReapedContainer> {
  schemaVersion: 1;
  servers: ReapedServer[];
}
