import { randomUUID } from 'node:crypto';
import { isMainThread } from 'node:worker_threads';
import { explaining } from '../backend/failures.js';
import { keeperPathIfAny } from '../binaries.js';
import { checkDuration, checkKnownOptions } from '../core/checks.js';
import { type Containment, DAEMON_OPTIONS, type DaemonOptions, DEFAULT_GRACE_MS } from '../core/containment.js';
import { ContainedError, invalidOption, show } from '../core/errors.js';
import { GUARD_MARKER_NAME, MARKER_NAME, parseMarker } from '../core/marker.js';
import { checkEach, toFlags } from '../core/option.js';
import { native } from '../native.js';

/** `daemons` and `spare` apply to the server's descendants. What the tree around the server spares is spared too. */
export interface GuardOptions extends DaemonOptions {
  /**
   * How long `onShutdown` and pending replies get before the server is ended. By default 2000, and up to 30 s while the server
   * writes files or its output is being read.
   */
  graceMs?: number | undefined;
  /** Called once when the harness has gone, if the event loop is free to run it. */
  onShutdown?: (() => unknown) | undefined;
}

type DaemonPolicy = Pick<Containment, keyof DaemonOptions>;

const shutdownHandlers: (() => unknown)[] = [];
let activePolicy: DaemonPolicy | undefined;

function onHarnessGone(): void {
  // A reply that can no longer be delivered must not crash the server in the middle of its shutdown.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  for (const handler of shutdownHandlers) {
    (async (): Promise<unknown> => handler())().catch((error) => console.error('onShutdown failed:', error));
  }
}

function start(graceMs: number | undefined, own: DaemonPolicy): DaemonPolicy {
  const id = randomUUID();
  const tree = parseMarker(process.env[MARKER_NAME]);
  const treeSparesDaemons = tree?.daemons === 'spare';
  const policy: DaemonPolicy = {
    daemons: treeSparesDaemons ? 'spare' : own.daemons,
    spare: [...new Set([...own.spare, ...(tree?.spare ?? [])])],
  };
  const request = {
    graceMs: graceMs ?? DEFAULT_GRACE_MS,
    isGraceGiven: graceMs !== undefined,
    marker: `${GUARD_MARKER_NAME}=${id}`,
    flags: toFlags(DAEMON_OPTIONS, policy),
    treeSparesDaemons,
    keeper: keeperPathIfAny(),
  };
  explaining(() => native().startGuard(request, onHarnessGone));
  process.env[GUARD_MARKER_NAME] = id;
  process.on('exit', () => native().finishGuard());
  return policy;
}

function checkIsSpared({ daemons, spare }: DaemonPolicy, active: DaemonPolicy): void {
  const name = spare.find((one) => !active.spare.includes(one));
  if (active.daemons === 'spare' || (daemons !== 'spare' && name === undefined)) return;
  const [what, option] = daemons === 'spare' ? ['daemons', "daemons: 'spare'"] : [show(name), 'spare'];
  throw new ContainedError(
    'ERR_CONTAINED_UNSUPPORTED_OPTION',
    `The guard already runs, and will end ${what}. Give ${option} to the first call of exitWithHarness().`,
  );
}

/**
 * For a stdio server: ends this process and its descendants once its harness has died or hung up stdin, even if the
 * event loop is blocked. Call it before starting any helper. A later call only adds its `onShutdown`.
 */
export function exitWithHarness(options: GuardOptions = {}): void {
  checkKnownOptions('exitWithHarness()', options, ['graceMs', 'onShutdown', 'daemons', 'spare']);
  const policy = checkEach(DAEMON_OPTIONS, options) as DaemonPolicy;
  const graceMs = checkDuration('graceMs', options.graceMs, undefined);
  const { onShutdown } = options;
  if (onShutdown !== undefined && typeof onShutdown !== 'function') {
    throw invalidOption('onShutdown', 'a function', onShutdown);
  }
  if (!isMainThread) {
    throw new ContainedError(
      'ERR_CONTAINED_UNSUPPORTED_OPTION',
      'exitWithHarness() ends the whole process, so call it on the main thread rather than in a Worker.',
    );
  }
  activePolicy ??= start(graceMs, policy);
  checkIsSpared(policy, activePolicy);
  if (onShutdown) shutdownHandlers.push(onShutdown);
}
