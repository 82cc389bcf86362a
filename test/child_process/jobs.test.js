// What becomes of a command's background jobs, and of all its processes on a cancel.
import * as theirs from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { containCommand, Scope, spawnContained } from 'spawn-contained';
import * as ours from 'spawn-contained/child_process';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  endless,
  idle,
  isAlive,
  killAfterTest,
  nextLine,
  node,
  outcome,
  outlast,
  quick,
  run,
  script,
  start,
  startsHelper,
  tempDir,
  thrownBy,
  windows,
} from '../support/index.js';

const leavesHelper = script(`${startsHelper()} helper.on('disconnect', () => process.exit());`);

describe('a job that a stand-in leaves', () => {
  test('lives until its scope closes, and a later abort or timeout does not reach it', async () => {
    const [scope, aborter] = [new Scope(), new AbortController()];
    const timeout = windows ? 8000 : 1500;
    const expired = new Promise((resolve) => setTimeout(resolve, timeout));
    const { stdout } = await promisify(ours.execFile)(node, leavesHelper, { scope, signal: aborter.signal, timeout });
    const helper = killAfterTest(Number(stdout));
    await expired;
    aborter.abort();
    await outlast(spawnContained(node, leavesHelper, quick));
    expect(isAlive(helper)).toBe(true);
    await scope.close();
    expect(isAlive(helper)).toBe(false);
  });

  test("is ended with its root under onRootExit: 'close'", async () => {
    const running = promisify(ours.execFile)(node, leavesHelper, { ...quick, onRootExit: 'close' });
    const [{ stdout }] = await Promise.all([running, running.child.closed]);
    expect(isAlive(killAfterTest(Number(stdout)))).toBe(false);
  });

  test('does not keep its harness from exiting, and then ends', async () => {
    const code = `require('spawn-contained/child_process').execFile(process.execPath, ${JSON.stringify(leavesHelper)}, (_, pid) => console.log(pid))`;
    const { code: exitCode, stdout } = await run(node, script(code));
    expect(exitCode).toBe(0);
    await expect.poll(() => isAlive(killAfterTest(Number(stdout)))).toBe(false);
  });

  test('a command without one can be awaited to its end', async () => {
    const code =
      "require('spawn-contained/child_process').exec('exit 3').closed.then(({ exitCode }) => console.log(String(exitCode)))";
    expect((await run(node, script(code))).stdout).toBe('3\n');
  });
});

// Wine counts neither the CPU time nor the writes of a job.
describe.skipIf(windows)('after spawnContained() has succeeded', () => {
  // Longer than both of the `quick` graces, and than the time for which a job may be idle.
  const works = `"${node}" -e "for (const end = Date.now() + 1500; Date.now() < end; ); console.log('done')"`;
  const shell = (line, options) => spawnContained(line, { ...quick, shell: true, ...options });

  test.for([
    ['a job', `${works} &`],
    ['a subshell that waits for one', `(${works} >/dev/null; echo done) &`],
    [
      'a pipeline, whose head is held up',
      `head -c 1000000 /dev/zero | (${works} >/dev/null; wc -c | grep -q 1000000 && echo done) &`,
    ],
  ])('%s finishes, and an idle stray beside it is ended', async ([, line]) => {
    const child = shell(`sleep 60 >&- 2>&- & ${line}`);
    expect((await outcome(child)).stdout).toBe('done\n');
    expect(await child.closed).toMatchObject({ exitCode: 0, ended: [{ command: 'sleep 60' }] });
  });

  test.runIf(theirs.spawnSync('xz', ['--version']).status === 0)('a real archive is completed', async () => {
    const cwd = tempDir();
    theirs.execSync('head -c 3000000 /dev/urandom | od >a', { cwd });
    expect(await spawnContained('xz -1 <a >a.xz &', { shell: true, cwd }).closed).toMatchObject({ terminated: 0 });
    expect(theirs.spawnSync('xz -d <a.xz | cmp - a', { shell: true, cwd }).status).toBe(0);
  });

  test('a job that goes idle is ended, by SIGTERM', async () => {
    const child = shell(`(${works}; exec sleep 60) &`);
    expect((await outcome(child)).stdout).toBe('done\n');
    expect(await child.closed).toMatchObject({ endedBy: 'term', terminated: 1 });
  });

  test('close() ends one that is still working', async () => {
    const child = shell("bash -c 'while ((SECONDS < 60)); do :; done' &");
    await once(child, 'exit');
    await outlast(shell('sleep 60 & echo $!'));
    expect(await child.close()).toMatchObject({ terminated: 1 });
  });

  test('control: after a failure, or behind a wrapped server, a working job is ended', async () => {
    const { command, args } = containCommand({ command: `${works} &`, shell: true }, quick);
    const outputs = [shell(`${works} & exit 1`), start(command, args)].map(outcome);
    expect((await Promise.all(outputs)).map(({ stdout }) => stdout)).toEqual(['', '']);
  });
});

describe.for([
  ['spawnContained()', spawnContained],
  ['spawn()', ours.spawn],
])('a cancel of %s', ([, spawn]) => {
  // With these graces, only the cancel's own signal can end anything.
  const PIPELINE = windows
    ? [node, script(`${startsHelper('', "'inherit'")} ${idle}`)]
    : ['bash', ['-c', 'seq 600 | while read x; do echo $x; sleep 0.1; done']];

  test("reaches a whole pipeline at once, where Node's works on", async () => {
    const aborter = new AbortController();
    const [child, control] = [spawn, theirs.spawn].map((call) =>
      call(...PIPELINE, { ...endless, signal: aborter.signal }).on('error', () => {}),
    );
    onTestFinished(() => void control.stdout.destroy());
    const [, helper] = await Promise.all([child, control].map(({ stdout }) => nextLine(stdout)));
    if (windows) killAfterTest(Number(helper));
    aborter.abort();
    expect(await child.closed).toMatchObject({ signal: 'SIGTERM', survivors: [] });
    expect(windows ? isAlive(Number(helper)) : Number(await nextLine(control.stdout)) > 1).toBe(true);
  });

  test('by a timeout does the same', async () => {
    const child = spawn(...PIPELINE, { ...endless, timeout: windows ? 5000 : 300 });
    expect(await child.closed).toMatchObject({ signal: 'SIGTERM', survivors: [] });
  });

  test.skipIf(windows)('sends one SIGTERM, and then ends stdin', async () => {
    const aborter = new AbortController();
    const code = `process.on('SIGTERM', () => console.log('term')); console.error('up');
      process.stdin.resume().on('end', () => setTimeout(process.exit, 200, 7))`;
    const child = spawn(node, script(code), { stdinGraceMs: 0, signal: aborter.signal }).on('error', () => {});
    await nextLine(child.stderr);
    aborter.abort();
    expect([await child.stdout.toArray().then(String), (await child.closed).exitCode]).toEqual(['term\n', 7]);
  });
});

describe.skipIf(windows)('a program inside an asar archive', () => {
  function packagedApp() {
    const folder = tempDir();
    writeFileSync(join(folder, 'app.asar'), '');
    mkdirSync(join(folder, 'app.asar.unpacked'));
    writeFileSync(join(folder, 'app.asar.unpacked/tool'), '#!/bin/sh\necho ran');
    chmodSync(join(folder, 'app.asar.unpacked/tool'), 0o755);
    return join(folder, 'app.asar');
  }

  test('runs in Electron if the packager has unpacked it', async () => {
    const code = `process.versions.electron = '41';
      require('spawn-contained/child_process').execFile(${JSON.stringify(join(packagedApp(), 'tool'))}, (_, text) => console.log(text))`;
    expect((await run(node, script(code))).stdout.trim()).toBe('ran');
  });

  test('otherwise gives an error that names the cause', () => {
    const file = join(packagedApp(), 'packed');
    const expected = { code: 'ENOTDIR', message: expect.stringContaining('asar archive') };
    for (const call of [ours.execFile, ours.execFileSync]) expect(thrownBy(() => call(file))).toMatchObject(expected);
  });
});
