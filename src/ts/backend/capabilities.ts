import { keeperPath } from '../binaries.js';
import type { ContainmentOptions } from '../core/containment.js';
import { containmentFlags, guaranteeOf, resolveContainment } from '../core/containment.js';
import { checkMaySpawn } from '../core/permission.js';
import type { Guarantee } from '../core/reports.js';
import { native } from '../native.js';
import { explaining } from './failures.js';
import { checkRuntimeTakes } from './job-addon.js';
import { posix } from './keeper-addon.js';

export interface Capability {
  available: boolean;
  /** How the guarantee is given, or why it is not. */
  reason: string;
}

export interface Capabilities {
  /** What `spawnContained()` gives with default options, or null if it cannot run here. */
  guarantee: Guarantee | null;
  guarantees: Record<Guarantee, Capability>;
}

function refused(reason: string): Capability {
  return { available: false, reason };
}

/** Sets up a real tree with nothing in it. */
function probe(options: ContainmentOptions, reason: string): Capability {
  try {
    checkMaySpawn();
    native();
    const keeper = keeperPath();
    if (process.platform === 'win32') {
      checkRuntimeTakes(['pipe']);
    } else {
      const flags = containmentFlags(resolveContainment(options));
      explaining(() => posix().probeKeeper(keeper, flags));
    }
    return { available: true, reason };
  } catch (error) {
    return refused((error as Error).message);
  }
}

function guarantees(): Capabilities['guarantees'] {
  if (process.platform === 'win32') {
    const unneeded = refused('Windows gives the stronger guarantee.');
    return {
      kernel: probe({}, 'Each tree runs in a kill-on-close Job Object, which ends with the harness and its keeper.'),
      keeper: unneeded,
      tracked: unneeded,
    };
  }
  if (process.platform === 'darwin') {
    return {
      kernel: refused('macOS has neither Job Objects nor PID namespaces.'),
      keeper: refused('macOS has no subreaper.'),
      tracked: probe({}, 'A keeper follows forks, and ends every process that it can prove to be in the tree.'),
    };
  }
  return {
    kernel: probe({ isolation: 'namespace' }, "With isolation: 'namespace', the tree runs in a PID namespace."),
    keeper: probe({}, 'A keeper is the subreaper of each tree, and outlives the harness to end it.'),
    tracked: refused('Only macOS uses the tracking keeper.'),
  };
}

/** Which guarantees this machine gives, and why not the others. It tries each, blocks for a moment, and never throws. */
export function capabilities(): Capabilities {
  const offered = guarantees();
  const usual = guaranteeOf(resolveContainment({}));
  return { guarantee: offered[usual].available ? usual : null, guarantees: offered };
}
