// The containers that carry our labels, and have nobody left to end them. See docs/containers.md.
import { keeperPath } from '../binaries.js';
import { parseMarker } from '../core/marker.js';
import { native } from '../native.js';
import { type Engine, findEngines, runProgram } from './engines.js';
import { ownerState } from './owner.js';
import type { Container, ContainerReport, ReapedContainer } from './types.js';

/** As src/native/container/run.cc writes them. */
const TREE_LABEL = 'spawn-contained.tree';
const CLEANUP_LABEL = 'spawn-contained.janitor';
const CLEANUP_PROCESS = /^(\d+):([1-9]\d{0,9}):(\d+)$/;

const SHORT_ID_LENGTH = 12;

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
  return word.startsWith(`--label=${TREE_LABEL}=`) || word.startsWith(`--label=${CLEANUP_LABEL}=`);
}

async function inspect(engine: Engine, kind: 'container' | 'image', ids: string[]): Promise<Inspected[]> {
  if (ids.length === 0) return [];
  // If some have gone meanwhile it fails, but still describes the rest.
  const { stdout, complaint } = await runProgram(engine, [kind, 'inspect', ...ids]);
  if (complaint && !stdout.startsWith('[')) throw new Error(`${engine} ${kind} failed: ${complaint}`);
  return JSON.parse(stdout);
}

/** Those that run, or that --rm should have removed. */
async function listLeft(engine: Engine): Promise<Inspected[]> {
  const { stdout, complaint } = await runProgram(engine, ['ps', '--all', '--quiet', `--filter=label=${TREE_LABEL}`]);
  if (complaint === 'ENOENT') return [];
  if (complaint) throw new Error(`${engine} ps failed: ${complaint}`);
  const found = await inspect(engine, 'container', stdout.match(/^[\da-f]+/gm) ?? []);
  return found.filter(({ State, HostConfig }) => State.Running || HostConfig.AutoRemove);
}

/** Nothing while its harness or its cleanup process is alive. */
function judge({ Config: { Labels } }: Inspected): Pick<Container, 'status' | 'reason'> | undefined {
  const marker = parseMarker(Labels?.[TREE_LABEL]);
  const [, machine, pid, start = ''] = CLEANUP_PROCESS.exec(Labels?.[CLEANUP_LABEL] ?? '') ?? [];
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

/** These all have the same engine and the same --rm. The native cleanup ends them, as it would have for their trees. */
async function endAlike(containers: Container[], termGraceMs: number): Promise<ReapedContainer[]> {
  const [{ engine, autoRemove }] = containers as [Container];
  const words = [engine, String(termGraceMs), autoRemove ? 'rm' : 'keep', ...containers.map(({ id }) => id)];
  const { stdout, complaint } = await runProgram(keeperPath(), ['end-containers', ...words], 0);
  const isLeft = (id: string): boolean => stdout === '' || stdout.includes(id);
  return containers.map((one) => ({ ...one, error: complaint && isLeft(one.id) ? complaint : null }));
}

/** Stops each, and removes those that were run with --rm. */
export async function endContainers(containers: Container[], termGraceMs: number): Promise<ReapedContainer[]> {
  const kindOf = ({ engine, autoRemove }: Container): string => `${engine} ${autoRemove}`;
  const groups = [...new Set(containers.map(kindOf))].map((kind) => containers.filter((one) => kindOf(one) === kind));
  return (await Promise.all(groups.map((group) => endAlike(group, termGraceMs)))).flat();
}
