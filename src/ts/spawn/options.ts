// Turns the arguments of spawnContained() into a checked call, rejecting what child_process.spawn rejects.
import type { SerializationType, SpawnOptions } from 'node:child_process';
import type { Graces, LaunchRequest } from '../backend/tree.js';
import { checkDuration } from '../core/checks.js';
import { type ContainmentOptions, OPTION_NAMES, resolveContainment } from '../core/containment.js';
import { refuseMisspelt } from '../core/misspelt.js';
import { outOfRange, wrongType, wrongValue } from '../core/node-errors.js';
import { signalNumber } from '../core/signals.js';
import { checkArguments, checkCommand, checkFlag, checkObject, checkPath, isOptions, ownFields } from './arguments.js';
import { checkRuntimeHasChannels } from './channel.js';
import { type CommandLine, commandLine } from './command-line.js';
import { environmentPairs } from './environment.js';
import { unpacked } from './missing.js';
import type { OwnershipOptions } from './scope.js';
import { checkStdio, type Stdio } from './stdio.js';
import type { CloseOptions } from './types.js';

export interface SpawnContainedOptions extends SpawnOptions, ContainmentOptions, OwnershipOptions {}

export interface SpawnCall {
  request: LaunchRequest;
  /** The program and its arguments, with `shell` applied. */
  line: CommandLine;
  /** `request.argv` as Node shows it, with the caller's values not yet turned into strings. */
  spawnargs: string[];
  lent: Stdio['lent'];
  /** Undefined without an IPC channel. */
  serialization: SerializationType | undefined;
  timeout: number;
  signal: AbortSignal | undefined;
  killSignal: number;
  /** It came through `spawn-contained/child_process`, whose children keep closer to Node's. */
  isStandIn: boolean;
}

function checkId(name: 'uid' | 'gid', value: unknown): number | undefined {
  if (value == null) return undefined;
  if (typeof value !== 'number' || value !== (value | 0)) throw wrongType(`options.${name}`, 'an int32', value);
  // To the kernel, -1 is no id at all.
  if (value === -1) throw outOfRange(`options.${name}`, 'an id other than -1', value);
  return value;
}

function checkSerialization(value: unknown = 'json'): SerializationType {
  if (value === 'json' || value === 'advanced') return value;
  throw wrongValue('options.serialization', "must be 'json' or 'advanced'", value);
}

export function checkTimeout(timeout: unknown): number {
  if (timeout == null) return 0;
  if (typeof timeout === 'number' && Number.isInteger(timeout) && timeout >= 0) return timeout;
  throw outOfRange('options.timeout', 'an unsigned integer', timeout);
}

function checkAbortSignal(signal: unknown): AbortSignal | undefined {
  if (signal === undefined || (typeof signal === 'object' && signal !== null && 'aborted' in signal)) {
    return signal as AbortSignal | undefined;
  }
  throw wrongType('options.signal', 'an AbortSignal', signal);
}

export function checkKillSignal(signal: unknown): number {
  if (signal == null || typeof signal === 'string' || typeof signal === 'number') {
    return signalNumber(signal ?? 'SIGTERM');
  }
  throw wrongType('options.killSignal', 'a string or a number', signal);
}

/** `close` may be an event's listener, so what is no object is ignored. */
export function checkGraces(given: unknown): Graces {
  const options: CloseOptions = isOptions(given) ? given : {};
  refuseMisspelt(options, ['stdinGraceMs', 'termGraceMs']);
  return {
    stdinGraceMs: checkDuration('stdinGraceMs', options.stdinGraceMs, undefined),
    termGraceMs: checkDuration('termGraceMs', options.termGraceMs, undefined),
  };
}

export function checkSpawnCall(
  command: unknown,
  args: unknown,
  given: SpawnContainedOptions,
  { isStandIn = false } = {},
): SpawnCall {
  const file = unpacked(checkCommand('command', command));
  const words = checkArguments(args);
  const options = ownFields(checkObject('options', given));
  refuseMisspelt(options, OPTION_NAMES);
  const containment = resolveContainment(given);
  if (isStandIn) {
    containment.onRootExit = given.onRootExit ?? 'keep';
    // On Windows, Node gives a hidden child a console of its own.
    containment.shareTerminal = given.shareTerminal ?? !(process.platform === 'win32' && options.windowsHide);
  }
  // Without shareTerminal a root leads a session and a group anyway.
  if (checkFlag('detached', options.detached)) containment.shareTerminal = false;
  const { slots, lent } = checkStdio(options.stdio);
  const serialization = checkSerialization(options.serialization);
  const line = commandLine(file, words, options);
  const env = environmentPairs(options.env, line.argv);
  const channelFd = slots.indexOf('ipc');
  if (channelFd !== -1) {
    checkRuntimeHasChannels();
    env.push(`NODE_CHANNEL_FD=${channelFd}`, `NODE_CHANNEL_SERIALIZATION_MODE=${serialization}`);
  }
  return {
    line,
    spawnargs: options.shell ? line.argv : [...line.argv.slice(0, 1), ...((args ?? []) as string[])],
    request: {
      ...line,
      cwd: checkPath('options.cwd', options.cwd ?? '') || undefined,
      env,
      stdio: slots,
      uid: checkId('uid', options.uid),
      gid: checkId('gid', options.gid),
      windowsHide: checkFlag('windowsHide', options.windowsHide),
      containment,
      isServer: false,
      isLikeNodeChild: isStandIn && !options.detached,
    },
    lent,
    serialization: channelFd === -1 ? undefined : serialization,
    timeout: checkTimeout(options.timeout),
    signal: checkAbortSignal(options.signal),
    killSignal: checkKillSignal(options.killSignal),
    isStandIn,
  };
}
