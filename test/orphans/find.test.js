import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { containCommand, spawnContained } from 'spawn-contained';
import { findServers, reapOrphans } from 'spawn-contained/orphans';
import { hostileServer } from 'spawn-contained/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { native } from '../../dist/native.js';
import {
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
  tempDir,
  windows,
  wine,
} from '../support/index.js';
import { child, orphan, rowOf, rowsOf, scriptNamed, treeOf } from './scene.js';

const server = (code) => [node, scriptNamed('weather-mcp.js', code)];
const python = spawnSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).stdout?.trim();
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
    await once(dropped.stdin, 'close');
    expect((await rowOf({ pids: [dropped.pid] })).status).toBe('attached');
    dropped.stdout.destroy();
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
    await expect.poll(async () => (await rowOf({ pids })).reason).toBe('its parent is alive');
    process.kill(pid, 'SIGUSR2');
    expect(await nextLine(shell.stdout)).toBe('unread');
    shell.stdout.destroy();
    await expect.poll(async () => (await rowOf({ pids })).status).toBe('orphaned');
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

  test.for([['mcp'], ['mcp', 'serve'], ['mcp', './workspace', '--stdio']])(
    '`tool %s` is orphaned once it is cut off',
    async (args) => {
      expect((await rowOf(await orphan([node, scriptNamed('tool.js'), ...args]))).status).toBe('orphaned');
    },
  );

  test.skipIf(windows)(
    'with its output in a file, a server is orphaned only once its parent has gone too',
    async () => {
      const shell = start('/bin/sh', ['-c', ': | "$@" >/dev/null & wait', 'sh', ...server("console.error('up');")], {
        detached: true,
      });
      await nextLine(shell.stderr);
      const pids = treeOf(shell.pid).slice(1).map(killAfterTest);
      // As a shell with one child, it could pass for the server's launcher. The test is its parent.
      expect((await rowOf({ pids })).status).toBe('attached');
      shell.kill('SIGKILL');
      await expect.poll(async () => (await rowOf({ pids })).status).toBe('orphaned');
    },
  );

  test.skipIf(windows)('a server that is cut off is left to the live keeper above it', async () => {
    const code = `const server = child_process.spawn(process.execPath, ${JSON.stringify(server().slice(1))});
      server.stdout.once('data', () => { server.stdin.destroy(); server.stdout.destroy(); console.log(server.pid) })`;
    const tree = spawnContained(node, script(code), quick);
    onTestFinished(() => tree.close());
    const pids = [Number(await nextLine(tree.stdout))];
    await expect.poll(async () => (await rowOf({ pids })).status).toBe('suspected');
    expect((await reapOrphans({ pids })).servers).toEqual([]);
  });

  test.skipIf(windows)("a job that inherited a dead harness's end of the stdin is named", async () => {
    const scene = await orphan(server(), { heir: true });
    const reason = expect.stringContaining(`pid ${scene.pids.at(-1)} (sleep)`);
    expect(await rowOf(scene)).toMatchObject({ pid: scene.pid, status: 'suspected', reason });
  });

  test.skipIf(windows)('a live harness behind a launcher that has exited is not taken for such a job', async () => {
    const launcher = start('/bin/sh', ['-c', '"$@" <&3 & echo $! >&2', 'sh', ...server()], {
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    });
    const [pid] = await Promise.all([nextLine(launcher.stderr), nextLine(launcher.stdout), once(launcher, 'exit')]);
    expect((await rowOf({ pids: [killAfterTest(Number(pid))] })).status).toBe('attached');
  });

  test.runIf(linux && python).for([
    ['mcp.run()', ['orphaned']],
    ['mcp.run(transport="stdio")', ['orphaned']],
    ['mcp.run(transport="streamable-http")', []],
  ])('a Python FastMCP script with %s is %j', async ([call, statuses]) => {
    const path = join(tempDir(), 'server.py');
    const standIn = 'import time\nclass FastMCP(str):\n  def run(self, **_): print("up", flush=True); time.sleep(120)';
    writeFileSync(path, `${standIn}\nmcp = FastMCP("weather")\n${call}\n`);
    const rows = await rowsOf(await orphan([python, 'server.py'], { cwd: dirname(path) }));
    expect(rows.map(({ status }) => status)).toEqual(statuses);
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

const anything = () => [node, scriptNamed('anything.js')];

test.for([
  [{ CLAUDECODE: '1' }, 'Claude Code'],
  [{ GEMINI_CLI: '1' }, 'Gemini CLI'],
  [{ OPENCODE: '1' }, 'opencode'],
  [{ PATH: '/home/a/.codex/tmp/arg0/codex-arg0Ab12:/usr/bin' }, 'Codex'],
  [{ SPAWN_CONTAINED_GUARD: 'a' }, 'a guarded server'],
  [{ npm_lifecycle_script: '"weather-mcp"' }, 'npx'],
])('a helper with %j is suspected once its parent has gone, and is not reaped', async ([env, sign]) => {
  const scene = await child(anything(), { stdin: 'ignore', env });
  expect(await rowsOf(scene)).toEqual([]);
  await scene.orphan();
  expect(await rowOf(scene)).toMatchObject({ status: 'suspected', reason: expect.stringContaining(sign) });
  expect((await reapOrphans({ pids: scene.pids })).servers).toEqual([]);
});

describe('by its marker', () => {
  // A job ends with its owner, so on Windows a marker that has outlived its owner is a copy.
  const abandoned = windows ? 'suspected' : 'orphaned';

  test('any command is orphaned once its owner is dead', async () => {
    const scene = await child(anything(), { stdin: 'ignore', marker: { label: 'a:b' } });
    expect(await rowOf(scene)).toMatchObject({ status: 'attached', label: 'a:b' });
    await scene.orphan();
    expect(await rowOf(scene)).toMatchObject({ status: abandoned, harness: { pid: scene.harness.pid, name: null } });
  });

  test("a later holder of the owner's pid is not the owner", async () => {
    const marker = { ownerPid: process.pid, ownerStart: '1' };
    expect((await rowOf(await orphan(anything(), { marker }))).status).toBe(abandoned);
  });

  test("what a living outsider started with a dead owner's marker is only suspected", async () => {
    const marker = { ownerPid: process.pid, ownerStart: '1' };
    expect((await rowOf(await child(anything(), { marker }))).status).toBe('suspected');
  });

  // An empty environment stands for one that macOS hides.
  test.skipIf(windows)('a marker is found below a shell that shows no environment', async () => {
    const marker = native().createMarker(false, 'below');
    const shell = start('/bin/sh', ['-c', '"$@"; :', 'sh', '/usr/bin/env', marker, ...anything()], {
      env: {},
      detached: true,
    });
    await nextLine(shell.stdout);
    const pids = treeOf(shell.pid).map(killAfterTest);
    expect(await rowOf({ pids })).toMatchObject({ pid: pids[1], label: 'below', status: 'attached' });
  });

  test('an orphan in another cgroup than the one that its tree began in is only suspected', async () => {
    expect((await rowOf(await orphan(anything(), { marker: { tree: '1-2-3@4' } }))).status).toBe('suspected');
  });

  test('a marker that names no cgroup, as the first release wrote it, is read', async () => {
    expect((await rowOf(await orphan(anything(), { marker: { tree: `${process.pid}-2-3` } }))).status).toBe(abandoned);
  });

  const TIME = ['--time', '--boottime', '1000', '--fork', '--kill-child'];

  test.runIf(linux && spawnSync('unshare', [...TIME, 'true']).status === 0)(
    'an owner in another time namespace is not taken for dead',
    async () => {
      const code = `const [name, ...value] = require('./dist/native.js').native().createMarker(false, '').split('=');
        const env = { ...process.env, [name]: value.join('=') };
        child_process.spawn('setsid', ['sh', '-c', 'sleep 60 & echo $!'], { env }).stdout.pipe(process.stdout); ${idle}`;
      const pids = [killAfterTest(Number(await nextLine(start('unshare', [...TIME, node, ...script(code)]).stdout)))];
      await expect.poll(() => [record(pids[0]).argv[0], isAlive(record(pids[0]).sid)]).toEqual(['sleep', false]);
      expect((await rowOf({ pids })).status).toBe('attached');
    },
  );

  test.runIf(linux)('a tree whose owner is dead is left to its keeper', async () => {
    const code = `console.log(String(require('spawn-contained').spawnContained('sleep', ['60'], { stdinGraceMs: 60000 }).pid))`;
    const harness = start(node, script(code));
    const pids = [killAfterTest(Number(await nextLine(harness.stdout)))];
    harness.kill('SIGKILL');
    await once(harness, 'exit');
    expect(await rowOf({ pids })).toMatchObject({ status: 'attached', reason: 'its keeper is closing it' });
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
    const hostile = hostileServer(linux ? 'daemon' : 'detached-helper');
    onTestFinished(() => hostile.cleanUp());
    launch(hostile);
    await hostile.ready();
    const pids = (await hostile.processes()).map(({ pid }) => pid);
    const row = await rowOf({ pids });
    expect(row).toMatchObject({ status: 'attached', harness: { pid: process.pid } });
    expect(row.pids).toEqual(expect.arrayContaining(pids));
  });

  test.runIf(linux)('what outlives both harness and keeper is orphaned', async () => {
    const hostile = hostileServer('detached-helper');
    onTestFinished(() => hostile.cleanUp());
    const source = `require('spawn-contained').spawnContained(process.execPath, ${JSON.stringify(hostile.args)})`;
    const harness = start(node, script(source));
    await hostile.ready();
    const [, keeper, root, ...pids] = treeOf(harness.pid);
    harness.kill('SIGSTOP');
    process.kill(keeper, 'SIGKILL');
    harness.kill('SIGKILL');
    // The helper is adopted only once the last thread of the root has gone.
    await expect.poll(() => [harness.pid, keeper, root].filter(isAlive)).toEqual([]);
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
