// Where ours differs on purpose: it ends the whole tree, and nothing beside it.
import * as theirs from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { capabilities, containCommand, Scope, spawnContained } from 'spawn-contained';
import * as ours from 'spawn-contained/child_process';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  endless,
  idle,
  isAlive,
  killAfterTest,
  linux,
  nextLine,
  node,
  outcome,
  quick,
  record,
  script,
  start,
  startsHelper,
  tempDir,
  thrownBy,
  trackerOnly,
  windows,
} from '../support/index.js';

const stubborn = "process.on('SIGTERM', () => {});";
const flood = "process.stdin.once('data', () => console.error('x'.repeat(2000)));";
const server = `${startsHelper(stubborn)} ${flood} ${idle}`;
const bystander = () => start(node, script(idle)).pid;
const helperOf = async (child) => killAfterTest(Number(await nextLine(child.stdout)));

function serverFile() {
  const file = join(tempDir(), 'server.cjs');
  writeFileSync(file, script(server)[1]);
  return file;
}

describe.each([
  ['exec', (module, ...rest) => module.exec(`"${node}" "${serverFile()}"`, ...rest)],
  ['execFile', (module, ...rest) => module.execFile(node, script(server), ...rest)],
])('%s', (_, launch) => {
  test.each([
    ['a timeout', { timeout: windows ? 10_000 : 3000 }, () => {}, { killed: true }],
    ['an abort', {}, (_, aborter) => aborter.abort(), { name: 'AbortError' }],
    ['maxBuffer', { maxBuffer: 1000 }, (child) => child.stdin.write('go'), { name: 'RangeError' }],
  ])("%s ends a helper that outlives Node's", async (_, options, cause, failure) => {
    const other = bystander();
    const end = async (module) => {
      const aborter = new AbortController();
      let child;
      const failed = new Promise((resolve) => {
        child = launch(module, { ...options, ...quick, signal: aborter.signal }, resolve);
      });
      const helper = await helperOf(child);
      killAfterTest(record(helper).ppid);
      cause(child, aborter);
      expect(await failed).toMatchObject(failure);
      await child.closed;
      return helper;
    };
    const helpers = await Promise.all([end(theirs), end(ours)]);
    expect([...helpers, other].map(isAlive)).toEqual([true, false, true]);
  });
});

test.each([
  ['fork', (file) => `fork(${JSON.stringify(file)}, { ...graces, detached: true })`],
  [
    'detached and unref',
    (file) =>
      `spawn(process.execPath, [${JSON.stringify(file)}], { ...graces, detached: true, stdio: 'inherit' }).unref()`,
  ],
])("%s: a killed harness leaves nothing, where Node's leaks", async (_, call) => {
  const crash = async (module) => {
    const code = `const graces = ${JSON.stringify(quick)}; require('${module}').${call(serverFile())}; ${idle}`;
    const harness = start(node, script(code));
    const helper = await helperOf(harness);
    const root = killAfterTest(record(helper).ppid);
    harness.kill('SIGKILL');
    return [root, helper];
  };
  const leaked = await crash('child_process');
  const contained = await crash('spawn-contained/child_process');
  await expect.poll(() => contained.filter(isAlive)).toEqual([]);
  expect(isAlive(leaked[1])).toBe(true);
});

test('each function takes a scope, a key and a label', async () => {
  const options = { ...quick, scope: new Scope(), label: 'tool' };
  const file = serverFile();
  const children = [ours.exec(`"${node}" "${file}"`, options), ours.execFile(node, [file], options)];
  children.push(ours.fork(file, { ...options, key: 'worker', silent: true }));
  const helpers = await Promise.all(children.map(helperOf));
  expect(options.scope.trees().map(({ label, key }) => `${label} ${key}`)).toEqual([
    'tool undefined',
    'tool undefined',
    'tool worker',
  ]);
  await options.scope.close();
  expect(helpers.filter(isAlive)).toEqual([]);
});

test("an abort after the root's exit ends what was kept", async () => {
  const aborter = new AbortController();
  const code = `${startsHelper()} helper.on('disconnect', () => process.exit());`;
  const child = spawnContained(node, script(code), { ...quick, onRootExit: 'keep', signal: aborter.signal });
  const [helper] = await Promise.all([helperOf(child), once(child, 'close')]);
  expect(isAlive(helper)).toBe(true);
  aborter.abort();
  await child.closed;
  expect(isAlive(helper)).toBe(false);
});

describe('killTree()', () => {
  test('SIGKILL ends all at once, and a signal that is unknown nothing', async () => {
    const other = bystander();
    const child = spawnContained(node, script(server), endless);
    const helper = await helperOf(child);
    expect(thrownBy(() => child.killTree('SIGNOPE')).code).toBe('ERR_UNKNOWN_SIGNAL');
    expect([child.killTree(0), child.killed, child.killTree('SIGKILL'), child.killed]).toEqual([
      true,
      false,
      true,
      true,
    ]);
    expect(await child.closed).toMatchObject({ signal: 'SIGKILL', endedBy: 'kill', survivors: [] });
    expect([isAlive(helper), isAlive(other), child.killTree()]).toEqual([false, true, false]);
  });

  const modes = [
    ['by default', {}],
    ['with shareTerminal', { shareTerminal: true }],
    ...(linux ? [['in the tracker', trackerOnly]] : []),
    ...(linux && capabilities().guarantees.kernel.available ? [['in a namespace', { isolation: 'namespace' }]] : []),
  ];
  describe.skipIf(windows).each(modes)('%s', (_, mode) => {
    test('SIGINT stops a script that kill() does not', async () => {
      const other = bystander();
      const args = ['-c', 'sh -c "echo up; exec sleep 60"; :'];
      const [control, child] = [0, 1].map(() => spawnContained('bash', args, { ...quick, ...mode }));
      onTestFinished(() => control.close());
      await Promise.all([control, child].map(({ stdout }) => nextLine(stdout)));
      control.kill('SIGINT');
      child.killTree('SIGINT');
      expect(await child.closed).toMatchObject({ signal: 'SIGINT', terminated: 0 });
      expect([control.pid, other].map(isAlive)).toEqual([true, true]);
    });

    test.each(['SIGUSR2', 'SIGTERM'])('%s reaches each member once, in an inner tree too', async (signal) => {
      const listen = `process.on('${signal}', () => console.log('got'));`;
      const inner = containCommand({ command: node, args: script(`${listen} console.log('up'); ${idle}`) }, endless);
      const code = `${listen} child_process.spawn(${JSON.stringify(inner.command)}, ${JSON.stringify(inner.args)},
        { stdio: ['pipe', 'inherit', 'inherit'], detached: true }); ${idle}`;
      const child = spawnContained(node, script(code), { ...mode, stdinGraceMs: 0, termGraceMs: 0 });
      let output = '';
      child.stdout.on('data', (chunk) => {
        output += chunk;
      });
      await nextLine(child.stdout);
      child.killTree(signal);
      await expect.poll(() => output).toBe('up\ngot\ngot\n');
      expect(await child.processes()).toHaveLength(4);
      await Promise.all([child.close(), once(child, 'close')]);
      expect(output).toBe('up\ngot\ngot\n');
    });
  });

  test.skipIf(windows)('its SIGTERM is not repeated by the shutdown', async () => {
    const code = `process.on('SIGTERM', () => console.log('got')); console.log('up'); ${idle}`;
    const child = spawnContained(node, script(code), { stdinGraceMs: 0, termGraceMs: 300 });
    await nextLine(child.stdout);
    child.killTree();
    await nextLine(child.stdout);
    void child.close();
    expect(await outcome(child)).toMatchObject({ stdout: '', signal: 'SIGKILL' });
  });

  test.skipIf(windows)('leaves a spared daemon alone', async () => {
    const child = spawnContained(node, script(`${startsHelper()} ${idle}`), { ...quick, daemons: 'spare' });
    const daemon = await helperOf(child);
    child.killTree('SIGHUP');
    expect([(await child.closed).signal, isAlive(daemon)]).toEqual(['SIGHUP', true]);
  });
});
