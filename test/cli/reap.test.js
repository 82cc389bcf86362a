import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { child, orphan, realServer, scriptNamed } from '../orphans/scene.js';
import { cli, isAlive, linux, node, run, superuser, windows } from '../support/index.js';
import { installForNobody } from '../support/nobody.js';

// Other test files leak on purpose at the same time, so --yes runs only with --pid, or in a PID namespace of its own.

const UNSHARE = ['--user', '--map-root-user', '--pid', '--fork', '--mount-proc', '--kill-child'];
const canUnshare = linux && spawnSync('unshare', [...UNSHARE, 'true']).status === 0;

test('among real servers and decoys, ps names exactly the leaked, and reap ends exactly those', {
  timeout: 180_000,
}, async () => {
  const [leaked, healthy, ...decoys] = await Promise.all([
    Promise.all([realServer(), realServer()]),
    realServer(),
    orphan([node, scriptNamed('tail.js'), '-f', 'mcp-server.log']),
    orphan([node, scriptNamed('weather-mcp.js')], { stdin: 'ignore' }),
    orphan([node, scriptNamed('weather-mcp.js'), '--port', '3000']),
    orphan([node, scriptNamed('shared-mcp.js')], { marker: { spare: true } }),
    child([node, scriptNamed('weather-mcp.js')], { stdin: 'ignore' }),
  ]);
  for (const scene of leaked) await scene.orphan();
  // On Windows the launcher goes with its harness.
  if (windows) await expect.poll(() => leaked.some(({ pid }) => isAlive(pid))).toBe(false);
  const doomed = leaked.flatMap(({ pids }) => pids).filter(isAlive);
  const innocent = [healthy, ...decoys].flatMap(({ pids }) => pids);
  const command = (...args) => run(node, [cli, ...args, '--pid', [...doomed, ...innocent].join()]);

  const { servers } = JSON.parse((await command('ps', '--json')).stdout);
  const orphans = servers.filter(({ status }) => status === 'orphaned');
  expect(orphans).toHaveLength(2);
  expect(orphans.flatMap(({ pids }) => pids)).toEqual(expect.arrayContaining(doomed));
  expect(servers.find(({ pids }) => pids.includes(healthy.pids.at(-1))).status).toBe('attached');

  expect(await command('reap')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Would end 2 orphaned servers'),
  });
  expect(doomed.every(isAlive)).toBe(true);

  expect(await command('reap', '--yes')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Ended 2 orphaned'),
  });
  expect(doomed.filter(isAlive)).toEqual([]);
  expect(innocent.filter(isAlive)).toEqual(innocent);
  expect((await command('reap', '--yes')).stdout).toBe('No orphans.\n');
});

test.runIf(canUnshare)('without --pid, it covers the whole machine', async () => {
  const machine = fileURLToPath(new URL('fixtures/small-machine.js', import.meta.url));
  const { stdout } = await run('unshare', [...UNSHARE, node, machine, cli, scriptNamed('weather-mcp.js')]);
  const { leaked, healthy, reaped, left } = JSON.parse(stdout);
  expect(reaped).toMatchObject([{ pid: leaked, endedBy: 'term', survivors: [] }]);
  expect(left).toMatchObject([{ pid: healthy, status: 'attached' }]);
});

test.runIf(superuser && linux)(
  "another user's orphan, whose stdin cannot be seen, is only suspected",
  async ({ onTestFinished }) => {
    const nobody = installForNobody();
    onTestFinished(nobody.remove);
    const { pid } = await orphan([node, scriptNamed('weather-mcp.js')]);
    const command = (...args) => nobody.node('dist/cli/bin.cjs', ...args, '--pid', String(pid));
    expect(JSON.parse(await command('ps', '--json')).servers).toMatchObject([{ pid, status: 'suspected' }]);
    expect(await command('reap', '--yes')).toBe('No orphans.\n');
  },
);

test.for([['--pid', ''], ['--pid=-1'], ['--term-grace-ms', 'long'], ['123']])('reap %j is refused', async (args) => {
  expect(await run(node, [cli, 'reap', ...args])).toMatchObject({ code: 2, stdout: '' });
});
