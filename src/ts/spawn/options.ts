// Turns the arguments of spawnContained() into a checked call, rejecting what child_process.spawn rejects.
import type { SerializationType } from 'node:child_process';
import type { LaunchRequest } from '../backend/tree.js';
import { resolveContainment } from '../core/containment.js';
import { outOfRange, wrongType, wrongValue } from '../core/node-errors.js';
import { signalNumber } from '../core/signals.js';
import { checkArguments, checkCommand, checkFlag, checkObject, checkPath, ownFields } from './arguments.js';
import { checkRuntimeHasChannels } from './channel.js';
import { commandLine } from './command-line.js';
import { environmentPairs } from './environment.js';
import { checkStdio, type Stdio } from './stdio.js';
import { EXPLAINS, type SpawnContainedOptions } from './types.js';

export interface SpawnCall {
  request: LaunchRequest;
  /** `request.argv` as Node shows it, with the caller's values not yet turned into strings. */
  spawnargs: string[];
  lent: Stdio['lent'];
  /** Undefined without an IPC channel. */
  serialization: SerializationType | undefined;
  timeout: number;
  signal: AbortSignal | undefined;
  killSignal: number;
  /** Whether `killSignal` goes to every member, rather than to the root. */
  cancelsTree: boolean;
  explains: boolean;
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

export function checkSpawnCall(command: unknown, args: unknown, given: SpawnContainedOptions): SpawnCall {
  const file = checkCommand('command', command);
  const words = checkArguments(args);
  const options = ownFields(checkObject('options', given));
  const containment = resolveContainment(given);
  // Without shareTerminal a root leads a session and a group anyway.
  if (checkFlag('detached', options.detached)) containment.shareTerminal = false;
  const { slots, lent } = checkStdio(options.stdio);
  const serialization = checkSerialization(options.serialization);
  const line = commandLine(file, words, options);
  const givenEnv = options.env ? environmentPairs(options.env, line.argv) : undefined;
  const channelEnv: string[] = [];
  const channelFd = slots.indexOf('ipc');
  if (channelFd !== -1) {
    checkRuntimeHasChannels();
    channelEnv.push(`NODE_CHANNEL_FD=${channelFd}`, `NODE_CHANNEL_SERIALIZATION_MODE=${serialization}`);
  }
  return {
    spawnargs: options.shell ? line.argv : [...line.argv.slice(0, 1), ...((args ?? []) as string[])],
    request: {
      ...line,
      cwd: checkPath('options.cwd', options.cwd ?? '') || undefined,
      env: () => [...(givenEnv ?? environmentPairs(undefined, line.argv)), ...channelEnv],
      stdio: slots,
      uid: checkId('uid', options.uid),
      gid: checkId('gid', options.gid),
      windowsHide: checkFlag('windowsHide', options.windowsHide),
      containment,
    },
    lent,
    serialization: channelFd === -1 ? undefined : serialization,
    timeout: checkTimeout(options.timeout),
    signal: checkAbortSignal(options.signal),
    killSignal: checkKillSignal(options.killSignal),
    cancelsTree: false,
    explains: EXPLAINS in options,
  };
}
