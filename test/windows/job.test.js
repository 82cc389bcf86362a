import { once } from 'node:events';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { containCommand, spawnContained } from 'spawn-contained';
import { describe, expect, test } from 'vitest';
import {
  idle,
  isAlive,
  node,
  outlast,
  projectRoot,
  quick,
  run,
  script,
  start,
  tempDir,
  windows,
} from '../support/index.js';
import { contained, pidFrom, probe, startDaemon } from './support.js';

const harnessOf = (spawner) =>
  script(`${spawner}(process.execPath, ${JSON.stringify(script(startDaemon + idle))}).stdout.pipe(process.stdout)`);
const CONTAINED = "require('spawn-contained').spawnContained";

describe.runIf(windows)('the job', () => {
  test('control: without it, a terminated harness leaves a detached grandchild', async () => {
    const harness = start(node, harnessOf("require('child_process').spawn"));
    const daemon = await pidFrom(harness);
    harness.kill();
    await outlast(start(node, harnessOf(CONTAINED)), (twin) => twin.kill());
    expect(isAlive(daemon)).toBe(true);
  });

  test('ends with a host that is not named node.exe', async () => {
    const host = join(tempDir(), 'some editor.exe');
    copyFileSync(node, host);
    const harness = start(host, harnessOf(CONTAINED));
    const daemon = await pidFrom(harness);
    harness.kill();
    await expect.poll(() => isAlive(daemon)).toBe(false);
  });

  test("nests inside the harness's own job, and ends without it", async () => {
    const outer = spawnContained(node, harnessOf(CONTAINED), { ...quick, cwd: projectRoot, onRootExit: 'keep' });
    const daemon = await pidFrom(outer);
    expect((await outer.processes()).map(({ pid }) => pid)).toContain(daemon);
    outer.kill();
    expect(await outer.closed).toMatchObject({ endedBy: 'itself', terminated: 0 });
    expect(isAlive(daemon)).toBe(false);
  });

  test('lists its members after the root has gone', async () => {
    const child = spawnContained(node, script(startDaemon), { ...quick, onRootExit: 'keep' });
    const [daemon] = await Promise.all([pidFrom(child), once(child, 'exit')]);
    expect(await child.processes()).toMatchObject([{ pid: daemon, ppid: child.pid, argv: [node, ...script(idle)] }]);
    expect(await child.close()).toMatchObject({ exitCode: 0, endedBy: 'kill', terminated: 1, survivors: [] });
    expect(isAlive(daemon)).toBe(false);
  });

  test('gives an exit code that needs all 32 bits', async () => {
    const args = script('process.exit(0xc0000005 | 0)');
    expect(await contained(node, args)).toEqual(await run(node, args));
  });

  test.for([
    ["gives a tree a console of its own, whose title is not the user's", {}, true],
    ['leaves a tree that shares a descriptor in our console', { stdio: ['pipe', 'pipe', 'inherit'] }, false],
    ['leaves a tree that shares the terminal in our console', { shareTerminal: true }, false],
  ])('windowsHide %s', async ([, options, isAlone]) => {
    const code = `${CONTAINED}(${JSON.stringify(probe)}, ['console'], ${JSON.stringify({ ...options, windowsHide: true })})`;
    // This gives the harness a console, whether or not the tests have one.
    const { stdout } = await run(node, script(`${code}.stdout.pipe(process.stdout)`), { windowsHide: true });
    expect(Number(stdout)).toBe(isAlone ? 1 : 2);
  });

  test.for(['Bun', 'Deno'])('is refused at once to a runtime that calls itself %s', async (runtime) => {
    const { stdout } = await run(
      node,
      script(`process.versions.${runtime.toLowerCase()} = '1';
        console.log(require('spawn-contained').capabilities().guarantee);
        try { ${CONTAINED}(process.execPath, ['-v']) } catch (error) { console.log(error.code, error.message) }`),
      { env: { ...process.env, FORCE_COLOR: '0' } },
    );
    expect(stdout).toMatch(new RegExp(`^null\\sERR_CONTAINED_UNSUPPORTED_PLATFORM .*${runtime}.*containCommand`));
  });

  test('passes on only the handles that were asked for', async () => {
    const pipesOf = async (...command) => {
      const line = command.map((word) => `"${word}"`).join(' ');
      return Number((await run(probe, ['with-stray-pipe', line])).stdout);
    };
    const wrapped = containCommand({ command: probe, args: ['pipes'] });
    expect(await pipesOf(wrapped.command, ...wrapped.args)).toBe(3);
    expect(await pipesOf(probe, 'pipes')).toBeGreaterThanOrEqual(5);
    expect(Number((await contained(probe, ['pipes'], { stdio: ['ignore', 'pipe', 'ignore', 'pipe'] })).stdout)).toBe(2);
  });
});
