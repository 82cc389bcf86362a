import { watchServers } from 'spawn-contained/orphans';
import { expect, test } from 'vitest';
import { GrowthHistory } from '../../dist/orphans/growth.js';
import { node, wine } from '../support/index.js';
import { child, orphan, scriptNamed } from './scene.js';

const MIB = 2 ** 20;
const nextRow = async (watch) => (await watch.next()).value.servers[0];

test('it remembers whom a server was orphaned from, and when', async () => {
  const scene = await child([node, scriptNamed('weather-mcp.js')]);
  const watch = watchServers({ pids: scene.pids, intervalMs: 50 });
  expect(await nextRow(watch)).toMatchObject({ status: 'attached', orphanedAt: null });
  const before = Date.now();
  await scene.orphan();
  const row = await nextRow(watch);
  expect(row).toMatchObject({ status: 'orphaned', harness: { pid: scene.harness.pid, name: 'parent.js' } });
  expect(Date.parse(row.orphanedAt)).toBeGreaterThanOrEqual(before);
  expect((await nextRow(watch)).orphanedAt).toBe(row.orphanedAt);
});

test('it claims no time for a server that was orphaned before it began', async () => {
  const watch = watchServers({ pids: (await orphan([node, scriptNamed('weather-mcp.js')])).pids, intervalMs: 50 });
  await nextRow(watch);
  expect(await nextRow(watch)).toMatchObject({ status: 'orphaned', harness: null, orphanedAt: null });
});

// Wine does not report another process's CPU time, so it cannot show that one is idle.
test.skipIf(wine)('it warns of the idle server that grows, and not of the one beside it', async () => {
  const code = 'const kept = []; setInterval(() => kept.push(Buffer.alloc(1 << 19, 1)), 150);';
  const growing = await child([node, scriptNamed('growing-mcp.js', code)]);
  const steady = await child([node, scriptNamed('steady-mcp.js')]);
  const limits = { growthBytes: 2 * MIB, growthRatio: 1.02, growthWindowMs: 2000 };
  for await (const { servers } of watchServers({ pids: [growing.pid, steady.pid], intervalMs: 150, ...limits })) {
    const warnings = Object.fromEntries(servers.map(({ pid, warnings }) => [pid, warnings]));
    expect(warnings[steady.pid]).toEqual([]);
    if (warnings[growing.pid].includes('growing')) break;
  }
});

test.for([
  ['steady growth', true, (minute) => 100 + 7 * minute],
  ['too few bytes', false, (minute) => 20 + 3 * minute],
  ['too small a factor', false, (minute) => 1000 + 20 * minute],
  ['one jump', false, (minute) => (minute < 5 ? 100 : 400)],
  ['growth at work', false, (minute) => 100 + 7 * minute, 40],
])('over ten minutes, %s warns: %s', ([, warns, mebibytesAt, cpuPercent = 0]) => {
  const history = new GrowthHistory({ bytes: 64 * MIB, ratio: 1.5, windowMs: 600_000 });
  const verdicts = Array.from({ length: 11 }, (_, minute) =>
    history.add({ atMs: minute * 60_000, rssBytes: mebibytesAt(minute) * MIB, cpuPercent }),
  );
  expect(verdicts).toEqual([...Array(10).fill(false), warns]);
});

test('an abort ends it at once', async () => {
  const aborter = new AbortController();
  const watch = watchServers({ pids: [], intervalMs: 600_000, signal: aborter.signal });
  await watch.next();
  const next = watch.next();
  aborter.abort();
  expect((await next).done).toBe(true);
});

test.for(['intervalMs', 'growthBytes', 'growthRatio', 'growthWindowMs'])('a bad %s is named', async (name) => {
  await expect(watchServers({ [name]: -1 }).next()).rejects.toThrow(`${name} must be`);
});
