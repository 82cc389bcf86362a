import { checkKnownOptions } from './checks.js';
import type { Option } from './containment.js';
import { invalidOption } from './errors.js';

/** For the whole tree. One that is left out, or 0, is no limit. See docs/limits.md. */
export interface TreeLimits {
  /** A tree that passes this is ended. At least 1 MiB. */
  memoryBytes?: number | undefined;
  /** Processes and their threads; on Windows, processes alone. A tree that passes this is ended. */
  tasks?: number | undefined;
  /** The tree is slowed to this. 100 is one core. */
  cpuPercent?: number | undefined;
}

/** Who holds a tree to its limits. */
export type Enforcement = 'kernel' | 'sampled';
export type LimitHit = 'memory' | 'tasks';

function between(least: number, most: number): Option['check'] {
  return (name, value = 0) => {
    if (value === 0 || (typeof value === 'number' && value >= least && value <= most)) return Math.floor(value);
    throw invalidOption(`limits.${name}`, `a number from ${least} to ${most}, or 0 for no limit`, value);
  };
}

/** As `Limits` in src/native/core/limits.h. */
export const LIMIT_OPTIONS: Option[] = [
  {
    name: 'memoryBytes',
    flag: 'max-memory',
    value: 'SIZE',
    check: between(2 ** 20, 2 ** 50),
    help: 'end a tree that uses more memory: 512M, 2G',
  },
  {
    name: 'tasks',
    flag: 'max-tasks',
    value: 'N',
    check: between(1, 2 ** 22),
    help: 'end a tree that has more processes and threads',
  },
  {
    name: 'cpuPercent',
    flag: 'max-cpu',
    value: 'N',
    check: between(1, 1e6),
    help: 'slow a tree to this percentage of one core',
  },
];

/** Nothing unless it sets a limit. */
export function resolveTreeLimits(limits: unknown): TreeLimits | undefined {
  if (limits === undefined) return undefined;
  checkKnownOptions(
    'limits',
    limits,
    LIMIT_OPTIONS.map(({ name }) => name),
  );
  const checked = LIMIT_OPTIONS.map(({ name, check }) => [name, check(name, Reflect.get(limits as object, name))]);
  return checked.some(([, value]) => value) ? Object.fromEntries(checked) : undefined;
}

/** What follows the subject, in a sentence about a tree. */
export function describeLimitHit(hit: LimitHit): string {
  return `passed its ${hit === 'memory' ? 'memory' : 'task'} limit, and was ended`;
}
