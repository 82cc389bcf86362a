// The ways out of a job.
import { spawnContained } from 'spawn-contained';
import { describe, expect, test } from 'vitest';
import { idle, isAlive, node, quick, script, start, windows, wine } from '../support/index.js';
import { pidFrom, probe, startDaemon, startScript } from './support.js';

const helper = `"${probe}" idle`;
const spare = { ...quick, daemons: 'spare' };

describe.runIf(windows)('a child that asks for breakaway', () => {
  test('starts, is a member, and ends with the tree', async () => {
    const bystander = await pidFrom(start(probe, ['start', helper]));
    const child = spawnContained(probe, ['break-away', helper], { ...quick, onRootExit: 'keep' });
    const pid = await pidFrom(child);
    expect(await child.processes()).toContainEqual(expect.objectContaining({ pid }));
    expect(await child.close()).toMatchObject({ endedBy: 'kill', survivors: [] });
    expect([isAlive(pid), isAlive(bystander)]).toEqual([false, true]);
  });

  test.for([
    ['ends with a killed harness', 'kill', false],
    ["control: under daemons: 'spare' it does not", 'spare', true],
  ])('%s', async ([, daemons, lives]) => {
    const harness = start(
      node,
      script(`for (const verb of ['break-away', 'start']) {
          process.stdin.once(verb, () => require('spawn-contained')
            .spawnContained(${JSON.stringify(probe)}, [verb, ${JSON.stringify(helper)}], { onRootExit: 'keep', daemons: '${daemons}' })
            .stdout.pipe(process.stdout));
        }
        process.stdin.on('data', (verb) => process.stdin.emit(String(verb)));`),
    );
    const startBy = (verb) => harness.stdin.write(verb) && pidFrom(harness);
    const [asker, plain] = [await startBy('break-away'), await startBy('start')];
    expect([isAlive(asker), isAlive(plain)]).toEqual([true, true]);
    harness.kill();
    await expect.poll(() => [isAlive(asker), isAlive(plain)]).toEqual([lives, false]);
  });
});

describe.runIf(windows)("a child that starts outside the job, as a Store program's does", () => {
  const startOutside = (options) =>
    spawnContained(probe, ['start-outside', String(process.pid), helper], { ...options, onRootExit: 'keep' });

  test('is ended by its descent', async () => {
    const child = startOutside(quick);
    const pid = await pidFrom(child);
    const bystander = await pidFrom(start(probe, ['start', helper]));
    expect(await child.processes()).not.toContainEqual(expect.objectContaining({ pid }));
    expect(await child.close()).toMatchObject({ endedBy: 'kill', survivors: [] });
    expect([isAlive(pid), isAlive(bystander)]).toEqual([false, true]);
  });

  test("control: under daemons: 'spare' it stays", async () => {
    const child = startOutside(spare);
    const pid = await pidFrom(child);
    await child.closed;
    expect(isAlive(pid)).toBe(true);
  });
});

describe.runIf(windows)("daemons: 'spare', below a Node server", () => {
  // Node never asks for breakaway. At its first child that is not detached it joins a job which children leave
  // silently. Wine does not carry that on to the jobs around it, so it cannot show this.
  test.skipIf(wine)('ends a plain child, and frees only a daemon that starts after one', async () => {
    const steps = [startDaemon, startScript(idle, {}), startDaemon].map((code) => `() => ${code}`);
    const child = spawnContained(
      node,
      script(`const steps = [${steps}]; process.stdin.on('data', () => steps.shift()()); ${idle}`),
      spare,
    );
    const next = () => child.stdin.write('next') && pidFrom(child);
    const pids = [await next(), await next(), await next()];
    await child.close();
    await expect.poll(() => pids.map(isAlive)).toEqual([false, false, true]);
  });
});
