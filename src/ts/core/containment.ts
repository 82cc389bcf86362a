import { checkChoice, checkDuration, checkLabel } from './checks.js';
import { ContainedError, invalidOption } from './errors.js';
import { LIMIT_OPTIONS, resolveTreeLimits, type TreeLimits } from './limits.js';
import type { Guarantee } from './reports.js';

/** How a tree is held and ended. */
export interface ContainmentOptions {
  /** How long the root gets to exit once its stdin has ended. Default 2000. */
  stdinGraceMs?: number | undefined;
  /** How long the tree gets between SIGTERM and SIGKILL; 0 goes straight to SIGKILL. Default 2000. On Windows, only for a container. */
  termGraceMs?: number | undefined;
  /** `'keep'` lets background jobs outlive the root, until `close()` or the harness's end. Default `'close'`. */
  onRootExit?: 'close' | 'keep' | undefined;
  /** `'spare'` lets a process leave the tree on purpose (setsid, job breakaway). Default `'kill'`. */
  daemons?: 'kill' | 'spare' | undefined;
  /** `'namespace'` puts the tree in a PID namespace, on Linux. Default `'default'`. */
  isolation?: 'default' | 'namespace' | undefined;
  /** Keeps `/dev/tty` and Ctrl+C, for ssh and sudo prompts. Default false. */
  shareTerminal?: boolean | undefined;
  /** A name for the tree, shown by `Scope` and `spawn-contained ps`. At most 256 characters. */
  label?: string | undefined;
  /** Memory, tasks and CPU for the whole tree. There are none by default. */
  limits?: TreeLimits | undefined;
}

type Plain = Exclude<keyof ContainmentOptions, 'limits'>;

/** Containment options, checked and with the defaults filled in. */
export type Containment = { [Name in Plain]: NonNullable<ContainmentOptions[Name]> } & {
  limits: TreeLimits | undefined;
  trackerOnly: boolean;
};

/** Our tests set this option to run the macOS tracker on Linux. It is no part of the API. */
export const TRACKER_ONLY = Symbol.for('spawn-contained.trackerOnly');

type Check = (name: string, value: unknown) => unknown;
/** How `run --help` shows its value (N is a number, TIME and SIZE have a unit, '' is a switch), and a check that fills in the default. */
export type Definition = [value: string, check: Check, help: string];

const grace: Check = (name, value) => checkDuration(name, value, 2000);

export function oneOf(...choices: [unknown, unknown]): Check {
  return (name, value) => checkChoice(name, value, choices);
}

const DEFINITIONS: Record<Plain, Definition> = {
  stdinGraceMs: ['N', grace, 'time to exit once stdin has ended (default 2000)'],
  termGraceMs: ['N', grace, 'time between SIGTERM and SIGKILL (default 2000)'],
  onRootExit: ['keep', oneOf('close', 'keep'), 'let background jobs outlive the command'],
  daemons: ['spare', oneOf('kill', 'spare'), 'let a process leave the tree on purpose'],
  isolation: ['namespace', oneOf('default', 'namespace'), 'use a PID namespace (Linux)'],
  shareTerminal: ['', oneOf(false, true), 'keep /dev/tty and Ctrl+C, for ssh and sudo prompts'],
  label: ['TEXT', (_, value) => checkLabel(value), "name the tree in 'spawn-contained ps'"],
};

export interface Option {
  name: string;
  flag: string;
  value: string;
  check: Check;
  help: string;
}

/** Each has a flag of the same name, less its unit where the value has one. */
export function describeOptions(definitions: Record<string, Definition>): Option[] {
  return Object.entries(definitions).map(([name, [value, check, help]]) => {
    const words = value === 'TIME' ? name.replace(/Ms$/, '') : name;
    return { name, flag: words.replace(/[A-Z]/g, '-$&').toLowerCase(), value, check, help };
  });
}

/** As `Containment` in src/native/core/containment.h. */
export const OPTIONS: Option[] = describeOptions(DEFINITIONS);

export function resolveContainment(options: ContainmentOptions): Containment {
  const checked = OPTIONS.map(({ name, check }) => [name, check(name, Reflect.get(options, name))]);
  const containment = Object.fromEntries(checked) as Containment;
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
      throw invalidOption('daemons', "'kill' with isolation: 'namespace', which nothing can outlive", 'spare');
    }
  }
  return containment;
}

export function guaranteeOf({ isolation, trackerOnly }: Containment): Guarantee {
  if (process.platform === 'darwin' || trackerOnly) return 'tracked';
  return process.platform === 'win32' || isolation === 'namespace' ? 'kernel' : 'keeper';
}

/** The form that native code reads. */
export function toFlags(options: Option[], values: object): string[] {
  return options.flatMap(({ name, flag, value: kind }) => {
    const value = Reflect.get(values, name);
    if (value === false || value === '') return [];
    return value === true ? `--${flag}` : `--${flag}=${value}${kind === 'TIME' ? 'ms' : ''}`;
  });
}

/** Checks each value, and leaves out the defaults. */
export function changedFlags(options: Option[], values: object): string[] {
  const isChanged = ({ name, check }: Option): boolean =>
    check(name, Reflect.get(values, name)) !== check(name, undefined);
  return toFlags(options.filter(isChanged), values);
}

export function containmentFlags(containment: Containment): string[] {
  const flags = toFlags(OPTIONS, containment);
  if (containment.limits) flags.push(...changedFlags(LIMIT_OPTIONS, containment.limits));
  return containment.trackerOnly ? [...flags, '--tracker-only'] : flags;
}
