// Asks native code who is in a tree and who is spared, so that `ps` and `reap` go by the keeper's own rules.
import { posix } from '../backend/keeper-addon.js';
import { DAEMON_OPTIONS } from '../core/containment.js';
import type { Marker } from '../core/marker.js';
import { toFlags } from '../core/option.js';
import { native, type OrphanedTree, type ProcessId, type SparedId } from '../native.js';
import { identify } from './table.js';

interface TreeFacts {
  top?: ProcessId;
  members: ProcessId[];
  marker: Marker | undefined;
  server?: ProcessId;
}

export function toOrphanedTree({ top, members, marker, server }: TreeFacts, others: ProcessId[] = []): OrphanedTree {
  const flags = marker ? [...toFlags(DAEMON_OPTIONS, marker), ...(marker.rootAsked ? ['--root-asked'] : [])] : [];
  // A marker does not name the root, and what looks like a server in a marked tree may be its daemon.
  return { members, others, marker, flags, server: server && !marker ? top : undefined };
}

/** The processes that each marker proves to be members, by the marker's `pair`. */
export function findMembers(markers: Marker[]): Map<string, Set<string>> {
  // What outlives its owner and keeper on Windows was spared, or was never in the job.
  if (markers.length === 0 || process.platform === 'win32') return new Map();
  const distinct = [...new Map(markers.map((marker) => [marker.pair, marker])).values()];
  const found = posix().findMembers(distinct.map((marker) => toOrphanedTree({ members: [], marker })));
  return new Map(distinct.map(({ pair }, index) => [pair, new Set(found[index]?.map(identify))]));
}

/** For each tree, the members that a shutdown spares. */
export function findSpared(trees: TreeFacts[]): SparedId[][] {
  return native().findSpared(trees.map((tree) => toOrphanedTree(tree)));
}
