import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execSync } from 'spawn-contained/child_process';
import { findServers, reapOrphans } from 'spawn-contained/orphans';
import { hostileServer } from 'spawn-contained/testing';
import { expect, onTestFinished, test } from 'vitest';
import { idle, isAlive, killAfterTest, linux, node, record, script, tempDir, windows } from '../support/index.js';
import { isolated, printed, privileged } from '../support/native.js';
import { orphan, realServer, rowOf, scriptNamed } from './scene.js';

// Every call names its pids, because other test files leak on purpose at the same time.

test.skipIf(windows)('a polite orphan gets to clean up, even if it is stopped, and costs no wait', async () => {
  const note = join(tempDir(), 'note');
  const code = `process.on('SIGTERM', () => { require('fs').writeFileSync(${JSON.stringify(note)}, ''); process.exit(); });`;
  const { pid, pids } = await orphan([node, scriptNamed('weather-mcp.js', code)]);
  process.kill(pid, 'SIGSTOP');
  const { servers } = await reapOrphans({ pids, termGraceMs: 600_000 });
  expect(servers).toMatchObject([{ pid, endedBy: 'term', survivors: [] }]);
  expect(existsSync(note)).toBe(true);
});

test.skipIf(windows)('what a handler starts in order to clean up gets no SIGTERM', async () => {
  const note = join(tempDir(), 'note');
  const cleanUp = JSON.stringify(['-c', `/bin/sleep 0.5 && : >'${note}'`]);
  const code = `process.on('SIGTERM', () => { require('child_process').spawnSync('/bin/sh', ${cleanUp}); process.exit(); });`;
  const { pids } = await orphan([node, scriptNamed('weather-mcp.js', code)]);
  expect((await reapOrphans({ pids, termGraceMs: 600_000 })).servers).toMatchObject([{ endedBy: 'term' }]);
  expect(existsSync(note)).toBe(true);
});

test('a stubborn orphan is killed, with what it forks meanwhile', async () => {
  const note = join(tempDir(), 'pid');
  const fork = `require('child_process').spawn(process.execPath, ${JSON.stringify(script(idle))}).pid`;
  const code = `process.on('SIGTERM', () => require('fs').writeFileSync(${JSON.stringify(note)}, String(${fork})));`;
  const { pid, pids } = await orphan([node, scriptNamed('weather-mcp.js', code)]);
  const { servers } = await reapOrphans({ pids, termGraceMs: 2000 });
  expect(servers).toMatchObject([{ pid, endedBy: 'kill', survivors: [] }]);
  expect(isAlive(pid)).toBe(false);
  if (!windows) expect(isAlive(Number(readFileSync(note, 'utf8')))).toBe(false);
});

test.skipIf(windows).for(['wide', 'deep', 'forks-on-signal'])('a marked orphan, %s, is ended whole', async (shape) => {
  const hostile = hostileServer(shape);
  onTestFinished(() => hostile.cleanUp());
  const launch = `require('child_process').spawn(process.execPath, ${JSON.stringify(hostile.args)}, { stdio: 'pipe' });`;
  const { pids } = await orphan([node, scriptNamed('launcher.js', launch)], { marker: {} });
  await hostile.ready();
  expect((await reapOrphans({ pids, termGraceMs: 200 })).servers).toMatchObject([{ survivors: [] }]);
  expect(await hostile.survivors({ settleMs: 1000 })).toEqual([]);
});

test('it does not end the tree that it runs in', async () => {
  const note = join(tempDir(), 'note');
  const code = `import(${JSON.stringify(new URL('../../dist/orphans/index.js', import.meta.url))}).then(async ({ findServers, reapOrphans }) => {
    const own = { pids: [process.pid] };
    while ((await findServers(own)).totals.orphaned === 0);
    require('fs').writeFileSync(${JSON.stringify(note)}, JSON.stringify((await reapOrphans(own)).servers));
  });`;
  await orphan([node, scriptNamed('weather-mcp.js', code)]);
  await expect.poll(() => existsSync(note) && readFileSync(note, 'utf8')).toBe('[]');
});

// In a PID namespace of its own, where a call that is wrongly accepted finds nothing else to end.
test.runIf(privileged)('it refuses what it does not understand, and ends nothing', async () => {
  const code = `const server = child_process.spawn(process.execPath, [${JSON.stringify(scriptNamed('weather-mcp.js'))}]);
    server.stdout.once('data', async () => {
      for (const stream of server.stdio) stream.destroy();
      const { pid } = server, { reapOrphans } = require('spawn-contained/orphans'), codes = [];
      for (const options of [pid, [pid], new Set([pid]), 'all', null, { pid }, { dryRun: true }, { pids: [pid], force: 0 }]) {
        codes.push(await reapOrphans(options).catch(({ code }) => code));
      }
      console.log(JSON.stringify({ codes, control: (await reapOrphans()).servers.length }));
    })`;
  const codes = Array(8).fill('ERR_CONTAINED_INVALID_OPTION');
  expect(await printed(isolated([node, ...script(code)]))).toEqual({ codes, control: 1 });
});

test.runIf(linux).for([
  ['env -i', /stripped/, { all: false }],
  ['env -u SPAWN_CONTAINED', /session's leader/, { all: true }],
])("after `%s`, a stray that only an orphan's session ties is listed, named and spared", async ([shed, sign, how]) => {
  const note = join(tempDir(), 'pids');
  const daemons = JSON.stringify(['-c', `sleep 120 & one=$!; ${shed} sleep 120 & echo $one $! >'${note}'`]);
  const launch = `require('child_process').spawnSync('/usr/bin/setsid', ['/bin/sh', ...${daemons}], { stdio: 'ignore' });`;
  await orphan([node, scriptNamed('launcher.js', launch)], { marker: {}, env: { PATH: '/usr/bin:/bin', LANG: 'C' } });
  const [marked, stray] = readFileSync(note, 'utf8').split(' ').map(Number).map(killAfterTest);
  await expect.poll(() => [marked, stray].map((pid) => record(pid).argv[0])).toEqual(['sleep', 'sleep']);
  const suspect = (reason) => ({ status: 'suspected', reason: expect.stringMatching(reason) });
  expect(await rowOf({ pids: [stray] })).toMatchObject(suspect(/shares a session/));
  expect((await reapOrphans({ pids: [marked, stray] })).servers).toMatchObject([{ survivors: [stray] }]);
  expect([marked, stray].map(isAlive)).toEqual([false, true]);
  expect((await findServers({ pids: [stray], ...how })).servers).toMatchObject([suspect(sign)]);
});

test.runIf(linux)("another command's job in the orphan's session lives, and is not called a survivor", async () => {
  const { pids } = await (await realServer()).orphan();
  const job = killAfterTest(Number(execSync('sleep 120 >/dev/null 2>&1 & echo $!')));
  expect(record(job).sid).toBe(record(pids[0]).sid);
  expect((await reapOrphans({ pids })).servers).toMatchObject([{ survivors: [] }]);
  expect(isAlive(job)).toBe(true);
});

test('an empty filter ends nothing', async () => {
  const { pid } = await orphan([node, scriptNamed('weather-mcp.js')]);
  expect((await findServers({ pids: [] })).servers).toEqual([]);
  expect((await reapOrphans({ pids: [] })).servers).toEqual([]);
  expect(isAlive(pid)).toBe(true);
});
