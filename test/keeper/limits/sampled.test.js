import { existsSync } from 'node:fs';
import { containCommand, spawnContained } from 'spawn-contained';
import { describe, expect, test } from 'vitest';
import { connect, fixture, WAYS } from '../../connection/support.js';
import {
  cli,
  darwin,
  isAlive,
  killAfterTest,
  linux,
  nextLine,
  node,
  run,
  script,
  startsHelper,
  tempDir,
  thrownBy,
  trackerOnly,
  windows,
} from '../../support/index.js';
import { compile } from '../../support/native.js';
import { HOG, LIMITS, limitCases, startHog } from './cases.js';

// Where systemd would hand out a cgroup, this is how a tree is sampled all the same.
const hasSystemd = existsSync('/run/systemd/system');
const sampled = hasSystemd ? { daemons: 'spare' } : {};

// A sanitizer's own memory passes the limits.
describe.skipIf(windows || process.env.SANITIZER)('sampled', () => {
  limitCases('sampled', sampled);

  test.runIf(linux)('under the tracker of macOS', async () => {
    expect(await startHog('memory', { ...trackerOnly, limits: LIMITS }).closed).toMatchObject({ limitHit: 'memory' });
  });

  test.runIf(linux).for([
    ['memory', 'a process whose main thread has exited', {}],
    ['tasks', 'zombies', {}],
    ['tasks', 'zombies under the tracker', trackerOnly],
  ])('the limit on %s counts %s', async ([limitHit, , options]) => {
    const limits = { memoryBytes: 2 ** 27, tasks: 50 };
    const child = spawnContained(await compile('hidden_load'), [limitHit], { ...sampled, ...options, limits });
    expect(await child.closed).toMatchObject({ limitHit });
  });

  test.runIf(linux).for(
    WAYS.flatMap((way) => [
      [way, 'memory'],
      [way, 'tasks'],
    ]),
  )('the %s reports such a limit on %s', async ([way, limitHit]) => {
    const server = fixture();
    const { command, args } = server.command;
    const line = `(for _ in $(seq 600); do grep -qs hang "$3/journal" && break; sleep 0.1; done; exec "$0" ${limitHit}) >/dev/null & exec "$@"`;
    server.command = { command: 'sh', args: ['-c', line, await compile('hidden_load'), command, ...args] };
    const limits = { memoryBytes: 2 ** 27, tasks: 50 };
    const client = await connect(way, { ...sampled, server, limits, idleTimeoutMs: 60_000 });
    expect((await client.request('hang')).error.data.limitHit).toBe(limitHit);
  });

  test('a daemon that is spared neither counts nor dies', async () => {
    const code = `${startsHelper('globalThis.kept = Buffer.alloc(2 ** 28, 1);')}
      process.stdin.once('data', () => { globalThis.kept = Buffer.alloc(2 ** 28, 1); });`;
    const child = spawnContained(node, script(code), { daemons: 'spare', limits: LIMITS });
    const daemon = killAfterTest(Number(await nextLine(child.stdout)));
    await run(node, [HOG, 'memory'], { timeout: 500 });
    expect(isAlive(child.pid)).toBe(true);
    child.stdin.write('go');
    expect(await child.closed).toMatchObject({ limitHit: 'memory' });
    expect(isAlive(daemon)).toBe(true);
  });

  test('CPU cannot be limited, which is an error, and nothing starts', async () => {
    const trace = `${tempDir()}/ran`;
    const options = { ...sampled, limits: { ...LIMITS, cpuPercent: 50 } };
    expect(thrownBy(() => spawnContained('touch', [trace], options))).toMatchObject({
      code: 'ERR_CONTAINED_LIMIT_REFUSED',
      message: expect.stringMatching(darwin ? /macOS/ : /systemd/),
    });
    const { command, args } = containCommand({ command: 'touch', args: [trace] }, options);
    expect(await run(command, args)).toMatchObject({ code: 125, stderr: expect.stringMatching(/cannot be enforced/) });
    expect(existsSync(trace)).toBe(false);
  });

  test('`run` takes the flags', async () => {
    const flags = ['--daemons=spare', '--max-memory', '128m', '--max-tasks=1000'];
    expect((await run(node, [cli, 'run', ...flags, node, HOG, 'memory'])).stderr).toMatch(/memory limit/);
  });
});
