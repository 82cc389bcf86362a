import { constants } from 'node:os';
import { checkDuration, checkKnownOptions } from '../core/checks.js';
import { waitUntil } from '../core/wait.js';
import { native, type ProcessRecord } from '../native.js';
import { endContainers, findContainers } from './containers.js';
import { measureCpu } from './cpu.js';
import { checkPids, look, type Sighting, select } from './look.js';
import { isOurs } from './program.js';
import { isAbandoned, Survey } from './survey.js';
import { identify, ProcessTable } from './table.js';
import type { ContainerReport, FindOptions, ReapOptions, ReapReport } from './types.js';

const KILL_DEADLINE_MS = 5000;
/** One pass over the table can miss a process that is handing over to its child. */
const EMPTY_PASSES = 3;

/** The proven orphans, but for a tree that this process runs in. */
export async function findReapable(options: FindOptions): Promise<Sighting[]> {
  const pids = checkPids(options.pids);
  const table = new ProcessTable();
  const lineage = new Set<number>();
  for (let own = table.get(process.pid); own && !lineage.has(own.pid); own = table.parentOf(own)) lineage.add(own.pid);
  const orphans = select(look(), pids).filter(
    ({ server }) => server.status === 'orphaned' && !server.pids.some((pid) => lineage.has(pid)),
  );
  await measureCpu(orphans);
  return orphans;
}

export async function findReapableContainers({ pids }: FindOptions): Promise<ContainerReport> {
  const { containers, engineErrors } = await findContainers(pids);
  return { containers: containers.filter(({ status }) => status === 'orphaned'), engineErrors };
}

/** An orphaned tree that is being ended. */
class Target {
  members: ProcessRecord[];
  /** What is in a session that may be the tree's own, where nothing proves that it still is. */
  unproven: ProcessRecord[] = [];
  endedBy: 'term' | 'kill' = 'term';
  readonly denied = new Set<string>();
  readonly #sessions = new Set<number>();

  constructor(readonly sighting: Sighting) {
    this.members = sighting.tree.members;
  }

  /** Drops the members that have gone, and adds those that were forked since. */
  update(survey: Survey): void {
    const { tree: first } = this.sighting;
    for (const { pid, sid } of this.members) if (pid === sid || isAbandoned(first)) this.#sessions.add(sid);
    const members = new Set(this.members.flatMap((member) => survey.table.find(member) ?? []));
    const elsewhere = new Set<ProcessRecord>();
    for (const tree of survey.trees) {
      const isThis =
        members.has(tree.top) || (isAbandoned(first) && isAbandoned(tree) && tree.marker?.tree === first.marker?.tree);
      if (!isThis) elsewhere.add(tree.top);
      else for (const member of tree.members) members.add(member);
    }
    for (const parent of members) {
      for (const child of survey.table.childrenOf(parent)) if (!elsewhere.has(child)) members.add(child);
    }
    // A tree that the orphan contained is closed by its own keeper, once the orphan has gone.
    const isKept = (record: ProcessRecord): boolean => isOurs(survey.programOf(record)) || survey.proof.isKept(record);
    this.members = [...members].filter((member) => !isKept(member));
    this.unproven = survey.table.records.filter(
      (record) => this.#sessions.has(record.sid) && !members.has(record) && !isKept(record),
    );
  }

  get isDone(): boolean {
    return this.members.every((member) => this.denied.has(identify(member)));
  }

  term(): void {
    for (const member of this.members) {
      this.#send(member, constants.signals.SIGTERM);
      this.#send(member, constants.signals.SIGCONT);
    }
  }

  kill(): void {
    if (!this.isDone) this.endedBy = 'kill';
    for (const member of this.members) this.#send(member, constants.signals.SIGKILL);
  }

  /** The addon checks the start time as it signals, so a reused pid is safe. */
  #send(member: ProcessRecord, signal: number): void {
    if (native().signalProcess(member, signal) === 'denied') this.denied.add(identify(member));
  }
}

function update(targets: Target[]): void {
  const survey = new Survey();
  for (const target of targets) target.update(survey);
}

async function waitForEnd(targets: Target[], timeoutMs: number, eachPass?: (target: Target) => void): Promise<boolean> {
  let emptyPasses = 0;
  return waitUntil(() => {
    if (eachPass) targets.forEach(eachPass);
    update(targets);
    emptyPasses = targets.every((target) => target.isDone) ? emptyPasses + 1 : 0;
    return emptyPasses >= EMPTY_PASSES;
  }, timeoutMs);
}

async function end(targets: Target[], termGraceMs: number): Promise<void> {
  update(targets);
  if (process.platform !== 'win32' && termGraceMs > 0) {
    // Once, so that what a handler starts in order to clean up is left to work.
    for (const target of targets) target.term();
    if (await waitForEnd(targets, termGraceMs)) return;
  }
  await waitForEnd(targets, KILL_DEADLINE_MS, (target) => target.kill());
}

/** Ends the proven orphans, as `spawn-contained reap --yes` does. */
export async function reapOrphans(options: ReapOptions = {}): Promise<ReapReport> {
  checkKnownOptions('reapOrphans()', options, ['pids', 'termGraceMs']);
  const termGraceMs = checkDuration('termGraceMs', options.termGraceMs, 2000);
  const targets = (await findReapable(options)).map((sighting) => new Target(sighting));
  if (targets.length > 0) await end(targets, termGraceMs);
  const { containers, engineErrors } = await findReapableContainers(options);
  return {
    schemaVersion: 1,
    servers: targets.map(({ sighting, endedBy, members, unproven }) => ({
      ...sighting.server,
      endedBy,
      survivors: [...members, ...unproven].map(({ pid }) => pid),
    })),
    containers: await endContainers(containers, termGraceMs),
    engineErrors,
  };
}
