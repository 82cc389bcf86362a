// What must hold whoever enforces a limit. The kernel gets these in the guest, and the sampler outside it.
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { containCommand, spawnContained } from 'spawn-contained';
import { exec, execSync } from 'spawn-contained/child_process';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connect, descendantsOf, WAYS } from '../../connection/support.js';
import {
  idle,
  isAlive,
  killAfterTest,
  nextLine,
  node,
  outcome,
  quick,
  run,
  script,
  start,
} from '../../support/index.js';

export const HOG = fileURLToPath(new URL('fixtures/hog.js', import.meta.url));
export const LIMITS = { memoryBytes: 2 ** 27, tasks: 60 };
const VICES = [
  ['memory', /memory limit/],
  ['tasks', /task limit/],
];

/** The hog is a grandchild, below a root that is within its limits. */
export function startHog(vice, options) {
  const child = spawnContained('sh', ['-c', '"$@"; sleep 100', 'sh', node, HOG, vice], { ...quick, ...options });
  onTestFinished(() => child.close());
  return child;
}

export function limitCases(enforcement, options = {}) {
  const limited = { ...options, limits: LIMITS };

  describe.for(VICES)('a tree that runs away with %s', ([vice, naming]) => {
    test('is ended, and the report names the limit; its neighbours live', async () => {
      const bystander = start(node, script(idle));
      const twin = spawnContained(node, script(`console.log('up'); ${idle}`), { ...quick, ...limited });
      onTestFinished(() => twin.close());
      await nextLine(twin.stdout);

      const child = startHog(vice, limited);
      expect(child.enforcement).toBe(enforcement);
      const hog = Number(await nextLine(child.stdout));
      expect(await child.closed).toMatchObject({ limitHit: vice, endedBy: 'kill', signal: 'SIGKILL', survivors: [] });
      expect([hog, bystander.pid, twin.pid].map(isAlive)).toEqual([false, true, true]);
      expect(await twin.close()).toMatchObject({ limitHit: null, endedBy: 'term' });
    });

    test('gets all that it wants without limits', async () => {
      const child = startHog(vice, options);
      expect(child.enforcement).toBeUndefined();
      for await (const line of createInterface({ input: child.stdout })) if (line === 'full') break;
      const members = await child.processes();
      const rssBytes = members.reduce((sum, member) => sum + member.rssBytes, 0);
      expect(vice === 'memory' ? rssBytes / LIMITS.memoryBytes : members.length / LIMITS.tasks).toBeGreaterThan(2);
      child.killTree('SIGKILL');
      expect(await child.closed).toMatchObject({ limitHit: null });
    });

    test('is ended behind the wrapper, whose stderr names the limit', async () => {
      const { command, args } = containCommand({ command: node, args: [HOG, vice] }, limited);
      const { signal, stdout, stderr } = await run(command, args);
      expect(signal).toBe('SIGKILL');
      expect(stderr).toMatch(naming);
      expect(isAlive(Number.parseInt(stdout, 10))).toBe(false);
    });

    test.for(WAYS)('fails its call with the reason, and heals by a restart, through the %s', async (way) => {
      const client = await connect(way, { ...limited, idleTimeoutMs: 0, onServerExit: 'restart' });
      const first = await client.pid();
      const { error } = await client.request('launch', { args: [HOG, vice] });
      expect(error).toMatchObject({ message: expect.stringMatching(naming), data: { limitHit: vice } });
      expect(await client.pid()).not.toBe(first);
      expect(isAlive(first)).toBe(false);
      if (way === 'wrapper') await expect.poll(() => client.stderr).toMatch(naming);
      await client.close();
    });
  });

  test("without restarts, the transport's error names the limit", async () => {
    const client = await connect('transport', { ...limited, idleTimeoutMs: 0 });
    client.request('launch', { args: [HOG, 'memory'] });
    await client.closed;
    expect(client.errors).toMatchObject([{ code: 'ERR_CONTAINED_SERVER_EXITED', limitHit: 'memory' }]);
    expect(client.errors[0].message).toMatch(/passed its memory limit/);
  });

  test('the error of exec() and of execSync() names the limit', async () => {
    const line = `"${node}" "${HOG}" memory`;
    const failure = { limitHit: 'memory', message: expect.stringContaining('passed its memory limit') };
    await expect(promisify(exec)(line, limited)).rejects.toMatchObject(failure);
    expect(() => execSync(line, { ...limited, stdio: 'pipe' })).toThrow('passed its memory limit');
  });

  test('what a tree wrote before it was ended arrives', async () => {
    const writes = `process.stdout.write('x'.repeat(1e6), () => { globalThis.kept = Buffer.alloc(2 ** 28, 1); }); ${idle}`;
    const child = spawnContained(node, script(writes), limited);
    expect((await outcome(child)).stdout).toHaveLength(1e6);
    expect(await child.closed).toMatchObject({ limitHit: 'memory' });
  });

  test('a limit spares a job that asks, and then no longer holds it', async () => {
    const grows = `process.on('SIGUSR2', () => { globalThis.kept = Buffer.alloc(2 ** 28, 1); console.error('grown') })`;
    const job = JSON.stringify(script(`${grows}; console.log(process.pid); ${idle}`));
    const code = `const env = { ...process.env, SPAWN_CONTAINED_SPARE: '1' };
      child_process.spawn(process.execPath, ${job}, { env, stdio: ['ignore', 1, 2] });
      process.stdin.on('data', () => { globalThis.kept = Buffer.alloc(2 ** 28, 1) })`;
    const child = spawnContained(node, script(code), { ...quick, limits: { memoryBytes: 1.5 * 2 ** 27 } });
    const pid = killAfterTest(Number(await nextLine(child.stdout)));
    child.stdin.write('go');
    expect(await child.closed).toMatchObject({ limitHit: 'memory', spared: [{ pid, reason: 'asked' }] });
    process.kill(pid, 'SIGUSR2');
    expect(await nextLine(child.stderr)).toBe('grown');
  });

  test('memory that forks share is counted once', async () => {
    const forks = `globalThis.kept = Buffer.alloc(2 ** 27, 1);
      for (const end = Date.now() + 1500; Date.now() < end; ) require('child_process').spawnSync('true');`;
    const child = spawnContained(node, script(forks), { ...options, limits: { memoryBytes: 1.7 * 2 ** 27 } });
    expect(await child.closed).toMatchObject({ exitCode: 0, limitHit: null });
  });

  test('a tree with limits still ends with a harness that is killed, where a plain child lives on', async () => {
    const code = `const plain = require('child_process').spawn('sleep', ['100']);
      const options = ${JSON.stringify({ ...quick, ...limited })};
      const child = require('spawn-contained').spawnContained('sh', ['-c', 'sleep 100 & echo up; wait'], options);
      child.stdout.once('data', () => console.log(plain.pid));`;
    const harness = start(node, script(code));
    const control = killAfterTest(Number(await nextLine(harness.stdout)));
    const tree = descendantsOf(harness.pid).filter((pid) => pid !== control);
    expect(tree).toHaveLength(3);
    harness.kill('SIGKILL');
    await expect.poll(() => tree.filter(isAlive)).toEqual([]);
    expect(isAlive(control)).toBe(true);
  });
}
