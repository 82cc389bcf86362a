import { isOptions } from '../spawn/arguments.js';
import type { SpawnContainedOptions } from '../spawn/options.js';
import { checkSpawnCall } from '../spawn/options.js';
import { type spawnContained, start } from '../spawn/spawn.js';

/** As `child_process.spawn`. What the command leaves running lives until its scope or this thread ends. */
export const spawn = ((command: string, second?: unknown, third: SpawnContainedOptions = {}) => {
  const [args, options] = isOptions(second) ? [[], second] : [second, third];
  return start(checkSpawnCall(command, args, options, { isStandIn: true }), options);
}) as typeof spawnContained;
