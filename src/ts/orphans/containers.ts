// The containers that carry our labels, and have nobody left to end them. See docs/containers.md.
import { parseMarker } from '../core/marker.js';
import { waitUntil } from '../core/wait.js';
import { native } from '../native.js';
import { ask, type Engine, findEngines } from './engines.js';
import { ownerState } from './owner.js';
import type { Container, ContainerReport, ReapedContainer } from './types.js';

/** As src/native/container/run.cc writes them. */
const TREE_LABEL = 'spawn-contained.tree';
const JANITOR_LABEL = 'spawn-contained.janitor';
const JANITOR = /^(\d+):([1-9]\d{0,9}):(\d+)$/;

const SHORT_ID_LENGTH = 12;
const REMOVAL_MS = 5000;

/** What both engines say of a container. Of an image they give the first two. */
interface Inspected {
  Id: string;
  Config: { Image: string; Labels: Record<string, string> | null };
  Name: string;
  Image: string;
  Created: string;
  State: { Running: boolean };
  HostConfig: { AutoRemove: boolean };
}

export function isOurLabel(word: string): boolean {
  return word.startsWith(`--label=${TREE_LABEL}=`) || word.startsWith(`--label=${JANITOR_LABEL}=`);
}

async function inspect(engine: Engine, kind: 'container' | 'image', ids: string[]): Promise<Inspected[]> {
  if (ids.length === 0) return [];
  // If some have gone meanwhile it fails, but still describes the rest.
  const { stdout, complaint } = await ask(engine, [kind, 'inspect', ...ids]);
  if (complaint && !stdout.startsWith('[')) throw new Error(complaint);
  return JSON.parse(stdout);
}

/** Those that run, or that --rm should have removed. */
async function listLeft(engine: Engine): Promise<Inspected[]> {
  const { stdout, complaint } = await ask(engine, ['ps', '--all', '--quiet', `--filter=label=${TREE_LABEL}`]);
  if (complaint) throw new Error(complaint);
  const found = await inspect(engine, 'container', stdout.match(/^[\da-f]+/gm) ?? []);
  return found.filter(({ State, HostConfig }) => State.Running || HostConfig.AutoRemove);
}

/** Nothing while somebody answers for it. */
function judge({ Config: { Labels } }: Inspected): Pick<Container, 'status' | 'reason'> | undefined {
  const marker = parseMarker(Labels?.[TREE_LABEL]);
  const [, machine, pid, start = ''] = JANITOR.exec(Labels?.[JANITOR_LABEL] ?? '') ?? [];
  if (!marker || !machine) return undefined;
  if (machine === '0' || machine !== native().ownMachine()) {
    return { status: 'suspected', reason: 'it was started on another machine, or before this one last booted' };
  }
  const states = [marker.owner, { pid: Number(pid), start }].map((owner) =>
    ownerState({ ...marker, owner }, process.pid),
  );
  if (states.includes('alive')) return undefined;
  if (states.includes('unknown')) return { status: 'suspected', reason: 'its harness cannot be seen from here' };
  return { status: 'orphaned', reason: `its harness, pid ${marker.owner.pid}, is dead` };
}

async function findIn(engine: Engine): Promise<Container[]> {
  const judged = (await listLeft(engine)).flatMap((found) => {
    const verdict = judge(found);
    return verdict ? [{ found, verdict }] : [];
  });
  // `commit` copies a container's labels to an image, and so to other people's containers.
  const images = await inspect(engine, 'image', [...new Set(judged.map(({ found }) => found.Image))]);
  const isCopy = ({ Image, Config }: Inspected): boolean =>
    images.some((image) => image.Id === Image && image.Config.Labels?.[TREE_LABEL] === Config.Labels?.[TREE_LABEL]);
  return judged
    .filter(({ found }) => !isCopy(found))
    .map(({ found: { Id, Name, Config, Created, State, HostConfig }, verdict }) => ({
      engine,
      id: Id.slice(0, SHORT_ID_LENGTH),
      name: Name.replace(/^\//, ''),
      image: Config.Image,
      ...verdict,
      running: State.Running,
      autoRemove: HostConfig.AutoRemove,
      createdAt: new Date(Created).toISOString(),
    }));
}

/** A container has no pid here, so a choice of `pids` leaves them all out. */
export async function findContainers(pids?: unknown): Promise<ContainerReport> {
  const answers = await Promise.allSettled(pids ? [] : findEngines().map(findIn));
  const found = answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
  return {
    // `docker` may be Podman under another name.
    containers: [...new Map(found.map((container) => [container.id, container])).values()],
    engineErrors: answers.flatMap((answer) => (answer.status === 'rejected' ? answer.reason.message : [])),
  };
}

async function endIn(engine: Engine, containers: Container[], termGraceMs: number): Promise<ReapedContainer[]> {
  if (containers.length === 0) return [];
  const ids = containers.map(({ id }) => id);
  const removable = containers.flatMap(({ id, autoRemove }) => (autoRemove ? id : []));
  // Podman stops only a few at a time.
  const stopping = ['stop', '-t', String(Math.ceil(termGraceMs / 1000)), ...ids];
  let { complaint } = await ask(engine, stopping, Math.min((termGraceMs + 1000) * ids.length, 2 ** 30));
  if (removable.length > 0)
    complaint =
      (await ask(engine, ['rm', '--force', '--volumes', ...removable], 1000 * ids.length)).complaint ?? complaint;
  let left = ids;
  const areGone = async (): Promise<boolean> => {
    const found = await listLeft(engine);
    left = ids.filter((id) => found.some(({ Id }) => Id.startsWith(id)));
    return left.length === 0;
  };
  await waitUntil(areGone, REMOVAL_MS).catch((error: Error) => {
    complaint = error.message;
  });
  return containers.map((one) => ({
    ...one,
    error: left.includes(one.id) ? (complaint ?? 'it is still there') : null,
  }));
}

/** Stops each, and removes those that were run with --rm. */
export async function endContainers(containers: Container[], termGraceMs: number): Promise<ReapedContainer[]> {
  const endAll = (name: Engine): Promise<ReapedContainer[]> =>
    endIn(
      name,
      containers.filter(({ engine }) => engine === name),
      termGraceMs,
    );
  return (await Promise.all([endAll('docker'), endAll('podman')])).flat();
}
