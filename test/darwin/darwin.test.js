// The Darwin sources, run against the model of xnu in this folder. A model is not macOS.
import { execFile } from 'node:child_process';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { root } from '../../scripts/toolchain.js';
import { perTier } from '../support/tier.js';
import { buildModel, DARWIN_SOURCES, objectOf } from './build.js';

const SEEDS = Number(process.env.HISTORIES ?? perTier(200, 400, 10_000));
/** There are a dozen denials, and a keeper that meets one spends much of its shutdown in asking again. */
const SEEDS_PER_DENIAL = Math.min(SEEDS, 1500);
/** Each is the first, or the last, with some rule. */
const VERSIONS = ['12', '13', '14.2', '15.4'];
/** A denial of these leaves nothing to follow a tree with. `others` is every question about another process. */
const VITAL_CALLS = ['proc_listpids', 'proc_pidinfo', 'others', 'kqueue', 'kevent', 'EVFILT_PROC'];
const OTHER_CALLS = ['coalitions', 'proc_pidfdinfo', 'kern.procargs2', 'kern.proc.pid', 'hw.tbfrequency'];

const output = async (...call) => (await promisify(execFile)(...call)).stdout;
let built;
let counts;

beforeAll(async () => {
  built = await buildModel();
  counts = mkdtempSync(join(tmpdir(), 'spawn-contained-'));
});
afterAll(() => counts && rmSync(counts, { recursive: true }));

/** What a scene counted, on a Mac with SIP and apps, and with these switches. */
async function play(scene, ...switches) {
  const env = { GCOV_PREFIX: counts, GCOV_PREFIX_STRIP: '99' };
  return JSON.parse(await output(join(built, 'xnu'), [scene, 'sip', 'apps', ...switches], { env }));
}

const seeds = (count) => [`seed=${process.env.SEED ?? 1}`, `seeds=${count}`];

describe.concurrent('over seeded histories', () => {
  test.for(VERSIONS)('on macOS %s the tracker claims no outsider', async (version, { expect }) => {
    const { claims, controlByPid, controlByMarker, misnamed, ...faults } = await play(
      'trackers',
      `macos=${version}`,
      ...seeds(SEEDS),
    );
    expect(faults).toEqual({ outsidersClaimed: 0, missedWhenPrompt: 0, firstBadSeed: -1 });
    // The last two are what a tracker that trusted a pid, or the marker, would have claimed.
    for (const count of [claims, controlByPid, controlByMarker]) expect(count).toBeGreaterThan(SEEDS);
    // The debugger's outsiders, which the histories excuse, must stay too few to hide anything.
    expect(misnamed).toBeLessThan(SEEDS / 50);
  });

  test.for(VERSIONS)('on macOS %s a keeper ends its tree, and nothing else', async (version, { expect }) => {
    const { started, signals, ...faults } = await play('keepers', `macos=${version}`, ...seeds(2 * SEEDS));
    expect(faults).toEqual({
      outsidersSignalled: 0,
      leftWhenPrompt: 0,
      keepersLeft: 0,
      unreported: 0,
      firstBadSeed: -1,
    });
    expect(signals).toBeGreaterThan(started);
  });

  test.for([...VITAL_CALLS, ...OTHER_CALLS, 'signal'])(
    'once %s is denied, no keeper stays and no outsider is signalled',
    async (call, { expect }) => {
      const totals = await play('keepers', `deny=${call}`, ...seeds(SEEDS_PER_DENIAL));
      expect(totals).toMatchObject({ outsidersSignalled: 0, keepersLeft: 0, firstBadSeed: -1 });
      expect(totals.started).toBeGreaterThan(SEEDS_PER_DENIAL / 2);
    },
  );
});

describe('in a sandbox', () => {
  test.for(VITAL_CALLS)('without %s the start fails at once, and nothing is left', async (call) => {
    const totals = await play('sandbox', `deny=${call}`);
    expect(totals).toMatchObject({ refusedWith: constants.errno.EPERM, rootAlive: 0, keepersLeft: 0 });
    expect(totals.refusedAfterMs).toBeLessThan(100);
  });

  test.for(OTHER_CALLS)('without %s the tree runs, and is ended', async (call) => {
    const totals = await play('sandbox', `deny=${call}`);
    expect(totals).toMatchObject({ ran: 1, refusedWith: 0, rootAlive: 0, survivors: 0, keepersLeft: 0 });
  });

  test('a keeper that may not signal reports its survivor, and leaves', async () => {
    expect(await play('sandbox', 'deny=signal')).toMatchObject({ rootAlive: 1, survivors: 1, keepersLeft: 0 });
  });
});

describe('a tree', () => {
  test.for(VERSIONS)('on macOS %s takes its orphan along, and no app that a sign-in opened', async (version) => {
    expect(await play('sign-in', `macos=${version}`)).toEqual({ appsAlive: 4, orphanAlive: 0, keepersLeft: 0 });
  });

  test('gives that orphan up where coalitions are hidden', async () => {
    expect(await play('sign-in', 'deny=coalitions')).toEqual({ appsAlive: 4, orphanAlive: 1, keepersLeft: 0 });
  });

  test.for([
    ['12', 0],
    ['13', 1],
    ['15.3', 1],
    ['15.4', 0],
  ])('on macOS %s loses %d daemon to one fork, setsid and an exec', async ([version, daemonAlive]) => {
    expect(await play('quick-daemon', `macos=${version}`)).toEqual({ daemonAlive, bystanderAlive: 1 });
  });

  test('keeps a filter for a slow reader, and no longer', async () => {
    expect(await play('slow-reader')).toEqual({ outlastedGraces: 1, idleFilterAlive: 0 });
  });

  test('is sampled for its memory, and refused a limit on CPU', async () => {
    expect(await play('limits')).toEqual({
      blamesLimit: 1,
      isSampled: 1,
      namesMemory: 1,
      childAlive: 0,
      harnessAlive: 1,
    });
  });

  test('is refused a PID namespace', async () => {
    expect(await play('namespace')).toEqual({ ran: 0, blamesNamespace: 1 });
  });

  test('is swept after a killed keeper, as far as there is proof', async () => {
    expect(await play('lost-keeper')).toEqual({ childAlive: 0, browserAlive: 1, onlyDaemonReported: 1 });
  });

  test('costs at most 1,000 calls for a rescan of 700 processes', async ({ annotate }) => {
    const totals = await play('rescan');
    await annotate(JSON.stringify(totals));
    expect(totals).toMatchObject({ processes: 700, members: 16 });
    expect(Math.max(totals.rescan, totals.rescanWithNewcomers)).toBeLessThanOrEqual(1000);
  });
});

describe('what is spared', () => {
  const THE_USERS = { window: 1, tmux: 1, pane: 1, asker: 1, unixDaemon: 1, tcpDaemon: 1 };
  const THE_SERVERS = { server: 0, stray: 0, automated: 0, gpuProcess: 0, idleDaemon: 0, python: 0, ownersDaemon: 0 };
  const PATHS = ['keeper', 'guard', 'sweep', 'reap'];

  test.for(PATHS.flatMap((path) => VERSIONS.map((version) => [path, version])))(
    "the %s on macOS %s spares what is the user's, and ends the rest",
    async ([path, version]) => {
      // `reap` cannot tell the root, so to it a server with a client is a daemon in use.
      const server = Number(path === 'reap');
      expect(await play(`sparing-${path}`, `macos=${version}`)).toEqual({ ...THE_USERS, ...THE_SERVERS, server });
    },
  );

  test("control: daemons: 'kill' ends them all", async () => {
    expect(new Set(Object.values(await play('sparing-nothing')))).toEqual(new Set([0]));
  });

  test('each daemon is ended about 10 s after its own last client, and the watcher then leaves', async () => {
    const { unixUnusedMs, tcpUnusedMs, ...rest } = await play('watcher');
    for (const ms of [unixUnusedMs, tcpUnusedMs]) expect(Math.abs(ms - 10_500)).toBeLessThan(1000);
    expect(rest).toEqual({ window: 1, tmux: 1, outsider: 1 });
  });

  test('a default grace waits for a checkpoint, for 30 s at most, and for nothing else', async () => {
    const { checkpointFinished, ...killedAfterMs } = await play('checkpoint');
    expect(checkpointFinished).toBe(1);
    const seconds = Object.entries(killedAfterMs).map(([name, ms]) => [name, Math.round(ms / 1000)]);
    expect(Object.fromEntries(seconds)).toEqual({ endlessWriter: 32, spinner: 4, writerWithDeadline: 4 });
  });
});

test("the guard ends `sh -c 'sleep 60 &'`, whose marker SIP hides, and only by following forks", async () => {
  expect(await play('guard')).toEqual({ helperAlive: 0, bystanderAlive: 1, stepsLeft: 0 });
  expect(await play('guard', 'deny=NOTE_FORK')).toEqual({ helperAlive: 1, bystanderAlive: 1, stepsLeft: 0 });
});

describe('single calls', () => {
  test.for([
    ['14.1', 0],
    ['14.2', 1],
  ])('on macOS %s, %d process that takes the pid during a signal survives it', async ([version, heirOfPidAlive]) => {
    const totals = await play('signals', `macos=${version}`);
    expect(totals).toEqual({ heirOfPidAlive, reachesAfterExec: 1, otherUserDenied: 1, probeIsHarmless: 1 });
  });

  test.for(['macos=15.4', 'rosetta', 'deny=hw.tbfrequency'])('a process is described, with %s', async (choice) => {
    expect(await play('description', choice)).toEqual({
      cpuMs: 3000,
      startIsRight: 1,
      namesAreRight: 1,
      argumentsAreWhole: 1,
      variables: 0,
      machineIsNamed: 1,
      unlisted: 0,
    });
  });

  test('the other end of each kind of descriptor is found', async () => {
    const [unknown, notPiped, connected, backlog, gone] = [0, 10, 20, 21, 30];
    expect(await play('peers')).toEqual({
      ...{ pipe: connected, socket: connected, pipeWithInput: backlog, socketWithInput: backlog, fullSocket: backlog },
      ...{ brokenPipe: gone, brokenSocket: gone, fifo: notPiped, file: notPiped, tcp: notPiped, closed: notPiped },
      ...{ anotherUsers: unknown, readable: 1, writable: 3 },
    });
  });

  test('a root answers for its own privacy grants only where a wrapper otherwise would', async () => {
    expect(await play('responsibleHarness')).toEqual({ isMissing: 1, isDisclaimed: 0 });
    expect(await play('responsibleWrapper')).toEqual({ isMissing: 1, isDisclaimed: 1 });
  });

  test('an exit is told whenever it happened, and only then', async () => {
    const told = { ofTheLiving: 0, ofAnEarlierHolder: 1, asItHappens: 1, afterwards: 1, whenRaised: 1 };
    expect(await play('exits')).toEqual(told);
  });
});

// It must come last, and needs all the tests above to have run.
test('these tests execute at least 90% of the lines of the Darwin sources', async ({ annotate }) => {
  const lines = [];
  for (const source of DARWIN_SOURCES) {
    const notes = objectOf(source).replace(/o$/, 'gcno');
    copyFileSync(join(built, notes), join(counts, notes));
    const { files } = JSON.parse(
      await output('gcov', ['--json-format', '--stdout', join(counts, notes)], { cwd: root }),
    );
    const own = files.find(({ file }) => file === source).lines;
    const executed = new Set(own.filter(({ count }) => count > 0).map((line) => line.line_number));
    lines.push(
      ...[...new Set(own.map((line) => line.line_number))].map((number) => ({
        source,
        number,
        ran: executed.has(number),
      })),
    );
  }
  const missed = lines.filter(({ ran }) => !ran).map(({ source, number }) => `${source}:${number}`);
  await annotate(`${lines.length - missed.length} of ${lines.length} lines`);
  expect(missed.length / lines.length, missed.join('\n')).toBeLessThanOrEqual(0.1);
});
