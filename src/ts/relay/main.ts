// The program that the wrapper runs while a server that may sleep is awake. The build makes it one file.

import { dirname } from 'node:path';
import { posix } from '../backend/keeper-addon.js';
import { preferCopies } from '../binaries.js';
import type { SessionState } from '../connection/session-state.js';
import { TRACKER_ONLY } from '../core/containment.js';
import { resolveSleep } from '../core/sleep-options.js';
import { native } from '../native.js';
import { spawnServer } from '../spawn/spawn.js';
import { parseRunFlags } from '../wrapper/run-flags.js';
import { Relay } from './relay.js';
import { type RelayTask, report, takeOrders, type WrapperListener } from './wrapper.js';

const TRACKER_FLAG = '--tracker-only';

/** What a relay leaves with the wrapper for the next one, which after an npm upgrade may be of a later release. */
interface Saved {
  memory: SessionState;
}

function leave(...lastReport: string[]): void {
  report(...lastReport);
  process.exit(0);
}

function serve({
  flags,
  command: [file = Buffer.alloc(0), ...args],
  env,
  saved,
  maxOpenFiles,
}: RelayTask): WrapperListener {
  preferCopies(dirname(process.argv[1] as string));
  // If this Node cannot load the addon, the wrapper can still try another, or do without.
  native();
  // Node has raised its own limit, which the server would inherit.
  if (maxOpenFiles) posix().setOpenFileLimit(maxOpenFiles);
  const options = parseRunFlags(flags.filter((flag) => flag !== TRACKER_FLAG));
  const command = String(file);
  const spawnOptions = { ...options, env: {}, [TRACKER_ONLY]: flags.includes(TRACKER_FLAG) };
  const exact = { file, argv: [options.argv0 ?? file, ...args], env, hasRealPipes: true };
  report('ready');
  const relay = new Relay({
    command,
    sleep: resolveSleep(options),
    stdinGraceMs: options.stdinGraceMs,
    state: saved ? (JSON.parse(saved) as Saved).memory : undefined,
    spawn: () => spawnServer(command, args.map(String), spawnOptions, exact),
    onSleep: (memory) => leave('sleep', JSON.stringify({ memory } satisfies Saved)),
    onExit: (status) => leave('exit', `${status?.code ?? 0}`, `${status?.signal ?? 0}`, status ? 'awake' : 'asleep'),
  });
  const close = (): void => void relay.orderClose();
  process.on('SIGTERM', close);
  return { signal: (signal) => relay.signal(signal), close, killed: () => relay.onWrapperKilled() };
}

// A signal to our group is not meant for us, and SIGUSR1 would open the debugger. The wrapper passes on the server's.
for (const signal of ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2', 'SIGALRM']) process.on(signal, () => {});

takeOrders(serve);
