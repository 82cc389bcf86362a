import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findServers, reapOrphans } from 'spawn-contained/orphans';
import { hostileServer } from 'spawn-contained/testing';
import { expect, onTestFinished, test } from 'vitest';
import { native } from '../../dist/native.js';
import { idle, isAlive, node, run, script, tempDir, windows } from '../support/index.js';
import { orphan, scriptNamed } from './scene.js';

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

test.for(['wide', 'deep', 'forks-on-signal'])('a marked orphan, %s, is ended whole', async (shape) => {
  const hostile = hostileServer(shape);
  onTestFinished(() => hostile.cleanUp());
  const launch = `require('child_process').spawn(process.execPath, ${JSON.stringify(hostile.args)}, { stdio: 'pipe' });`;
  const { pids } = await orphan([node, scriptNamed('launcher.js', launch)], { marker: {} });
  await hostile.ready();
  expect((await reapOrphans({ pids, termGraceMs: 200 })).servers).toMatchObject([{ survivors: [] }]);
  expect(await hostile.survivors({ settleMs: 1000 })).toEqual([]);
});

test('it does not end the tree that it runs in', async () => {
  const source = `import('spawn-contained/orphans').then(async ({ findServers, reapOrphans }) => {
    const own = { pids: [process.pid] };
    console.log((await findServers(own)).totals.orphaned, (await reapOrphans(own)).servers.length);
  })`;
  const fields = native().createMarker(false, '').split(':').with(0, '1').with(3, '1');
  const env = { ...process.env, SPAWN_CONTAINED: fields.join(':'), FORCE_COLOR: '0' };
  const { stdout } = await run(node, script(source), { env, detached: !windows });
  expect(stdout.trim()).toBe('1 0');
});

test('an empty filter ends nothing', async () => {
  const { pid } = await orphan([node, scriptNamed('weather-mcp.js')]);
  expect((await findServers({ pids: [] })).servers).toEqual([]);
  expect((await reapOrphans({ pids: [] })).servers).toEqual([]);
  expect(isAlive(pid)).toBe(true);
});
