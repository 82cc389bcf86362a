import type { ProcessRecord } from '../native.js';
import { maskSecrets } from './mask.js';
import { adoptsOrphans, isLauncher, isOurs } from './program.js';
import { type FoundTree, isAbandoned, type Survey } from './survey.js';
import type { Server, ServerStatus } from './types.js';

export type Verdict = Pick<Server, 'status' | 'reason' | 'harness'>;

/** The nearest ancestor that is not part of the wrapper, or a launcher of the wrapper. */
function parentBeyondOurs(survey: Survey, top: ProcessRecord): ProcessRecord | undefined {
  let parent = survey.table.parentOf(top);
  let isWrapped = isOurs(survey.programOf(top));
  while (parent) {
    const program = survey.programOf(parent);
    isWrapped ||= isOurs(program);
    if (!isWrapped || !(isOurs(program) || isLauncher(program))) break;
    parent = survey.table.parentOf(parent);
  }
  return parent && !adoptsOrphans(parent) ? parent : undefined;
}

export function judge(survey: Survey, tree: FoundTree): Verdict {
  const { top, marker, owner, lineage, server, hint, heir } = tree;
  const parent = parentBeyondOurs(survey, top);
  const runner = parent ?? (marker && owner === 'alive' ? survey.table.find(marker.owner) : undefined);
  const hasDeadOwner = marker && lineage && owner === 'dead';
  let harness: Server['harness'] = runner ? { pid: runner.pid, name: survey.programOf(runner).name } : null;
  if (hasDeadOwner) harness = { pid: marker.owner.pid, name: null };
  const verdict = (status: ServerStatus, reason: string): Verdict => ({ status, reason, harness });

  if (tree.sleeper) return verdict('attached', 'it sleeps until its next request');
  if (marker?.sparesDaemons) {
    return verdict('attached', owner === 'alive' ? 'its owner is alive' : "left running by daemons: 'spare'");
  }
  if (hasDeadOwner && isAbandoned(tree)) return verdict('orphaned', `its owner, pid ${marker.owner.pid}, is dead`);
  if (hasDeadOwner && lineage === 'held') return verdict('attached', 'its keeper is closing it');
  if (server && survey.proof.isCutOff(top, [survey.peersOf(top), survey.peersOf(server)])) {
    const reason = 'the other end of its stdin is gone';
    const isHeld = owner === 'alive' || survey.proof.isKept(top);
    return isHeld ? verdict('suspected', `${reason}, but it is in a live tree`) : verdict('orphaned', reason);
  }
  if (hasDeadOwner) return verdict('suspected', `its marker names the dead pid ${marker.owner.pid}, but may be a copy`);
  if (hint) return verdict('suspected', `its parent is gone, and ${hint}`);
  if (owner === 'alive') return verdict('attached', 'its owner is alive');
  if (heir) {
    const holder = `pid ${heir.pid} (${maskSecrets(survey.programOf(heir).name.slice(0, 64))})`;
    return verdict('suspected', `its parent is gone, and its stdin is held by ${holder}, which started after it`);
  }
  if (survey.peersOf(top).stdin.state === 'connected') return verdict('attached', 'its stdin is connected');
  if (parent) return verdict('attached', 'its parent is alive');
  if (server) return verdict('suspected', 'named like an MCP server, and its parent is gone');
  return verdict('attached', 'its owner cannot be seen from here');
}
