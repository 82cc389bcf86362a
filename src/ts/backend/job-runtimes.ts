// On Windows the addon hands pipes to the runtime, and takes descriptors from it, as only Node fully allows.
import { ContainedError } from '../core/errors.js';
import type { StdioSlot } from './tree.js';

/** Deno lacks libuv's calls for both. Bun has them, but never reads from the pipe. */
export function checkRuntimeTakes(stdio: StdioSlot[]): void {
  const { bun, deno } = process.versions;
  const works = (slot: StdioSlot): boolean => slot === 'ignore' || (!deno && (!bun || typeof slot === 'number'));
  if (stdio.every(works)) return;
  throw new ContainedError(
    'ERR_CONTAINED_UNSUPPORTED_PLATFORM',
    `On Windows, ${deno ? 'Deno' : 'Bun'} cannot connect to a contained command's stdio. Give the result of ` +
      'containCommand() to child_process.spawn() or to your MCP client, or run on Node.',
  );
}
