import { posix } from '../backend/keeper-addon.js';
import type { SpareReason } from '../core/reports.js';
import { native, type ProcessRecord } from '../native.js';
import { maskSecrets } from './mask.js';
import { isLauncher, isOurs } from './program.js';
import { type FoundTree, isAbandoned, type Survey } from './survey.js';
import type { Server, ServerStatus } from './types.js';

export type Verdict = Pick<Server, 'status' | 'reason' | 'harness'>;

const SPARED: Record<SpareReason, string> = {
  window: "spared: it is on the user's display",
  name: "spared: it holds the user's work, or was named to be spared",
  asked: 'spared: it asked to be, with SPAWN_CONTAINED_SPARE=1',
  'in-use': 'spared: a process outside its tree is connected to it',
};

/** The nearest ancestor that is not part of the wrapper, or a launcher of the wrapper. */
function parentBeyondOurs(survey: Survey, top: ProcessRecord): ProcessRecord | undefined {
  let parent = survey.table.parentOf(top);
  let isWrapped = isOurs(top);
  while (parent) {
    isWrapped ||= isOurs(parent);
    if (!isWrapped || !(isOurs(parent) || isLauncher(survey.programOf(parent)))) break;
    parent = survey.table.parentOf(parent);
  }
  return parent && !parent.isInit ? parent : undefined;
}

/** Init starts processes of its own too, and those begin in its session. */
function hasLostParent({ table }: Survey, record: ProcessRecord): boolean {
  const parent = table.parentOf(record);
  if (process.platform === 'win32') return parent === undefined;
  return parent?.sid !== record.sid && posix().isAdopted(record.pid);
}

/** Whether nobody can talk to a server through its stdio. `top` is its outermost launcher, or the server itself. */
function isCutOff(survey: Survey, top: ProcessRecord, server: ProcessRecord): boolean {
  return [top, server].every((record) => {
    const { stdin, stdout } = survey.peersOf(record);
    if (stdin.state !== 'gone') return false;
    return stdout.state === 'gone' || (stdout.state === 'not-piped' && hasLostParent(survey, top));
  });
}

function listens({ pid }: ProcessRecord): boolean {
  return native().findListeners([pid]).length > 0;
}

export function judge(survey: Survey, tree: FoundTree): Verdict {
  const { top, marker, owner, lineage, server, hint, stdinHolder } = tree;
  const parent = parentBeyondOurs(survey, top);
  const runner = parent ?? (marker && owner === 'alive' ? survey.table.find(marker.owner) : undefined);
  const hasDeadOwner = marker && lineage && owner === 'dead';
  let harness: Server['harness'] = runner ? { pid: runner.pid, name: survey.programOf(runner).name } : null;
  if (hasDeadOwner) harness = { pid: marker.owner.pid, name: null };
  const verdict = (status: ServerStatus, reason: string): Verdict => ({ status, reason, harness });

  if (tree.sleeper) return verdict('attached', 'it sleeps until its next request');
  // A daemon that is in use will be a leak once its clients have gone.
  if (tree.spared) return verdict(tree.spared === 'in-use' ? 'suspected' : 'attached', SPARED[tree.spared]);
  if (marker?.daemons === 'spare') {
    return verdict('attached', owner === 'alive' ? 'its owner is alive' : "left running by daemons: 'spare'");
  }
  if (hasDeadOwner && isAbandoned(tree)) return verdict('orphaned', `its owner, pid ${marker.owner.pid}, is dead`);
  if (hasDeadOwner && lineage === 'held') return verdict('attached', 'its keeper is closing it');
  if (server && isCutOff(survey, top, server)) {
    const reason = 'the other end of its stdin is gone';
    if (owner === 'alive' || survey.isKept(top)) return verdict('suspected', `${reason}, but it is in a live tree`);
    return listens(server)
      ? verdict('suspected', `${reason}, but it listens on a socket`)
      : verdict('orphaned', reason);
  }
  if (hasDeadOwner) return verdict('suspected', `its marker names the dead pid ${marker.owner.pid}, but may be a copy`);
  if (hint) return verdict('suspected', `its parent is gone, and ${hint}`);
  if (owner === 'alive') return verdict('attached', 'its owner is alive');
  if (stdinHolder) {
    const holder = `pid ${stdinHolder.pid} (${maskSecrets(survey.programOf(stdinHolder).name.slice(0, 64))})`;
    return verdict('suspected', `its parent is gone, and its stdin is held by ${holder}, which started after it`);
  }
  if (survey.peersOf(top).stdin.state === 'connected') return verdict('attached', 'its stdin is connected');
  if (parent) return verdict('attached', 'its parent is alive');
  if (server) return verdict('suspected', 'named like an MCP server, and its parent is gone');
  return verdict('attached', 'its owner cannot be seen from here');
}
