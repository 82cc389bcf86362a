// The keeper, which ends a tree in good order once its owner has gone.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { spawnContained } from 'spawn-contained';
import { describe, expect, test, vi } from 'vitest';
import { native } from '../../dist/native.js';
import {
  childrenOf,
  endless,
  idle,
  isAlive,
  killAfterTest,
  nextLine,
  node,
  quick,
  record,
  script,
  start,
  tempDir,
  windows,
} from '../support/index.js';
import { install } from '../support/install.js';
import { keeperOf, pidFrom, probe, startDaemon, writeBatch } from './support.js';

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}.js`, import.meta.url));
const terminate = (pid) => native().signalProcess(record(pid), 9);

async function open(way, { options = {}, hasLauncher = false } = {}) {
  const folder = tempDir();
  const file = join(folder, 'state');
  const launcher = hasLauncher ? [writeBatch(folder, 'launch.cmd', '%*')] : [];
  const env = { ...process.env, OPTIONS: JSON.stringify(options) };
  const harness = start(node, [fixture('harness'), way, ...launcher, node, fixture('saving-server'), file], { env });
  const { server, stray } = JSON.parse(await nextLine(harness.stdout));
  const pids = [server, stray].map(killAfterTest);
  const keeper = way === 'nothing' ? undefined : await keeperOf(hasLauncher ? record(server).ppid : server);
  return { harness, server, stray, keeper, pids, hasSaved: () => existsSync(file) };
}

/** A root that ignores the end of its stdin, with graces that no test outlasts. */
async function openIdle(way) {
  const env = { ...process.env, OPTIONS: JSON.stringify(endless) };
  const harness = start(node, [fixture('harness'), way, node, ...script(`console.log(process.pid); ${idle}`)], { env });
  const root = await pidFrom(harness);
  await keeperOf(root);
  return { harness, root };
}

describe.runIf(windows)('the keeper', () => {
  const crash = (harness) => harness.kill();
  const order = (word) => (harness) => harness.stdin.write(`${word}\n`);

  test.for([
    ['a crash', 'the library', crash],
    ['an exit', 'the library', order('exit')],
    ['the end', 'a Worker', order('terminate')],
    ['a crash', 'the wrapper', crash],
    ['a crash', 'a wrapper that outlives its harness', crash],
    ['a crash', 'the relay', crash],
  ])('after %s, with %s, lets the server save and then leaves nothing', async ([, way, end]) => {
    const bystander = start(probe, ['idle']);
    const { harness, pids, keeper, hasSaved } = await open(way);
    end(harness);
    await expect.poll(() => [...pids, keeper].filter(isAlive)).toEqual([]);
    expect([hasSaved(), isAlive(bystander.pid)]).toEqual([true, true]);
  });

  test('control: with nothing, the server saves and its stray stays', async () => {
    const [plain, twin] = [await open('nothing'), await open('the library')];
    for (const { harness } of [plain, twin]) crash(harness);
    await expect.poll(() => [plain.server, twin.stray].filter(isAlive)).toEqual([]);
    expect([plain.hasSaved(), isAlive(plain.stray)]).toEqual([true, true]);
  });

  test.for(['the stand-in', 'the library, with no stdin', 'the wrapper of a command'])(
    'after a crash, with %s, terminates the root at once, as Node would',
    async (way) => {
      const [tied, patient] = [await openIdle(way), await openIdle('the library')];
      for (const { harness } of [patient, tied]) crash(harness);
      await expect.poll(() => isAlive(tied.root)).toBe(false);
      expect(isAlive(patient.root)).toBe(true);
    },
  );

  test("after a crash, lets a server behind the stand-in's root save", async () => {
    const { harness, pids, hasSaved } = await open('the stand-in', { hasLauncher: true });
    crash(harness);
    await expect.poll(() => pids.filter(isAlive)).toEqual([]);
    expect(hasSaved()).toBe(true);
  });

  // With these graces, only the kernel can end the tree in time.
  test.for([
    ['the library', 'before'],
    ['the library', 'after'],
    ['the wrapper', 'before'],
    ['the wrapper', 'after'],
  ])('of %s, terminated just %s the harness, leaves the tree to the kernel', async ([way, when]) => {
    const { harness, pids, keeper } = await open(way, { options: endless });
    (when === 'before' ? [keeper, harness.pid] : [harness.pid, keeper]).forEach(terminate);
    await expect.poll(() => pids.filter(isAlive)).toEqual([]);
  });

  describe.each(['the wrapper', 'the relay'])('when a live harness terminates %s', (way) => {
    test('terminates an idle root, without waiting out the grace', async () => {
      const { harness, root } = await openIdle(way);
      order('kill')(harness);
      await expect.poll(() => isAlive(root)).toBe(false);
    });

    test('lets a server behind a launcher save, and then leaves nothing', async () => {
      const { harness, pids, keeper, hasSaved } = await open(way, { hasLauncher: true });
      order('kill')(harness);
      await expect.poll(() => [...pids, keeper].filter(isAlive)).toEqual([]);
      expect([hasSaved(), isAlive(harness.pid)]).toEqual([true, true]);
    });
  });

  test('serves all the trees of its owner, goes after the last, and is replaced if it is killed', async () => {
    const keepers = () => childrenOf(process.pid).filter(({ role }) => role === 'keeper');
    const openTree = () => spawnContained(probe, ['idle'], quick);
    const trees = [openTree(), openTree()];
    const first = await keeperOf(trees[0].pid);
    expect(keepers()).toHaveLength(1);
    terminate(first);
    await vi.waitUntil(() => !isAlive(first), 20_000);
    trees.push(openTree());
    expect(await keeperOf(trees[2].pid)).not.toBe(first);
    expect(trees.map(({ pid }) => isAlive(pid))).toEqual([true, true, true]);
    for (const tree of trees) expect(await tree.close()).toMatchObject({ terminated: 1, survivors: [] });
    await expect.poll(keepers).toEqual([]);
  });

  test('is not needed for the tree to end with its harness', async () => {
    const { app: cwd, keeper } = install();
    rmSync(keeper);
    const tree = JSON.stringify([node, script(startDaemon + idle), endless]);
    const code = `require('spawn-contained').spawnContained(...${tree}).stdout.pipe(process.stdout)`;
    const harness = start(node, script(code), { cwd });
    const daemon = await pidFrom(harness);
    expect(childrenOf(harness.pid).filter(({ role }) => role === 'keeper')).toEqual([]);
    crash(harness);
    await expect.poll(() => isAlive(daemon)).toBe(false);
  });
});
