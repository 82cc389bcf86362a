import { checkKnownOptions } from './checks.js';
import { type ContainedError, invalidOption } from './errors.js';
import { checkEach, type Option } from './option.js';

/** For the whole tree. One that is left out, or 0, is no limit. See docs/limits.md. */
export interface TreeLimits {
  /** A tree that passes this is ended. At least 1 MiB. */
  memoryBytes?: number | undefined;
  /** Processes and their threads; on Windows, processes alone. A tree that passes this is ended. */
  tasks?: number | undefined;
  /** The tree is slowed to this. 100 is one core. */
  cpuPercent?: number | undefined;
}

export type LimitHit = NonNullable<ContainedError['limitHit']>;

/** Who holds a tree to its limits. */
export type Enforcement = 'kernel' | 'sampled';

function between(least: number, most: number): Option['check'] {
  return (name, value = 0) => {
    if (value === 0 || (typeof value === 'number' && value >= least && value <= most)) return Math.floor(value);
    throw invalidOption(`limits.${name}`, `a number from ${least} to ${most}, or 0 for no limit`, value);
  };
}

/** As `Limits` in src/native/core/containment.h. */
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

/** Nothing unless it sets a limit. A bad name or value throws, unless `onBadValue` is given: then the others still hold. */
export function resolveTreeLimits(limits: unknown, onBadValue?: (error: Error) => void): TreeLimits | undefined {
  if (limits === undefined) return undefined;
  const names = LIMIT_OPTIONS.map(({ name }) => name);
  try {
    checkKnownOptions('limits', limits, names);
  } catch (error) {
    if (!onBadValue) throw error;
    onBadValue(error as Error);
  }
  const checked = checkEach(LIMIT_OPTIONS, Object(limits), onBadValue);
  return Object.values(checked).some(Boolean) ? checked : undefined;
}

/** What follows the subject, in a sentence about a tree. */
export function describeLimitHit(hit: LimitHit): string {
  return `passed its ${hit === 'memory' ? 'memory' : 'task'} limit, and was ended`;
}
