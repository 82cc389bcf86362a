// The program that the wrapper runs while a server that may sleep is awake. The build makes it one file.

import { dirname } from 'node:path';
import { pinAddon } from '../binaries.js';
import { resolveContainment, TRACKER_ONLY } from '../core/containment.js';
import { parseRunFlags, type RunOptions } from '../core/run-flags.js';
import { resolveSleep, type SleepSettings } from '../core/sleep-options.js';
import { native } from '../native.js';
import type { Memory } from '../sleep/memory.js';
import { spawnContained } from '../spawn/spawn.js';
import { IS_SERVER } from '../spawn/types.js';
import { Relay } from './relay.js';
import { readWakingBytes, report, takeOrders } from './wrapper.js';

const TRACKER_FLAG = '--tracker-only';

/** What one relay leaves for the next, so that a wake need not work it out again. */
interface State {
  addon: string;
  given: RunOptions;
  memory: Memory;
}

/** On Windows a name may start with '='. */
function toEnvironment(pairs: string[]): NodeJS.ProcessEnv {
  return Object.fromEntries(pairs.map((pair) => /^(.[^=]*)=?(.*)$/s.exec(pair)?.slice(1) ?? []));
}

function leave(...lastWords: string[]): void {
  report(...lastWords);
  process.exit(0);
}

// With shareTerminal we are in the harness's group. The wrapper passes on those that are meant for the server.
for (const signal of ['SIGINT', 'SIGQUIT', 'SIGHUP']) process.on(signal, () => {});

takeOrders(({ flags, command: [command = '', ...args], env, state }) => {
  const last: State | undefined = state ? JSON.parse(state) : undefined;
  const addon = pinAddon(dirname(process.argv[1] as string), last?.addon);
  const given = last?.given ?? parseRunFlags(flags.filter((flag) => flag !== TRACKER_FLAG));
  const options = { ...given, [IS_SERVER]: true as const, [TRACKER_ONLY]: flags.includes(TRACKER_FLAG) };
  const { stdinGraceMs } = resolveContainment(options);
  // If this Node cannot load the addon, the wrapper can still try another, or do without.
  native();
  report('ready');
  const relay = new Relay({
    command,
    settings: resolveSleep(options) as SleepSettings,
    stdinGraceMs,
    wake: last && { memory: last.memory, bytes: readWakingBytes() },
    spawn: () => spawnContained(command, args, { ...options, env: toEnvironment(env), stdio: 'pipe' }),
    sleep: (memory) => leave('sleep', JSON.stringify({ addon, given, memory } satisfies State)),
    exit: ({ code, signal }) => leave('exit', String(code), String(signal)),
  });
  const close = (): void => void relay.orderClose();
  process.on('SIGTERM', close);
  return { signal: (signal) => relay.signal(signal), close, killed: () => relay.onWrapperKilled() };
});
