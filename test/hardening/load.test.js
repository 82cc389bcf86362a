import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';
import { Scope, spawnContained } from 'spawn-contained';
import { exec, execSync } from 'spawn-contained/child_process';
import { beforeAll, describe, expect, test } from 'vitest';
import { native } from '../../dist/native.js';
import { childrenOf, darwin, descriptorCount, linux, nextLine, outcome, windows } from '../support/index.js';
import { perTier } from '../support/tier.js';

// A small Mac allows a user 1,333 processes.
const scaled = (count) => (!linux || process.env.SANITIZER ? Math.max(count / 10, 10) : count);
const CYCLES = scaled(perTier(400, 2000, 10_000));
const COMMANDS = windows ? 20 : 1000;
const TREES = scaled(perTier(50, 200, 500));
const WORKERS = scaled(perTier(20, 100, 200));

const shell = (posix, cmd) => (windows ? [process.env.ComSpec, ['/d', '/c', cmd]] : ['sh', ['-c', posix]]);
const brief = windows ? shell('', 'exit') : ['true', []];
const waiting = shell('echo up; exec sleep 60', 'echo up& pause');
const branching = shell('sleep 60 & echo up; wait', 'cmd /d /c echo up^& pause');

// System Integrity Protection hides the environment of sh and sleep, which is how these tests find them.
const isBlind = darwin && spawnSync('csrutil', ['status'], { encoding: 'utf8' }).stdout.includes('status: enabled');

/** Live processes that carry a marker of this process's, whoever their parent is by now. */
function marked() {
  const ours = new RegExp(`^SPAWN_CONTAINED=[12]:[^:]+:${process.pid}:`);
  // On Windows a tree's console host inherits the marker, but is no member.
  const processes = native()
    .listProcesses()
    .filter(({ name }) => name !== 'conhost.exe');
  return processes.filter(({ pid }) =>
    native()
      .readEnvironment(pid)
      .some((pair) => ours.test(pair)),
  );
}

// Handles and threads on Windows are counted in test/windows.
const resources = () => ({
  processes: marked().length,
  ...(!windows && { children: childrenOf(process.pid).length }),
  ...(linux && { descriptors: descriptorCount(), threads: readdirSync('/proc/self/task').length }),
});

async function terminateInMidSpawn(delayMs) {
  const pids = new Int32Array(new SharedArrayBuffer(4 * 20));
  const workerData = { command: waiting, pids };
  const worker = new Worker(new URL('fixtures/spawning-worker.js', import.meta.url), { workerData });
  await once(worker, 'message');
  for (const end = Date.now() + 30_000; pids[0] === 0 && Date.now() < end; ) Atomics.wait(pids, 0, 0, 0.2);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delayMs);
  await worker.terminate();
  return pids.at(-1) === 0;
}

describe.skipIf(isBlind)('no process, zombie, descriptor or thread is left', { timeout: 600_000 }, () => {
  let baseline;
  beforeAll(async () => {
    const child = spawnContained(...brief);
    await Promise.all([outcome(child), child.closed]);
    baseline = resources();
  });

  test(`by ${CYCLES} spawn-and-close cycles`, async () => {
    const lane = async () => {
      for (let cycle = 0; cycle < CYCLES / 4; cycle++) {
        const child = spawnContained(...(cycle % 2 ? brief : waiting), { stdinGraceMs: 0 });
        const closed = once(child, 'close');
        // Wine's server can crash when a job is terminated while a member is still starting its console.
        if (windows) await (cycle % 2 ? closed : nextLine(child.stdout));
        await Promise.all([closed, child.close()]);
      }
    };
    await Promise.all([lane(), lane(), lane(), lane()]);
    await expect.poll(resources).toEqual(baseline);
  });

  test(`by ${COMMANDS} commands that start no background job, which need no close()`, async () => {
    for (let command = 0; command < COMMANDS; command++) {
      if (command % 10 === 0) execSync('echo a');
      else await promisify(exec)('echo a');
    }
    await expect.poll(resources).toEqual(baseline);
  });

  test(`by ${TREES} live trees at once`, async () => {
    const scope = new Scope();
    const trees = Array.from({ length: TREES }, () => spawnContained(...branching, { scope, stdinGraceMs: 0 }));
    await Promise.all(trees.map((tree) => nextLine(tree.stdout)));
    const busy = resources();
    expect(busy.processes).toBeGreaterThanOrEqual(trees.length);
    if (linux) expect(busy.threads).toBe(baseline.threads);
    expect((await scope.close()).flatMap(({ survivors }) => survivors)).toEqual([]);
    await expect.poll(resources).toEqual(baseline);
  });

  test(`by ${WORKERS} Workers terminated in mid-spawn`, async () => {
    let interrupted = 0;
    for (let round = 0; round < WORKERS; round++) interrupted += await terminateInMidSpawn((round * 0.37) % 5);
    expect(interrupted).toBeGreaterThan(WORKERS / 2);
    await expect.poll(resources).toEqual(baseline);
  });
});

test.skipIf(isBlind)("only its owner's end ends a tree, not that of another thread", async () => {
  const child = spawnContained(...waiting, { stdinGraceMs: 0 });
  await terminateInMidSpawn(0);
  await expect.poll(() => marked().map(({ pid }) => pid)).toEqual([child.pid]);
  await child.close();
});
