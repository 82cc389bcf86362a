import { dirname } from 'node:path';
import { containCommand, spawnContained } from 'spawn-contained';
import { findServers } from 'spawn-contained/orphans';
import { hostileServer } from 'spawn-contained/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  childrenOf,
  idle,
  isAlive,
  killAfterTest,
  linux,
  nextLine,
  node,
  quick,
  record,
  script,
  start,
  windows,
  wine,
} from '../support/index.js';
import { child, orphan, rowOf, rowsOf, scriptNamed, treeOf } from './scene.js';

const server = (code) => [node, scriptNamed('weather-mcp.js', code)];
const SDK_SOURCE = '// new StdioServerTransport()';

describe('by its stdin', () => {
  test('a server is attached to a harness of any name, and orphaned once that has died', async () => {
    const scene = await child(server());
    expect(await rowOf(scene)).toMatchObject({
      pid: scene.pid,
      status: 'attached',
      harness: { pid: scene.harness.pid, name: 'parent.js' },
      warnings: [],
    });
    await scene.orphan();
    expect(await rowOf(scene)).toMatchObject({ status: 'orphaned', reason: expect.stringMatching(/stdin/) });
  });

  test('a server that a live harness has dropped is orphaned', async () => {
    const dropped = start(node, server().slice(1));
    await nextLine(dropped.stdout);
    dropped.stdin.destroy();
    await expect.poll(async () => (await rowOf({ pids: [dropped.pid] })).status).toBe('orphaned');
  });

  test.skipIf(windows)('a pipe counts as a socket does, and keeps its unread input', async () => {
    const code = `process.on('SIGUSR2', () => process.stdin.pipe(process.stdout));`;
    const shell = start('/bin/sh', ['-c', '(echo unread; exec cat) | "$@"', 'sh', ...server(code)]);
    await nextLine(shell.stdout);
    const pids = treeOf(shell.pid).map(killAfterTest);
    const { pid, status } = await rowOf({ pids });
    expect(status).toBe('attached');
    shell.stdin.end();
    await expect.poll(async () => (await rowOf({ pids })).status).toBe('orphaned');
    process.kill(pid, 'SIGUSR2');
    expect(await nextLine(shell.stdout)).toBe('unread');
  });

  test('a look takes nothing from a server that is reading', async () => {
    const echo = start(node, server('process.stdin.pipe(process.stdout);').slice(1));
    await nextLine(echo.stdout);
    for (const word of ['one', 'two']) {
      const reply = nextLine(echo.stdout);
      echo.stdin.write(word);
      expect((await rowOf({ pids: [echo.pid] })).status).toBe('attached');
      echo.stdin.write('\n');
      expect(await reply).toBe(word);
    }
  });

  test('a name and a missing parent alone make a suspect', async () => {
    expect((await rowOf(await orphan(server(), { stdin: 'ignore' }))).status).toBe('suspected');
  });

  test('so does a subcommand, even with no stdin left', async () => {
    expect((await rowOf(await orphan([node, scriptNamed('tool.js'), 'mcp', 'serve']))).status).toBe('suspected');
  });

  test('a script whose name says nothing is known by its source', async () => {
    const path = scriptNamed('weather/dist/index.js', SDK_SOURCE);
    const scene = linux
      ? await orphan([node, 'dist/index.js'], { cwd: dirname(dirname(path)) })
      : await orphan([node, path]);
    expect((await rowOf(scene)).status).toBe('orphaned');
  });

  test.for([
    ['a reader of a log', () => [node, scriptNamed('tail.js'), '-f', 'mcp-server.log']],
    ['an HTTP server', () => [...server(), '--port', '3000']],
    ['a client', () => [node, scriptNamed('mcp-client.js')]],
    ['a harness that can also serve', () => [node, scriptNamed('agent.js', `${SDK_SOURCE} StdioClientTransport`)]],
    ['code that mentions a server', () => [node, ...script(`${idle} console.log('mcp-server')`)]],
  ])('%s is not listed, with neither parent nor stdin', async ([, argv]) => {
    expect(await rowsOf(await orphan(argv()))).toEqual([]);
  });
});

describe('by its marker', () => {
  const anything = () => [node, scriptNamed('anything.js')];

  test('any command is orphaned once its owner is dead', async () => {
    const scene = await child(anything(), { stdin: 'ignore', marker: { label: 'a:b' } });
    expect(await rowOf(scene)).toMatchObject({ status: 'attached', label: 'a:b' });
    await scene.orphan();
    expect(await rowOf(scene)).toMatchObject({ status: 'orphaned', harness: { pid: scene.harness.pid, name: null } });
  });

  test("a later holder of the owner's pid is not the owner", async () => {
    expect((await rowOf(await child(anything(), { marker: { ownerStart: '1' } }))).status).toBe('orphaned');
  });

  test('an owner in another PID namespace is not taken for dead', async () => {
    expect((await rowOf(await orphan(anything(), { marker: { pidNamespace: '7' } }))).status).toBe('attached');
  });

  test('a spared daemon is never an orphan, whatever its name and stdin', async () => {
    const row = await rowOf(await orphan(server(), { marker: { spare: true } }));
    expect(row).toMatchObject({ status: 'attached', reason: expect.stringMatching(/spare/) });
  });

  test.for([
    ['spawnContained()', ({ command, args }) => spawnContained(command, args, quick)],
    [
      'the wrapper',
      (hostile) => start(...Object.values(containCommand({ command: hostile.command, args: hostile.args }, quick))),
    ],
  ])('a tree under %s is one row, with its daemon', async ([, launch]) => {
    const hostile = hostileServer(windows ? 'detached-helper' : 'daemon');
    onTestFinished(() => hostile.cleanUp());
    launch(hostile);
    await hostile.ready();
    const pids = (await hostile.processes()).map(({ pid }) => pid);
    const row = await rowOf({ pids });
    expect(row).toMatchObject({ status: 'attached', harness: { pid: process.pid } });
    expect(row.pids).toEqual(expect.arrayContaining(linux || windows ? pids : pids.slice(0, 1)));
  });

  test.runIf(linux)('what outlives both harness and keeper is orphaned', async () => {
    const hostile = hostileServer('detached-helper');
    onTestFinished(() => hostile.cleanUp());
    const source = `require('spawn-contained').spawnContained(process.execPath, ${JSON.stringify(hostile.args)})`;
    const harness = start(node, script(source));
    await hostile.ready();
    harness.kill('SIGSTOP');
    process.kill(childrenOf(harness.pid)[0].pid, 'SIGKILL');
    harness.kill('SIGKILL');
    await expect.poll(async () => (await hostile.processes()).length).toBe(1);
    const pids = (await hostile.processes()).map(({ pid }) => pid);
    await expect.poll(() => isAlive(harness.pid)).toBe(false);
    expect(await rowOf({ pids })).toMatchObject({ status: 'orphaned', pids });
  });
});

test('a row adds up the whole tree', async () => {
  const helper = JSON.stringify(script(`globalThis.kept = Buffer.alloc(100 << 20, 1); console.log(1); ${idle}`));
  const code = `require('child_process').spawn(process.execPath, ${helper}).stdout.pipe(process.stdout); return;`;
  const scene = await child(server(code));
  const row = await rowOf(scene);
  expect(row.pids).toEqual(expect.arrayContaining(scene.pids));
  expect(row.rssBytes).toBeGreaterThan(record(scene.pid).rssBytes + (90 << 20));
  expect(Math.abs(Date.now() - Date.parse(row.startedAt))).toBeLessThan(60_000);
});

test('copies of one server are duplicates under one harness, and not under two', async () => {
  const argv = server();
  const [twice, once] = [await child(argv, { copies: 2 }), await child(argv)];
  expect((await rowsOf(twice)).map(({ warnings }) => warnings)).toEqual([['duplicate'], ['duplicate']]);
  expect((await rowOf(once)).warnings).toEqual([]);
});

// Asked for another process's CPU time, Wine gives the caller's own.
test.skipIf(wine)('an orphan that spins is flagged', async () => {
  const scene = await orphan(
    server('setTimeout(() => { for (const end = Date.now() + 30000; Date.now() < end; ); });'),
  );
  await expect.poll(async () => (await rowOf(scene)).warnings).toEqual(['spinning']);
});

test('processes that come and go during a look do not disturb it', async () => {
  const hostile = hostileServer('keeps-forking');
  onTestFinished(() => hostile.cleanUp());
  const tree = spawnContained(hostile.command, hostile.args, quick);
  await hostile.ready();
  for (let i = 0; i < 10; i++) expect((await rowOf({ pids: [tree.pid] })).status).toBe('attached');
});

test('a filter that is not a list of pids is refused', async () => {
  for (const pids of [7, [0], [-1], ['7']]) await expect(findServers({ pids })).rejects.toThrow(/pids must be/);
});
