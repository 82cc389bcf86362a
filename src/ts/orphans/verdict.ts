import type { ProcessRecord } from '../native.js';
import { ownerState } from './marker.js';
import { adoptsOrphans, isLauncher, isOurs } from './program.js';
import type { FoundTree, Survey } from './survey.js';
import type { Server, ServerStatus } from './types.js';

export interface Verdict extends Pick<Server, 'status' | 'reason' | 'harness'> {
  /** The marker's tree id, if its dead owner is the proof. All that carries that marker is then an orphan too. */
  deadTree?: string | undefined;
}

/** The nearest ancestor that is not part of the wrapper, or a launcher of the wrapper. */
function parentBeyondOurs(survey: Survey, top: ProcessRecord): ProcessRecord | undefined {
  let parent = survey.table.parentOf(top);
  let isWrapped = false;
  while (parent) {
    const program = survey.programOf(parent);
    isWrapped ||= isOurs(program);
    if (!isWrapped || !(isOurs(program) || isLauncher(program))) break;
    parent = survey.table.parentOf(parent);
  }
  return parent && !adoptsOrphans(parent) ? parent : undefined;
}

export function judge(survey: Survey, { top, marker, likeness, stdin }: FoundTree): Verdict {
  const owner = marker && ownerState(marker);
  const parent = parentBeyondOurs(survey, top);
  const ownerRecord = marker && owner === 'alive' ? survey.table.find(marker.owner) : undefined;
  const runner = parent ?? ownerRecord;
  let harness: Server['harness'] = runner ? { pid: runner.pid, name: survey.programOf(runner).name } : null;
  if (marker && owner === 'dead') harness = { pid: marker.owner.pid, name: null };
  const verdict = (status: ServerStatus, reason: string): Verdict => ({ status, reason, harness });

  if (marker?.sparesDaemons) {
    return verdict('attached', owner === 'alive' ? 'its owner is alive' : "left running by daemons: 'spare'");
  }
  if (marker && owner === 'dead') {
    return { ...verdict('orphaned', `its owner, pid ${marker.owner.pid}, is dead`), deadTree: marker.tree };
  }
  if (stdin.state === 'gone' && likeness === 'clear') return verdict('orphaned', 'the other end of its stdin is gone');
  if (owner === 'alive') return verdict('attached', 'its owner is alive');
  if (stdin.state === 'connected') return verdict('attached', 'its stdin is connected');
  if (parent) return verdict('attached', 'its parent is alive');
  if (likeness) return verdict('suspected', 'named like an MCP server, and its parent is gone');
  return verdict('attached', 'its owner cannot be seen from here');
}
