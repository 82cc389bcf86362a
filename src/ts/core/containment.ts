import { checkDuration, checkLabel, checkProgramNames } from './checks.js';
import { ContainedError, invalidOption } from './errors.js';
import { LIMIT_OPTIONS, resolveTreeLimits, type TreeLimits } from './limits.js';
import {
  type Check,
  changedFlags,
  checkEach,
  type Definition,
  describeOptions,
  type Option,
  oneOf,
  toFlags,
} from './option.js';
import type { Guarantee } from './reports.js';

export const DEFAULT_GRACE_MS = 2000;
/** How long a default grace can go on, as in src/native/core/shutdown.h. */
export const LONGEST_EXTENSION_MS = 30_000;

/** What is left running when the rest is ended. See docs/sparing.md. */
export interface DaemonOptions {
  /**
   * `'auto'` spares what is the user's, such as a window or a tmux server. `'kill'` ends everything. `'spare'` lets any
   * process leave the tree on purpose (setsid, job breakaway). Default `'auto'`.
   */
  daemons?: 'auto' | 'kill' | 'spare' | undefined;
  /** More programs for `'auto'` to spare, by the name of the executable or the script. */
  spare?: readonly string[] | undefined;
}

/** How a tree is held and ended. */
export interface ContainmentOptions extends DaemonOptions {
  /** How long the root gets to exit once its stdin has ended. By default 2000, and up to 30 s while its output is being read. */
  stdinGraceMs?: number | undefined;
  /**
   * How long the tree gets between SIGTERM and SIGKILL; 0 goes straight to SIGKILL. By default 2000, and up to 30 s while it
   * writes files. On Windows, only for a container and for inner trees.
   */
  termGraceMs?: number | undefined;
  /** `'keep'` lets background jobs outlive the root, until `close()` or the harness's end. Default `'close'`, and `'keep'` in `spawn-contained/child_process`. */
  onRootExit?: 'close' | 'keep' | undefined;
  /** `'namespace'` puts the tree in a PID namespace, on Linux. Default `'default'`. */
  isolation?: 'default' | 'namespace' | undefined;
  /** Keeps `/dev/tty` and Ctrl+C, for ssh and sudo prompts. Default false, and true in `spawn-contained/child_process`. */
  shareTerminal?: boolean | undefined;
  /** A name for the tree, shown by `Scope` and `spawn-contained ps`. At most 256 characters. */
  label?: string | undefined;
  /** Memory, tasks and CPU for the whole tree. There are none by default. */
  limits?: TreeLimits | undefined;
}

type Plain = Exclude<keyof ContainmentOptions, 'limits'>;

type Grace = 'stdinGraceMs' | 'termGraceMs';

/** Containment options, checked and with the defaults filled in. A default grace stays undefined, since it is no deadline. */
export type Containment = { [Name in Exclude<Plain, Grace>]: NonNullable<ContainmentOptions[Name]> } & {
  [Name in Grace]: number | undefined;
} & {
  limits: TreeLimits | undefined;
  trackerOnly: boolean;
};

/** Our tests set this option to run the macOS tracker on Linux. It is no part of the API. */
export const TRACKER_ONLY = Symbol.for('spawn-contained.trackerOnly');

const grace: Check = (name, value) => checkDuration(name, value, undefined);

const DEFINITIONS: Record<Plain, Definition> = {
  stdinGraceMs: ['N', grace, 'time to exit once stdin has ended (default 2000)'],
  termGraceMs: ['N', grace, 'time between SIGTERM and SIGKILL (default 2000)'],
  onRootExit: ['keep', oneOf('close', 'keep'), 'let background jobs outlive the command'],
  daemons: ['kill|spare', oneOf('auto', 'kill', 'spare'), "end what is the user's too, or spare every daemon"],
  spare: ['NAME', checkProgramNames, 'spare this program too; can be repeated'],
  isolation: ['namespace', oneOf('default', 'namespace'), 'use a PID namespace (Linux)'],
  shareTerminal: ['', oneOf(false, true), 'keep /dev/tty and Ctrl+C, for ssh and sudo prompts'],
  label: ['TEXT', (_, value) => checkLabel(value), "name the tree in 'spawn-contained ps'"],
};

/** As `Containment` in src/native/core/containment.h. */
export const OPTIONS: Option[] = describeOptions(DEFINITIONS);

/** Those that it would do harm to misspell. */
export const OPTION_NAMES: string[] = [
  ...Object.keys(DEFINITIONS).filter((name) => name !== 'label'),
  'limits',
  'scope',
];

export const DAEMON_OPTIONS: Option[] = OPTIONS.filter(({ name }) => name === 'daemons' || name === 'spare');

export function resolveContainment(options: ContainmentOptions): Containment {
  const containment = checkEach(OPTIONS, options) as Containment;
  containment.limits = resolveTreeLimits(options.limits);
  containment.trackerOnly = Reflect.get(options, TRACKER_ONLY) === true;
  if (containment.isolation === 'namespace') {
    if (process.platform !== 'linux') {
      throw new ContainedError(
        'ERR_CONTAINED_ISOLATION_REFUSED',
        `isolation: 'namespace' needs Linux, and this is ${process.platform}. Leave it out; capabilities() says what holds here.`,
      );
    }
    if (containment.daemons === 'spare') {
      throw invalidOption(
        'daemons',
        "'auto' or 'kill' with isolation: 'namespace', which nothing can outlive",
        'spare',
      );
    }
  }
  return containment;
}

export function guaranteeOf({ isolation, trackerOnly }: Containment): Guarantee {
  if (process.platform === 'darwin' || trackerOnly) return 'tracked';
  return process.platform === 'win32' || isolation === 'namespace' ? 'kernel' : 'keeper';
}

export function containmentFlags(containment: Containment): string[] {
  const flags = toFlags(OPTIONS, containment);
  if (containment.limits) flags.push(...changedFlags(LIMIT_OPTIONS, containment.limits));
  return containment.trackerOnly ? [...flags, '--tracker-only'] : flags;
}
