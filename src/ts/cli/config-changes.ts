// What `wrap` and `unwrap` share: a plan that is shown, or carried out and then shown.
import { type Change, carryOut, changesFile, type Plan } from '../configs/change.js';
import { scalarAt } from '../configs/document.js';
import { type Entry, wordsOf } from '../configs/entries.js';
import type { Step } from '../configs/steps.js';
import { wrappingOf } from '../configs/wrapping.js';
import { maskSecrets } from '../orphans/mask.js';
import { plural } from './columns.js';
import { listing, NO_SERVERS, type Row, shown } from './config-listing.js';

export interface ConfigRun {
  verb: 'wrap' | 'unwrap';
  step: Step;
  plans: Plan[];
  yes: boolean | undefined;
  names: string[] | undefined;
}

function restingState(verb: ConfigRun['verb'], entry: Entry): string {
  if (entry.kind !== 'stdio') return entry.kind;
  if (!wrappingOf(wordsOf(entry))) return 'not wrapped';
  return verb === 'wrap' ? 'already wrapped' : 'still wrapped';
}

function namesWrapper({ fields }: Entry): boolean {
  return wrappingOf([String(scalarAt(fields, 'command')), 'run']) !== undefined;
}

function rowOf({ verb, yes }: ConfigRun, plan: Plan, { entry, prefix, problem }: Change): Row {
  const reason = entry.kind === 'broken' && (verb === 'wrap' || namesWrapper(entry)) ? entry.problem : problem;
  if (reason) return { entry, state: 'skipped', color: 'yellow', reason };
  if (!prefix || plan.problem) return { entry, state: restingState(verb, entry), color: 'dim' };
  const [future, past] = verb === 'wrap' && prefix.oldLength > 0 ? ['update', 'updated'] : [verb, `${verb}ped`];
  return { entry, state: yes ? past : `would ${future}`, color: 'green' };
}

function summary({ verb, yes }: ConfigRun, plans: Plan[]): string[] {
  const changed = plans.filter(changesFile);
  const prefixes = changed.flatMap(({ changes }) => changes.flatMap(({ prefix }) => prefix ?? []));
  const count = `${plural(prefixes.length, 'server')} in ${plural(changed.length, 'file')}`;
  const titles = new Set(changed.map(({ file }) => file.harness.title));
  const lines = [yes ? `Changed ${count}.` : `Would change ${count}.`];
  if (verb === 'wrap') {
    const shapes = prefixes.map(({ words }) => words.filter((word) => !/^--(added-args|node=)/.test(word)).join(' '));
    lines[0] += ' Before each command goes:';
    for (const shape of new Set(shapes)) lines.push(`  ${maskSecrets(shown(shape))}`);
  }
  lines.push(yes ? `Restart ${[...titles].join(', ')} to apply it.` : 'Add --yes to do it.');
  const leftAlone = plans.some(({ file }) => !file.mayChange)
    ? [`A project's file is changed only when named: ${verb} FILE`]
    : [];
  return [...(changed.length > 0 ? lines : ['No config was changed.']), ...leftAlone];
}

/** Returns the exit code. */
export async function changeConfigs(run: ConfigRun): Promise<number> {
  const plans: Plan[] = [];
  for (const plan of run.plans) plans.push(run.yes ? await carryOut(plan, run.step, run.names) : plan);
  const sections = plans.map((plan) => ({
    file: plan.file,
    problem: plan.problem && `left as it is: ${plan.problem}`,
    rows: plan.changes.map((change) => rowOf(run, plan, change)),
  }));
  console.log(plans.length === 0 ? NO_SERVERS : [...listing(sections), ...summary(run, plans)].join('\n'));
  return sections.some(({ problem, rows }) => problem || rows.some(({ reason }) => reason)) ? 1 : 0;
}
