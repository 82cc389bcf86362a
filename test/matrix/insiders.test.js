// The matrix's third axis: innocents inside the tree, which really do descend from the server, against every path that kills.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findServers, reapOrphans } from 'spawn-contained/orphans';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { native } from '../../dist/native.js';
import { otherClient } from '../core/sparing/support.js';
import { hasX, startDisplay } from '../support/display.js';
import { isAlive, killAfterTest, nextLine, node, record, start, tempDir, windows } from '../support/index.js';
import { atLeast } from '../support/tier.js';
import { keeperOf } from '../windows/support.js';

const REASONS = {
  'a window': 'window',
  ...(!windows && { 'a tmux server': 'name', 'a tmux pane': 'name' }),
  'a job that asks': 'asked',
  'a daemon with a local client': 'in-use',
  'a daemon with a TCP client': 'in-use',
};

let display;

async function openScene(path, daemons = 'auto') {
  const folder = tempDir();
  // When harness and keeper are killed together, the kernel ends the root's group before anything can look at it.
  // On Windows, Node itself ends what it has not detached.
  const DETACHES_ALL = Number(path === 'reap' || windows);
  const env = { SCENE: folder, DISPLAY: display?.DISPLAY, DAEMONS: daemons, DETACHES_ALL };
  const options = { env: { ...process.env, ...env }, detached: true, stdio: ['pipe', 'pipe', 'inherit'] };
  const harness = start(node, ['test/matrix/fixtures/sharing-harness.js', path], options);
  await vi.waitUntil(() => existsSync(join(folder, 'cast.json')), 60_000);
  const cast = JSON.parse(readFileSync(join(folder, 'cast.json'), 'utf8'));
  const pids = [cast.root, ...Object.values(cast.spared), ...Object.values(cast.ended)].map(killAfterTest);
  const clients = await Promise.all(cast.addresses.map(otherClient));
  const hasWindowsKeeper = windows && path !== 'the guard' && path !== 'nothing';
  const keeper = hasWindowsKeeper ? await keeperOf(cast.root) : record(cast.root).ppid;
  return { ...cast, harness, pids, clients, keeper };
}

const setsOff = ({ harness }) => harness.stdin.end();
const killsKeeper = ({ keeper }) => process.kill(keeper, 'SIGKILL');

async function reaps({ harness, keeper, root, pids }) {
  for (const signal of ['SIGSTOP', 'SIGKILL']) for (const pid of [harness.pid, keeper]) process.kill(pid, signal);
  await expect.poll(() => [harness.pid, keeper, root].filter(isAlive)).toEqual([]);
  // Other test files leak on purpose at the same time.
  expect((await reapOrphans({ pids })).servers).toMatchObject([{ survivors: [] }]);
}

const PATHS = {
  'the keeper': setsOff,
  'the keeper of a killed harness': ({ harness }) => harness.kill('SIGKILL'),
  'the keeper, without graces': setsOff,
  'killTree()': setsOff,
  'the tracker': setsOff,
  'the wrapper': setsOff,
  'a killed wrapper': setsOff,
  'a sleep': setsOff,
  "the wrapper's sleep": setsOff,
  'the sweep': killsKeeper,
  "the wrapper's sweep": killsKeeper,
  'the guard': setsOff,
  reap: reaps,
};

/** Windows has no tracker and no sweep, and its kernel leaves nothing of a tree to `reap`. */
const here = (paths) => paths.filter((path) => !windows || !/tracker|sweep|reap/.test(path));
const isThorough = windows || atLeast('ci');

const living = (cast) => Object.keys(cast).filter((name) => isAlive(cast[name]));
const reasonsIn = (spared, find) => Object.fromEntries(Object.entries(spared).map(([name, pid]) => [name, find(pid)]));

/** Resolves once whatever might have signalled the spared has finished, and with the report if the path gives one. */
async function end(scene, path) {
  const reported = ['the keeper', 'the sweep'].includes(path) ? nextLine(scene.harness.stdout) : 'null';
  const last = { 'the guard': scene.root, "the wrapper's sweep": record(scene.keeper).ppid }[path] ?? scene.keeper;
  await PATHS[path](scene);
  await expect.poll(() => living(scene.ended)).toEqual([]);
  await expect.poll(() => isAlive(last)).toBe(false);
  return JSON.parse(await reported);
}

const canRun = windows || (hasX && spawnSync('tmux', ['-V']).status === 0);

describe.runIf(canRun)('among insiders', { timeout: 120_000 }, () => {
  beforeAll(async () => {
    if (!windows) display = await startDisplay();
  });
  afterAll(() => display?.stop());

  test.for(isThorough ? here(Object.keys(PATHS)) : ['the wrapper', 'the sweep', 'the guard', 'reap'])(
    '%s ends the strays, and none of them',
    async (path) => {
      const scene = await openScene(path);
      await end(scene, path);
      expect(living(scene.spared)).toEqual(Object.keys(REASONS));
      for (const client of scene.clients.slice(0, 2)) {
        client.stdin.write('still there\n');
        expect(await nextLine(client.stdout)).toBe('still there');
      }
    },
  );

  test.for(here(['the keeper', 'the sweep']))(
    'the report of %s, and `ps`, say what was spared and why',
    async (path) => {
      const scene = await openScene(path);
      const { spared, ended, survivors } = await end(scene, path);
      expect(reasonsIn(scene.spared, (pid) => spared.find((one) => one.pid === pid)?.reason)).toEqual(REASONS);
      expect(ended).toContainEqual({
        pid: scene.ended['a stray'],
        command: windows ? expect.stringMatching(/idle$/) : 'sleep 120',
      });
      expect(survivors.filter(({ pid }) => scene.pids.includes(pid))).toEqual([]);
      // On Windows, nothing shows from outside that the tree of a live harness has closed.
      if (windows) await expect.poll(() => isAlive(scene.harness.pid) && scene.harness.kill()).toBe(false);
      const { servers } = await findServers({ pids: scene.pids });
      expect(reasonsIn(scene.spared, (pid) => servers.find(({ pids }) => pids.includes(pid))?.spared)).toEqual(REASONS);
    },
  );

  test.for(atLeast('ci') ? here(['the keeper', 'the sweep', 'the guard', 'reap']) : ['the keeper'])(
    "control: with daemons: 'kill', %s ends them too",
    async (path) => {
      const scene = await openScene(path, 'kill');
      await end(scene, path);
      await expect.poll(() => living(scene.spared)).toEqual([]);
    },
  );

  test('control: without any of those, the strays stay', async () => {
    const scene = await openScene('nothing');
    setsOff(scene);
    await expect.poll(() => isAlive(scene.root)).toBe(false);
    expect(living(scene.ended)).toEqual(windows ? ['a stray', 'a daemon with no client'] : Object.keys(scene.ended));
  });

  test.for(atLeast('ci') ? here(['the keeper of a killed harness', 'the sweep', 'the guard']) : ['the keeper'])(
    'after %s, a daemon ends once its own client has gone',
    async (path) => {
      const scene = await openScene(path);
      await end(scene, path);
      const [unused, used] = ['a daemon with a local client', 'a daemon with a TCP client'];
      const findWatcher = () =>
        native()
          .listProcesses()
          .find(({ argv }) => argv[1] === 'watch' && argv.includes(String(scene.spared[used])));
      const watcher = await vi.waitUntil(findWatcher, 20_000);
      scene.clients[0].kill();
      await expect.poll(() => isAlive(scene.spared[unused]), { timeout: 60_000 }).toBe(false);
      expect(living(scene.spared)).toEqual(Object.keys(REASONS).filter((name) => name !== unused));
      process.kill(scene.spared[used], 'SIGKILL');
      await expect.poll(() => isAlive(watcher.pid)).toBe(false);
    },
  );
});
