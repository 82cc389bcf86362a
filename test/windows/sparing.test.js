// The evidence that only Windows has. test/matrix/insiders.test.js has every path that kills.
import { randomUUID } from 'node:crypto';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { containCommand, spawnContained } from 'spawn-contained';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DAEMON, fateOf, otherClient, ownClient } from '../core/sparing/support.js';
import {
  endless,
  idle,
  isAlive,
  killAfterTest,
  nextLine,
  node,
  quick,
  script,
  tempDir,
  windows,
} from '../support/index.js';
import { probe, writeBatch } from './support.js';

const ASKS = { ...process.env, SPAWN_CONTAINED_SPARE: '1' };
const SAYS_PID = `console.log(process.pid); ${idle}`;

/** A root that starts a helper with its own stdout, and then runs `rest`. */
function rootOf(command, args, options, rest = idle) {
  const call = JSON.stringify([command, args, { detached: true, stdio: ['ignore', 1, 2], ...options }]);
  return script(`child_process.spawn(...${call}).unref(); ${rest}`);
}

/** Resolves with the tree, and the first line that it prints. */
async function open(command, args, options) {
  const tree = spawnContained(command, args, { ...quick, ...options });
  onTestFinished(() => tree.close());
  return [tree, await nextLine(tree.stdout)];
}

const fateOfHelper = async (helper, options) => fateOf(...(await open(node, rootOf(...helper), options)));

describe.runIf(windows)('on Windows', () => {
  test.for([
    ['window', 'window'],
    ['hidden-window', null],
    ['empty-window', null],
    ['window --remote-debugging-pipe', null],
  ])('the helper `probe %s` is %j', async ([line, reason]) => {
    expect(await fateOfHelper([probe, line.split(' ')])).toBe(reason);
  });

  test('a root with a window is ended', async () => {
    expect(await fateOf(...(await open(probe, ['window'])))).toBe(null);
  });

  test('a window does not delay `closed`', async () => {
    const [tree, pid] = await open(node, rootOf(probe, ['window'], {}, 'process.stdin.resume()'), endless);
    expect(await fateOf(tree, pid)).toBe('window');
    expect(await tree.closed).toMatchObject({ endedBy: 'stdin', terminated: 0 });
  });

  test.for([
    ['auto', 'auto', 'window'],
    ['auto', 'kill', null],
    ['kill', 'auto', null],
  ])('a window in a tree with daemons: %j, inside one with %j, is %j', async ([inner, outer, reason]) => {
    const wrapped = containCommand({ command: node, args: rootOf(probe, ['window']) }, { ...endless, daemons: inner });
    const [tree, pid] = await open(wrapped.command, wrapped.args, {
      stdinGraceMs: 100,
      termGraceMs: 20_000,
      daemons: outer,
    });
    await tree.close();
    if (reason) expect(await fateOf(tree, pid)).toBe(reason);
    else expect(isAlive(killAfterTest(Number(pid)))).toBe(false);
  });

  test.for([
    ['is spared', {}, {}, 'asked'],
    ['is ended if it only inherits what the root had', {}, { env: ASKS }, null],
    ["is spared although it has the root's stdin", { stdio: 'inherit' }, {}, 'asked'],
  ])('a detached process that asks %s', async ([, helperOptions, options, reason]) => {
    expect(await fateOfHelper([node, script(SAYS_PID), { env: ASKS, ...helperOptions }], options)).toBe(reason);
  });

  // A root that ran on Node would take these along by itself.
  test.for([
    ['is spared', '<NUL', 'asked'],
    ["is ended if it is the server, with the root's stdin", '', null],
  ])("a process in the root's session that asks %s", async ([, redirection, reason]) => {
    const root = writeBatch(
      tempDir(),
      'root.cmd',
      'set SPAWN_CONTAINED_SPARE=1',
      `"${node}" "${DAEMON}" tcp ${redirection}`,
    );
    const [tree, line] = await open(root);
    expect(await fateOf(tree, JSON.parse(line).pid)).toBe(reason);
  });

  test.for([
    ['my-indexer', 'name'],
    ['my-indexer.exe', 'name'],
    ['my', null],
  ])('%j in `spare` makes my-indexer.exe %j', async ([name, reason]) => {
    const program = join(tempDir(), 'my-indexer.exe');
    copyFileSync(probe, program);
    expect(await fateOfHelper([program, ['hidden-window']], { spare: [name] })).toBe(reason);
  });

  test.for([
    ['pm2/lib/Daemon.js', [], 'name'],
    ['other/lib/Daemon.js', [], null],
    ['my-indexer.js', ['my-indexer'], 'name'],
  ])('the script %s, with `spare` %j, is %j', async ([path, spare, reason]) => {
    const file = join(tempDir(), path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, 'console.log(process.pid); setTimeout(() => {}, 60000)');
    expect(await fateOfHelper([node, [file]], { spare })).toBe(reason);
  });

  test.for(['a named pipe', 'tcp', 'tcp ::', 'tcp ::1'])(
    'a daemon on %s is spared for a client outside the tree, and not for the owner',
    async (kind) => {
      async function fateWith(connect) {
        const address = kind.startsWith('tcp') ? kind.split(' ') : [`\\\\.\\pipe\\${randomUUID()}`];
        const [tree, line] = await open(node, rootOf(node, [DAEMON, ...address]));
        const { pid, to } = JSON.parse(line);
        await connect(to);
        return fateOf(tree, pid);
      }
      expect([await fateWith(otherClient), await fateWith(ownClient)]).toEqual(['in-use', null]);
    },
  );

  test("a daemon in the root's session is ended, whoever uses it", async () => {
    const [tree, line] = await open(writeBatch(tempDir(), 'root.cmd', `"${node}" "${DAEMON}" tcp <NUL`));
    const { pid, to } = JSON.parse(line);
    await otherClient(to);
    expect(await fateOf(tree, pid)).toBe(null);
  });
});
