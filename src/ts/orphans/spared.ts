// Gives what is spared a row of its own, apart from the strays of the same tree.
import type { ProcessRecord, SparedId } from '../native.js';
import { findSpared } from './native-rules.js';
import type { FoundTree, Survey } from './survey.js';
import { judge } from './verdict.js';

/** In a tree that its keeper or its harness still runs, nothing has been spared yet. */
function hasEnded(survey: Survey, tree: FoundTree): boolean {
  if (survey.isKept(tree.top) || tree.lineage === 'held' || tree.sleeper) return false;
  return tree.lineage === 'orphan' || judge(survey, tree).status !== 'attached';
}

function split(survey: Survey, tree: FoundTree, spared: SparedId[]): FoundTree[] {
  const { marker, owner, lineage } = tree;
  const members = new Map(tree.members.map((member) => [member.pid, member]));
  const rowOf = new Map<number | undefined, FoundTree>();
  // Each comes after the process that it was spared with.
  for (const { pid, reason, starter } of spared) {
    const member = members.get(pid) as ProcessRecord;
    const joined = rowOf.get(survey.table.parentOf(member)?.pid) ?? rowOf.get(starter);
    const row = joined ?? { top: member, members: [], marker, owner, ...(lineage && { lineage }), spared: reason };
    row.members.push(member);
    rowOf.set(pid, row);
  }
  const rest = tree.members.filter(({ pid }) => !rowOf.has(pid));
  const top = rest.includes(tree.top) ? tree.top : rest[0];
  return [...(top ? [{ ...tree, top, members: rest }] : []), ...new Set(rowOf.values())];
}

/** The survey's trees, each without its spared members, and a tree for each of those with its descendants. */
export function splitOffSpared(survey: Survey): FoundTree[] {
  const ended = survey.trees.filter((tree) => hasEnded(survey, tree));
  const spared = new Map(findSpared(ended).map((members, index) => [ended[index], members]));
  return survey.trees.flatMap((tree) => split(survey, tree, spared.get(tree) ?? []));
}
