import { constants } from 'node:buffer';
import type { IOType } from 'node:child_process';
import type { Stream } from 'node:stream';
import { HANDSHAKE_TIMEOUT_MS } from '../connection/handshake.js';
import { checkDuration, isLabel } from '../core/checks.js';
import type { ContainmentOptions } from '../core/containment.js';
import { DAEMON_OPTIONS, OPTIONS, resolveContainment, TRACKER_ONLY } from '../core/containment.js';
import { invalidOption } from '../core/errors.js';
import { resolveTreeLimits } from '../core/limits.js';
import { checkEach } from '../core/option.js';
import { resolveSleep, SLEEP_OPTIONS, type SleepOptions, type SleepSettings } from '../core/sleep-options.js';
import type { SpawnContainedOptions } from '../spawn/options.js';
import type { OwnershipOptions } from '../spawn/scope.js';
import { Scope } from '../spawn/scope.js';
import { serverEnvironment } from './environment.js';

interface Parameters extends ContainmentOptions, OwnershipOptions, SleepOptions {
  command: string;
  args?: string[] | undefined;
  /** Goes on top of `getDefaultEnvironment()`. */
  env?: Record<string, string> | undefined;
  cwd?: string | undefined;
  /** As in `child_process.spawn`. Default `'inherit'`. */
  stderr?: IOType | Stream | number | undefined;
  /** The longest line that the server may write, in bytes. A longer one fails its call. Default 10 MiB. */
  maxBufferSize?: number | undefined;
  /** How many bytes may wait for the server to read them before `send()` rejects. Default 64 MiB. */
  maxWriteBufferSize?: number | undefined;
  /** How long a handshake may take before the tree is closed; 0 means for ever. Default 300000. */
  handshakeTimeoutMs?: number | undefined;
}

/** Mapped, since TypeScript lets no interface stand for a `Record`. */
export type StdioServerParameters = { [Name in keyof Parameters]: Parameters[Name] };

type Shared = 'scope' | 'key' | 'label' | 'limits' | 'spare';

/** An entry of a config, where null stands for nothing, and a harness may use a common name for a thing of its own. */
export type ConfigEntry = Pick<Parameters, 'command'> & {
  [Name in Exclude<keyof Parameters, 'command'>]?: Name extends Shared ? unknown : Parameters[Name] | null;
};

export interface SessionSettings {
  maxBufferSize: number;
  maxWriteBufferSize: number;
  handshakeTimeoutMs: number;
  sleep: SleepSettings | undefined;
}

const MIB = 1024 * 1024;

function checkSize(name: string, value: unknown, fallback: number): number {
  if (value === undefined) return fallback;
  if (typeof value === 'number' && value >= 1) return Math.floor(value);
  throw invalidOption(name, 'a number of bytes, at least 1', value);
}

const NAMES = [
  ...['command', 'args', 'env', 'cwd', 'stderr', 'maxBufferSize', 'maxWriteBufferSize', 'handshakeTimeoutMs'],
  ...[...OPTIONS, ...SLEEP_OPTIONS].map(({ name }) => name),
  TRACKER_ONLY,
];

/** A config entry may have our names for a purpose of the harness's own. */
export function warnOfIgnored({ message }: Error): void {
  process.emitWarning(`${message}, which spawn-contained ignores.`);
}

/** Picks by name: harnesses pass whole config entries, whose `timeout` is not a limit on the server's life. */
export function parametersIn(entry: ConfigEntry, onBadValue: (error: Error) => void = () => {}): StdioServerParameters {
  if (typeof entry !== 'object' || entry === null) {
    throw invalidOption("The transport's argument", 'an object such as { command, args }', entry);
  }
  const { scope, key, label } = entry;
  const picked = Object.fromEntries(NAMES.map((name) => [name, Reflect.get(entry, name) ?? undefined]));
  // Beside a scope of the harness's own, a key is its own too, and must not close another server that has the same.
  const isOurs = scope == null || scope instanceof Scope;
  return {
    ...(picked as StdioServerParameters),
    ...checkEach(DAEMON_OPTIONS, picked, onBadValue),
    scope: scope instanceof Scope ? scope : undefined,
    key: isOurs && typeof key === 'string' ? key : undefined,
    label: isLabel(label) ? label : undefined,
    limits: resolveTreeLimits(entry.limits ?? undefined, onBadValue),
  };
}

export function resolveSettings(server: StdioServerParameters): SessionSettings {
  return {
    maxBufferSize: Math.min(checkSize('maxBufferSize', server.maxBufferSize, 10 * MIB), constants.MAX_STRING_LENGTH),
    maxWriteBufferSize: checkSize('maxWriteBufferSize', server.maxWriteBufferSize, 64 * MIB),
    handshakeTimeoutMs: checkDuration('handshakeTimeoutMs', server.handshakeTimeoutMs, HANDSHAKE_TIMEOUT_MS),
    sleep: resolveSleep(server, warnOfIgnored),
  };
}

export function spawnOptions(server: StdioServerParameters): SpawnContainedOptions {
  const { label, ...containment } = resolveContainment(server);
  return {
    ...containment,
    label: label || undefined,
    scope: server.scope,
    key: server.key,
    cwd: server.cwd,
    env: serverEnvironment(server.env),
    stdio: ['pipe', 'pipe', server.stderr ?? 'inherit'],
    windowsHide: true,
  };
}
