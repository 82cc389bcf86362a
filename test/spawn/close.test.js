import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawnContained } from 'spawn-contained';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  childrenOf,
  endless,
  idle,
  isAlive,
  killAfterTest,
  linux,
  nextLine,
  node,
  outcome,
  outlast,
  quick,
  run,
  script,
  startsHelper,
  tempDir,
  windows,
} from '../support/index.js';

/** Starts a script that prints a line when it is ready. */
async function started(code, options) {
  const child = spawnContained(node, script(code), options);
  onTestFinished(() => child.close());
  return [child, await nextLine(child.stdout)];
}

const up = "console.log('up');";

describe('the shutdown', () => {
  test('a root that exits by itself needs no stage', async () => {
    const report = await spawnContained(node, script('process.exit(3)'), endless).closed;
    expect(report).toEqual({
      exitCode: 3,
      signal: null,
      endedBy: 'itself',
      terminated: 0,
      ended: [],
      spared: [],
      survivors: [],
      durationMs: expect.any(Number),
      keeperLost: false,
      limitHit: null,
      cleanupError: null,
    });
  });

  test('a polite root costs no wait, and gets what was written before close()', async () => {
    const child = spawnContained(node, script('process.stdin.pipe(process.stdout)'), endless);
    const result = outcome(child);
    child.stdin.write('x'.repeat(1e6));
    expect(await child.close()).toMatchObject({ exitCode: 0, endedBy: 'stdin', terminated: 0 });
    expect((await result).stdout).toHaveLength(1e6);
  });

  test.skipIf(windows)('SIGTERM comes once, after the stdin grace, and its handler may finish', async () => {
    const handler = "process.on('SIGTERM', () => { console.log('term'); setTimeout(process.exit, 200, 7) });";
    const [child] = await started(`${handler} ${up} ${idle}`, { ...endless, stdinGraceMs: 300 });
    const [report, { stdout }] = await Promise.all([child.close(), outcome(child)]);
    expect(report).toMatchObject({ exitCode: 7, endedBy: 'term', terminated: 1 });
    expect(report.durationMs).toBeGreaterThanOrEqual(499);
    expect(stdout).toBe('term\n');
  });

  test.skipIf(windows)('a stopped root is continued, so that SIGTERM can end it', async () => {
    const [child] = await started(`process.on('SIGTERM', () => process.exit(7)); ${up} ${idle}`, {
      ...endless,
      stdinGraceMs: 0,
    });
    child.kill('SIGSTOP');
    expect(await child.close()).toMatchObject({ exitCode: 7, endedBy: 'term' });
  });

  test('a root that ignores everything is killed, with its helper', async () => {
    const stubborn = "process.on('SIGTERM', () => {});";
    const [child, helper] = await started(`${stubborn} ${startsHelper(stubborn)} ${idle}`, quick);
    expect(await child.close()).toMatchObject({ endedBy: 'kill', terminated: 2, survivors: [] });
    expect([isAlive(child.pid), isAlive(Number(helper))]).toEqual([false, false]);
  });

  test('all callers share one wait, before and after', async () => {
    const [child] = await started(`${up} ${idle}`, quick);
    expect(child.close()).toBe(child.closed);
    expect(await child.close()).toBe(await child.close());
  });

  test('a root that never reads cannot hang close() with queued writes', async () => {
    const [child] = await started(`${up} ${idle}`, quick);
    child.stdin.write(Buffer.alloc(2e7));
    expect((await child.close()).survivors).toEqual([]);
    expect(child.stdin.destroyed).toBe(true);
  });

  test.each(['a timeout', 'an abort'])('%s ends a root that ignores the signal', async (cause) => {
    // The clock stands still until the root has its handler.
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => vi.useRealTimers());
    const aborter = new AbortController();
    setTimeout(() => aborter.abort(), 500);
    const options = cause === 'a timeout' ? { timeout: 500 } : { signal: aborter.signal };
    const [child] = await started(`process.on('SIGTERM', () => {}); ${up} ${idle}`, { ...quick, ...options });
    child.on('error', () => {});
    vi.advanceTimersByTime(500);
    // On Windows every signal terminates.
    expect(await child.closed).toMatchObject(windows ? { signal: 'SIGTERM' } : { signal: 'SIGKILL', endedBy: 'kill' });
    expect(isAlive(child.pid)).toBe(false);
  });

  test.runIf(linux)('the keeper is reaped by the time that `closed` resolves', async () => {
    await spawnContained('true').closed;
    expect(childrenOf(process.pid)).toEqual([]);
  });
});

describe('the graces of one close()', () => {
  const staysUntilSignalled = `${up} ${idle}`;

  test("take the place of the tree's own", async () => {
    const [child] = await started(`process.on('SIGTERM', () => {}); ${staysUntilSignalled}`, endless);
    expect(await child.close({ stdinGraceMs: 0, termGraceMs: 50 })).toMatchObject({ endedBy: 'kill' });
  });

  test('can be longer', async () => {
    const [child] = await started(
      `${up} process.stdin.resume().on('end', () => setTimeout(process.exit, 700, 7))`,
      quick,
    );
    expect(await child.close(endless)).toMatchObject({ exitCode: 7, endedBy: 'stdin' });
  });

  test('hurry a close that has begun', async () => {
    const [child] = await started(staysUntilSignalled, endless);
    const first = child.close();
    expect(child.close({ stdinGraceMs: 0 })).toBe(first);
    expect((await first).terminated).toBe(1);
  });

  test('leave out the stdin grace where there is no pipe to end', async () => {
    const [child] = await started(staysUntilSignalled, { ...endless, stdio: ['ignore', 'pipe', 'inherit'] });
    expect((await child.close()).terminated).toBe(1);
  });

  test('are checked before anything is ended', async () => {
    const [child] = await started(staysUntilSignalled, quick);
    expect(() => child.close({ stdinGraceMs: -1 })).toThrow(/stdinGraceMs must be/);
    expect(() => child.close({ termGrace: 1 })).toThrow("Did you mean 'termGraceMs'?");
    expect(child.stdin.writable).toBe(true);
  });
});

describe('when the root exits', () => {
  const leavesHelper = `${startsHelper('', "'inherit'")} helper.unref();`;

  test('control: child_process leaves the helper', async () => {
    const child = spawn(node, script(leavesHelper));
    const [helper] = await Promise.all([nextLine(child.stdout), once(child, 'exit')]);
    killAfterTest(Number(helper));
    await outlast(spawnContained(node, script(leavesHelper)));
    expect(isAlive(Number(helper))).toBe(true);
  });

  test('a helper that holds stdout is ended, and but for Windows without waiting out the graces', async () => {
    const child = spawnContained(node, script(leavesHelper), windows ? quick : endless);
    const { stdout, code } = await outcome(child);
    expect(await child.closed).toMatchObject({ exitCode: 0, terminated: 1 });
    expect([code, isAlive(Number(stdout))]).toEqual([0, false]);
  });

  test("onRootExit: 'keep' leaves it until close()", async () => {
    const child = spawnContained(node, script(leavesHelper), { ...quick, onRootExit: 'keep' });
    const [helper] = await Promise.all([nextLine(child.stdout), once(child, 'exit')]);
    expect((await child.processes()).map(({ pid }) => pid)).toEqual([Number(helper)]);
    expect(await child.close()).toMatchObject({ exitCode: 0, terminated: 1 });
    expect(isAlive(Number(helper))).toBe(false);
  });

  test("onRootExit: 'keep' is closed when the last job ends", async () => {
    const [child, helper] = await started(leavesHelper, { ...endless, onRootExit: 'keep' });
    await expect.poll(() => child.exitCode).toBe(0);
    process.kill(Number(helper), 'SIGKILL');
    expect(await child.closed).toMatchObject({ endedBy: 'itself', terminated: 0 });
  });
});

describe.skipIf(windows)('output that is still in a filter when the root exits', () => {
  const bash = (code) => spawnContained('bash', ['-c', code], endless);

  test.each([
    ['tee', 'exec > >(tee /dev/null)'],
    ['a slow filter', 'exec > >(sleep 0.3; cat)'],
    ['a chain of filters', 'exec > >(cat | (sleep 0.3; cat) | cat)'],
  ])('arrives through %s', async (_, redirect) => {
    const results = await Promise.all(Array.from({ length: 10 }, () => outcome(bash(`${redirect}; echo last`))));
    expect(results.map(({ stdout }) => stdout)).toEqual(Array(10).fill('last\n'));
  });

  test('arrives in a log file', async () => {
    const log = join(tempDir(), 'log');
    await bash(`exec 2> >(exec >${log}; sleep 0.3; cat); echo last >&2`).closed;
    expect(readFileSync(log, 'utf8')).toBe('last\n');
  });

  test('arrives although the harness is slow to read', async () => {
    // Holds everything until its input ends, which is far more than the pipes have room for.
    const child = spawnContained('bash', ['-c', 'exec > >(tail -c 3000000); head -c 3000000 /dev/zero'], {
      stdinGraceMs: 10_000,
    });
    const reader = child.stdout[Symbol.asyncIterator]();
    let bytes = (await reader.next()).value.length;
    expect((await child.closed).endedBy).toBe('itself');
    for await (const chunk of reader) bytes += chunk.length;
    expect(bytes).toBe(3_000_000);
  });
});

describe('processes()', () => {
  test('describes each live member, and nothing once the tree is closed', async () => {
    const before = Date.now();
    const [child, helper] = await started(`${startsHelper()} ${idle}`, quick);
    const [first, second] = await Promise.all([child.processes(), child.processes()]);
    expect(second.map(({ pid }) => pid).sort()).toEqual([child.pid, Number(helper)].sort());
    const info = first.find(({ pid }) => pid === Number(helper));
    expect(info).toMatchObject({ ppid: child.pid, command: expect.stringContaining('setInterval') });
    expect(info.rssBytes).toBeGreaterThan(1e6);
    expect(Math.abs(info.startedAt - before)).toBeLessThan(30_000);
    await child.close();
    expect(await child.processes()).toEqual([]);
  });

  test.runIf(linux)('is not fooled by a name that looks like the rest of /proc/PID/stat', async () => {
    const [child] = await started(`process.title = 'a) Z 1 (b'; ${up} ${idle}`, quick);
    expect(await child.processes()).toMatchObject([{ pid: child.pid, command: 'a) Z 1 (b' }]);
  });
});

describe("the harness's event loop", () => {
  const harness = (options, code, root = idle) =>
    run(
      node,
      script(`const child = require('spawn-contained').spawnContained(process.execPath, ${JSON.stringify(script(root))},
        ${JSON.stringify({ ...quick, stdio: 'ignore', ...options })}); ${code}`),
    );

  test("is not held by an unref'd tree, which then closes", async () => {
    const { code, stdout } = await harness({}, 'child.unref(); console.log(child.pid)');
    expect(code).toBe(0);
    await expect.poll(() => isAlive(Number(stdout))).toBe(false);
  });

  test("is held while an unref'd tree is listed and closed", async () => {
    const { stdout } = await harness(
      {},
      'child.unref(); child.processes().then(() => child.close()).then(({ signal }) => console.log(signal))',
    );
    expect(stdout).toBe(windows ? 'SIGKILL\n' : 'SIGTERM\n');
  });

  test('is held again after ref()', async () => {
    const { stdout } = await harness({}, "child.unref(); child.ref(); child.on('exit', console.log)", '');
    expect(stdout).toBe('0 null\n');
  });

  test('is not held by kept background jobs', async () => {
    const { code } = await harness({ onRootExit: 'keep' }, '', `${startsHelper()} helper.unref();`);
    expect(code).toBe(0);
  });

  test("survives an 'exit' listener that throws", async () => {
    const code = `process.on('uncaughtException', () => {}); child.on('exit', () => { throw new Error() });
      child.closed.then(({ keeperLost }) => console.log(keeperLost))`;
    expect((await harness({}, code, '')).stdout).toBe('false\n');
  });
});
