// What `ps` and `reap` make of orphans that may be the user's.
import { join } from 'node:path';
import { spawnContained } from 'spawn-contained';
import { findServers, reapOrphans } from 'spawn-contained/orphans';
import { describe, expect, test, vi } from 'vitest';
import { orphan, rowOf, scriptNamed } from '../../orphans/scene.js';
import {
  cli,
  isAlive,
  killAfterTest,
  linux,
  nextLine,
  node,
  record,
  run,
  script,
  start,
  tempDir,
  windows,
} from '../../support/index.js';
import { otherClient } from './support.js';

describe.skipIf(windows)('a server that has lost its harness', () => {
  test.for(['no client', 'a live client'])('is only suspected if it listens, with %s', async (clients) => {
    const path = join(tempDir(), 'socket');
    const listens = `require('net').createServer((client) => client.pipe(client)).listen(${JSON.stringify(path)});`;
    const scene = await orphan([node, scriptNamed('weather-mcp.js', listens)]);
    if (clients === 'a live client') await otherClient({ path });
    expect(await rowOf(scene)).toMatchObject({ status: 'suspected', reason: expect.stringContaining('listens') });
    expect((await reapOrphans({ pids: scene.pids })).servers).toEqual([]);
    expect(isAlive(scene.pid)).toBe(true);
  });

  test('is reaped without a job of its own that asks to be spared', async () => {
    const asks = `require('child_process').spawn('sleep', ['60'], { stdio: 'ignore', env: { ...process.env, SPAWN_CONTAINED_SPARE: '1' } });`;
    const { pids } = await orphan([node, scriptNamed('weather-mcp.js', asks)]);
    expect((await findServers({ pids })).servers).toMatchObject([
      { status: 'orphaned', spared: null, pids: [pids[0]] },
      { status: 'attached', spared: 'asked', pids: [pids[1]] },
    ]);
    expect((await reapOrphans({ pids })).servers).toMatchObject([{ pids: [pids[0]], survivors: [] }]);
    expect(pids.map(isAlive)).toEqual([false, true]);
  });
});

test.skipIf(windows)('`ps` shows what a closed tree spared, and why', async () => {
  const tree = spawnContained('sh', ['-c', "SPAWN_CONTAINED_SPARE=1 sh -c 'echo $$; exec sleep 60' & read end"]);
  const pid = killAfterTest(Number(await nextLine(tree.stdout)));
  expect(await rowOf({ pids: [pid] })).toMatchObject({ pid: tree.pid, spared: null });
  await tree.close();
  const { stdout } = await run(node, [cli, 'ps', '--pid', String(pid)]);
  expect(stdout).toMatch(new RegExp(`spared 1 [^]*${pid} +spared [^]*asked to be, with SPAWN_CONTAINED_SPARE=1`));
});

describe.runIf(linux)("`reap` goes by the options in a tree's marker", () => {
  test.for([
    ['a name in `spare`', { spare: ['sleep'] }, {}, true],
    ['control: no name', {}, {}, false],
    ['a variable that the root had too', {}, { SPAWN_CONTAINED_SPARE: '1' }, false],
  ])('%s', async ([, options, env, lives]) => {
    const tree = [
      'sh',
      ['-c', "setsid sh -c 'echo $$ $PPID; exec sleep 60' & wait"],
      { ...options, stdio: ['pipe', 1, 2] },
    ];
    const harness = start(node, script(`require('spawn-contained').spawnContained(...${JSON.stringify(tree)})`), {
      env: { ...process.env, ...env },
    });
    const [pid, root] = (await nextLine(harness.stdout)).split(' ').map(Number).map(killAfterTest);
    await vi.waitUntil(() => record(pid).name === 'sleep');
    const keeper = record(root).ppid;
    for (const signal of ['SIGSTOP', 'SIGKILL']) for (const one of [harness.pid, keeper]) process.kill(one, signal);
    await expect.poll(() => [harness.pid, keeper, root].filter(isAlive)).toEqual([]);
    await reapOrphans({ pids: [pid] });
    expect(isAlive(pid)).toBe(lives);
  });
});
