import { checkMaySpawn } from '../core/permission.js';
import { explaining } from './failures.js';
import { JobTree } from './job-tree.js';
import { KeeperTree } from './keeper-tree.js';
import type { LaunchRequest, Tree, TreeListener } from './tree.js';

/**
 * Starts a tree, or throws and leaves nothing behind: a `ContainedError`, which reaches the caller as it is, or a
 * `NativeError`, whose `code` is reported the way `child_process.spawn` would.
 */
export function launch(request: LaunchRequest, listener: TreeListener): Tree {
  checkMaySpawn();
  const Backend = process.platform === 'win32' ? JobTree : KeeperTree;
  return explaining(() => new Backend(request, listener));
}
