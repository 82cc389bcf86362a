import type { StdioNull, StdioPipe, StdioPipeNamed } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import type { LaunchRequest } from '../backend/tree.js';
import { isOptions } from './arguments.js';
import { ContainedChild } from './contained-process.js';
import type { SpawnContainedOptions } from './options.js';
import { checkSpawnCall, type SpawnCall } from './options.js';
import type { OwnershipOptions } from './scope.js';
import { admit } from './scope.js';
import type { ContainedProcess, ContainedProcessByStdio } from './types.js';

type Piped = ContainedProcessByStdio<Writable, Readable, Readable>;
type PipedOptions = SpawnContainedOptions & { stdio?: StdioPipeNamed | StdioPipe[] | undefined };
type Slot = StdioPipe | StdioNull;
type TupleOptions<I, O, E> = Omit<SpawnContainedOptions, 'stdio'> & { stdio: [I, O, E] };
type IfPiped<S, Stream> = S extends StdioPipe ? Stream : null;
type ByTuple<I, O, E> = ContainedProcessByStdio<IfPiped<I, Writable>, IfPiped<O, Readable>, IfPiped<E, Readable>>;
/** No call gets as far as this. It fits Node's overloads for tuples, which TypeScript cannot match with `ByTuple`. */
type AsNode = TupleOptions<Slot, Slot, Slot>;

/**
 * Starts a command as `child_process.spawn` does, and has the OS end all that it starts: on `close()`, when the command
 * exits, and when this thread or process ends, however that happens.
 */
export function spawnContained(command: string, options?: PipedOptions): Piped;
export function spawnContained<I extends Slot, O extends Slot, E extends Slot>(
  command: string,
  options: TupleOptions<I, O, E>,
): ByTuple<I, O, E>;
export function spawnContained<Child extends ContainedProcess>(command: string, options: AsNode): Child;
export function spawnContained(command: string, options: SpawnContainedOptions): ContainedProcess;
export function spawnContained(command: string, args?: readonly string[], options?: PipedOptions): Piped;
export function spawnContained<I extends Slot, O extends Slot, E extends Slot>(
  command: string,
  args: readonly string[],
  options: TupleOptions<I, O, E>,
): ByTuple<I, O, E>;
export function spawnContained<Child extends ContainedProcess>(
  command: string,
  args: readonly string[],
  options: AsNode,
): Child;
export function spawnContained(
  command: string,
  args: readonly string[] | undefined,
  options?: SpawnContainedOptions,
): ContainedProcess;
export function spawnContained(command: string, second?: unknown, third: SpawnContainedOptions = {}): ContainedProcess {
  const [args, options] = isOptions(second) ? [[], second] : [second, third];
  return start(checkSpawnCall(command, args, options), options);
}

/** @internal A child, with the members that only our own code uses. */
export type ServerProcess = ContainedChild & ContainedProcess;

/** @internal */
export function start(call: SpawnCall, ownership: OwnershipOptions): ServerProcess {
  // ChildProcess declares send() and disconnect(), which at run time only a child with an IPC channel has.
  return admit(ownership, () => new ContainedChild(call, ownership.key) as ServerProcess);
}

/**
 * @internal Starts an MCP server. A failed start says why, where Node's message has only a code, and what the root
 * leaves is ended even if it is working. `overrides` go to the OS unchecked.
 */
export function spawnServer(
  command: string,
  args: readonly string[],
  options: SpawnContainedOptions,
  overrides?: Partial<LaunchRequest>,
): ServerProcess {
  const call = checkSpawnCall(command, args, options);
  return start({ ...call, request: { ...call.request, ...overrides, isServer: true } }, options);
}
