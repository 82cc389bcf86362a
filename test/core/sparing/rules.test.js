// The evidence for each reason, and what only resembles it. test/matrix/insiders.test.js has every path that kills.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { capabilities, containCommand, spawnContained } from 'spawn-contained';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { hasX, startDisplay } from '../../support/display.js';
import {
  childrenOf,
  endless,
  idle,
  isAlive,
  killAfterTest,
  linux,
  nextLine,
  node,
  quick,
  record,
  script,
  start,
  tempDir,
  windows,
} from '../../support/index.js';
import { DAEMON, fateOf, otherClient, ownClient } from './support.js';

const has = (program) => !windows && spawnSync('which', [program]).status === 0;
const ASKS = 'SPAWN_CONTAINED_SPARE=1';
const DETACH = `require('child_process').spawn(process.argv[1], process.argv.slice(2), { detached: true, stdio: ['ignore', 1, 2] }).unref()`;
const detached = (command) => `"$NODE" -e "${DETACH}" ${command}`;

/** Runs shell code below a root that ends with its stdin. Resolves with the tree and the first line that it prints. */
async function open(code, { env, ...options } = {}) {
  const tree = spawnContained('sh', ['-c', `${code}\nread end`], {
    ...quick,
    env: { ...process.env, NODE: node, DAEMON, ...env },
    ...options,
  });
  onTestFinished(() => tree.close());
  return [tree, await nextLine(tree.stdout)];
}

const job = (prefix = '') => `${prefix} sh -c 'echo $$; exec sleep 60' &`;

describe.skipIf(windows)('a process that asks', () => {
  test.for([
    ['is spared', job(ASKS), {}, 'asked'],
    ['control: is ended without the variable', job(), {}, null],
    ['is ended if the value is not 1', job('SPAWN_CONTAINED_SPARE=0'), {}, null],
    ['is ended if it only inherits what the root had', job(), { env: { SPAWN_CONTAINED_SPARE: '1' } }, null],
    ["is ended under daemons: 'kill'", job(ASKS), { daemons: 'kill' }, null],
    [
      "is ended if it is the server, with the root's stdin",
      `exec 3<&0; ${ASKS} sh -c 'echo $$; exec sleep 60' <&3 &`,
      {},
      null,
    ],
  ])('%s', async ([, code, options, reason]) => {
    expect(await fateOf(...(await open(code, options)))).toBe(reason);
  });

  test("is no server for sharing the root's /dev/null", async () => {
    const options = { stdio: ['ignore', 'pipe', 'ignore'], onRootExit: 'keep' };
    expect(await fateOf(...(await open(job(ASKS), options)))).toBe('asked');
  });

  test('is ended if it is the root', async () => {
    expect(await fateOf(...(await open(`${ASKS} exec sh -c 'echo $$; exec sleep 60'`)))).toBe(null);
  });

  test.runIf(linux && capabilities().guarantees.kernel.available)('is ended in a PID namespace', async () => {
    const [tree] = await open(job(ASKS), { isolation: 'namespace' });
    expect(await fateOf(tree, childrenOf(tree.pid)[0].pid)).toBe(null);
  });

  test('takes its descendants along, and delays neither `closed` nor a replacement', async () => {
    const [tree, pid] = await open(`${ASKS} sh -c 'env -i sleep 60 & echo $!; wait' &`, { ...endless, key: 'asks' });
    await open('echo up', { key: 'asks' });
    expect(await tree.closed).toMatchObject({ endedBy: 'stdin', terminated: 0, ended: [] });
    expect(await fateOf(tree, pid)).toBe('asked');
  });

  test('is spared when a SIGTERM handler has only just started it', async () => {
    const note = join(tempDir(), 'pid');
    const [tree] = await open(
      `trap '${ASKS} sleep 60 & echo $! >"${note}"' TERM; echo up; while :; do sleep 0.05; done`,
      {
        termGraceMs: 1000,
      },
    );
    await tree.close();
    expect(await fateOf(tree, readFileSync(note, 'utf8'))).toBe('asked');
  });

  test.for([
    ['auto', 'asked'],
    ['kill', null],
  ])('in an inner tree, under an outer daemons: %j, is %j', async ([daemons, reason]) => {
    const { command, args } = containCommand({ command: 'sh', args: ['-c', `${job(ASKS)} read end`] });
    const tree = spawnContained(command, args, { daemons });
    expect(await fateOf(tree, await nextLine(tree.stdout))).toBe(reason);
  });
});

describe.skipIf(windows)('a name', () => {
  function scriptAt(name) {
    const path = join(tempDir(), name);
    writeFileSync(path, '#!/usr/bin/env node\nconsole.log(process.pid); setTimeout(() => {}, 60000)');
    chmodSync(path, 0o755);
    return path;
  }

  test.for([
    ['my-indexer.cjs', 'name'],
    ['my-indexer', 'name'],
    ['my', null],
  ])('%j in `spare` makes a script called my-indexer.cjs %j', async ([name, reason]) => {
    const code = `"$NODE" --no-warnings '${scriptAt('my-indexer.cjs')}' &`;
    expect(await fateOf(...(await open(code, { spare: ['other', name] })))).toBe(reason);
  });

  test('can be longer than the kernel keeps, and is text', async () => {
    const name = 'a $(long) name, for a program';
    const path = join(tempDir(), name);
    copyFileSync(execFileSync('which', ['sleep'], { encoding: 'utf8' }).trim(), path);
    const [tree, pid] = await open('"$PROGRAM" 60 & echo $!', { spare: [name], env: { PROGRAM: path } });
    await expect.poll(() => record(Number(pid)).argv[0]).toBe(path);
    expect(await fateOf(tree, pid)).toBe('name');
  });

  test('is not found among the arguments', async () => {
    expect(await fateOf(...(await open(`sh -c 'echo $$; sleep 60; :' tmux &`, { spare: ['tmux'] })))).toBe(null);
  });

  test('can be given to the wrapper more than once', async () => {
    const code = `'${scriptAt('one')}' & '${scriptAt('two')}' & '${scriptAt('three')}' & read end`;
    const flags = ['--spare', 'one', '--spare=two'];
    const wrapper = start(node, ['dist/cli/bin.cjs', 'run', ...flags, '--', 'sh', '-c', code]);
    let printed = '';
    wrapper.stdout.on('data', (chunk) => {
      printed += chunk;
    });
    await vi.waitUntil(() => printed.split('\n').length === 4, 20_000);
    const jobs = printed.trim().split('\n').map(Number).map(killAfterTest).map(record);
    wrapper.stdin.end();
    await once(wrapper, 'exit');
    const names = jobs.filter(({ pid }) => isAlive(pid)).map(({ argv }) => argv[1].replace(/.*\//, ''));
    expect(names.sort()).toEqual(['one', 'two']);
  });

  test("spares pm2's daemon, with its app", async () => {
    const home = tempDir();
    const pm2 = createRequire(import.meta.url).resolve('pm2/bin/pm2');
    const timer = join(home, 'timer.cjs');
    writeFileSync(timer, 'setTimeout(() => process.exit(99), 120_000).unref();');
    const quiet = { PM2_DISCRETE_MODE: 'true', PM2_DISABLE_VERSION_CHECK: 'true' };
    const env = { ...quiet, HOME: home, PM2_HOME: home, NODE_OPTIONS: `--require ${timer}` };
    const code = `"$NODE" '${pm2}' start '${scriptAt('app.cjs')}' --no-autorestart >/dev/null; "$NODE" '${pm2}' pid app`;
    expect(await fateOf(...(await open(code, { env })))).toBe('name');
  });

  test.runIf(has('git'))('spares `git gc`, and no other git', async () => {
    const folder = tempDir();
    const hook = `git init -q; printf '#!/bin/sh\\necho $PPID >&3; sleep 60' >.git/hooks/$HOOK; chmod +x .git/hooks/$HOOK`;
    const config = '-c user.name=a -c user.email=a@example.org';
    const fateWith = async (HOOK, command) =>
      fateOf(...(await open(`${hook}; ${command} 3>&1 >/dev/null &`, { cwd: folder, env: { HOOK, HOME: folder } })));
    expect(await fateWith('pre-commit', `git ${config} commit --allow-empty -m x`)).toBe(null);
    const packs = [1, 2].map((n) => `git ${config} commit -qn --allow-empty -m ${n}; git repack -q`).join('; ');
    expect(await fateWith('pre-auto-gc', `${packs}; git -c gc.autoPackLimit=1 gc --auto`)).toBe('name');
  });

  describe.runIf(has('tmux'))('tmux', () => {
    async function openTmux() {
      const socket = join(tempDir(), 'tmux');
      const tmux = (...args) => execFileSync('tmux', ['-S', socket, ...args], { encoding: 'utf8' }).trim();
      const [tree, pid] = await open(`tmux -S '${socket}' -f /dev/null new -d -P -F '#{pid}' sleep 60`);
      return { tree, tmux, socket, server: killAfterTest(Number(pid)) };
    }

    test('keeps a session that the user added, and a job that has detached itself from a pane', async () => {
      const { tree, tmux } = await openTmux();
      const note = join(tempDir(), 'pid');
      const code = `${JSON.stringify(node)} -e "${DETACH}" sh -c 'echo $$ >${note}; exec sleep 60'; tmux wait -S up; sleep 60`;
      tmux('new', '-d', '-s', 'mine', code);
      tmux('wait', 'up');
      const pid = await vi.waitUntil(() => existsSync(note) && readFileSync(note, 'utf8'), 20_000);
      expect(await fateOf(tree, pid)).toBe('name');
      expect(tmux('ls', '-F', '#S').split('\n')).toEqual(['0', 'mine']);
    });

    test('a client is ended, and the server outside the tree lives', async () => {
      const { socket, server } = await openTmux();
      const [tree, pid] = await open(`tmux -S '${socket}' wait never & echo $!`);
      await expect.poll(() => record(Number(pid)).name).toMatch(/^tmux/);
      expect(await fateOf(tree, pid)).toBe(null);
      expect(isAlive(server)).toBe(true);
    });
  });
});

describe.skipIf(windows)('a daemon', () => {
  const addresses = () => ({ unix: join(tempDir(), 'socket'), tcp: 'tcp', 'tcp, on both IP versions': 'tcp ::' });
  const KINDS = ['unix', 'tcp', 'tcp, on both IP versions'];

  async function openDaemon(kind, wrap = detached) {
    const [tree, line] = await open(`${wrap(`"$NODE" "$DAEMON" ${addresses()[kind]}`)}\nread client && eval "$client"`);
    return { tree, ...JSON.parse(line) };
  }

  test.for(KINDS)('with a client outside the tree is spared: %s', async (kind) => {
    const { tree, pid, to } = await openDaemon(kind);
    await otherClient(to);
    expect(await fateOf(tree, pid)).toBe('in-use');
  });

  test.for(KINDS)('whose only client is the owner is ended: %s', async (kind) => {
    const { tree, pid, to } = await openDaemon(kind);
    await ownClient(to);
    expect(await fateOf(tree, pid)).toBe(null);
  });

  test.for(KINDS)('whose client has gone is ended: %s', async (kind) => {
    const { tree, pid, to } = await openDaemon(kind);
    const client = await otherClient(to);
    client.kill();
    await once(client, 'exit');
    expect(await fateOf(tree, pid)).toBe(null);
  });

  test.for([
    ['a member is ended', '', null],
    ['a member that is spared is spared too', ASKS, 'in-use'],
  ])('whose client is %s', async ([, prefix, reason]) => {
    for (const kind of KINDS) {
      const { tree, pid, to } = await openDaemon(kind);
      const client = `net.connect(${JSON.stringify(to)}).on("data", () => console.log("up")).write("?")`;
      tree.stdin.write(`${prefix} "$NODE" -e '${client}' &\n`);
      await nextLine(tree.stdout);
      expect(await fateOf(tree, pid)).toBe(reason);
    }
  });

  test("that is still in the root's session is ended, whoever uses it", async () => {
    const { tree, pid, to } = await openDaemon('tcp', (command) => `${command} &`);
    await otherClient(to);
    expect(await fateOf(tree, pid)).toBe(null);
  });

  test('that is only the client of something outside is ended', async () => {
    const { to } = JSON.parse(await nextLine(start(node, [DAEMON, 'tcp']).stdout));
    const client = `net.connect(${JSON.stringify(to)}).on("data", () => console.log(process.pid)).write("?")`;
    expect(await fateOf(...(await open(detached(`"$NODE" -e '${client}'`))))).toBe(null);
  });
});

describe.runIf(hasX)('a window', () => {
  let display;
  beforeAll(async () => {
    display = await startDisplay();
  });
  afterAll(() => display.stop());

  const xterm = (...words) => `xterm -e sh -c 'echo $PPID >"$SHOWN"; exec sleep 60' sh ${words.join(' ')} &
    until [ -s "$SHOWN" ]; do sleep 0.02; done; cat "$SHOWN"`;
  const fateOfWindow = async (code, env) =>
    fateOf(...(await open(code, { env: { DISPLAY: display.DISPLAY, SHOWN: join(tempDir(), 'shown'), ...env } })));

  test.for([
    ['', 'window'],
    ['--remote-debugging-port=9222', 'window'],
    ['--user-data-dir=/work', 'window'],
    ['--remote-debugging-port=9222 --user-data-dir=/work', null],
    ['--remote-debugging-pipe', null],
    ['--headless=new', null],
    ['--enable-automation', null],
    ['--marionette', null],
    ['--type=gpu-process', null],
  ])('with the arguments %j is %j', async ([words, reason]) => {
    expect(await fateOfWindow(xterm(words))).toBe(reason);
  });

  test('is spared although the server that opened it has --headless', async () => {
    expect(await fateOfWindow('sh -c "$CODE; read end" sh --headless', { CODE: xterm() })).toBe('window');
  });

  test('on a display that the tree itself runs is ended', async () => {
    const code = `timeout 60 Xvfb -displayfd 1 -nolisten tcp >"$SHOWN.display" 2>/dev/null &
      until [ -s "$SHOWN.display" ]; do sleep 0.02; done; export DISPLAY=:$(cat "$SHOWN.display"); ${xterm()}`;
    expect(await fateOfWindow(code)).toBe(null);
  });

  test('is spared on a display that is forwarded over TCP, as by ssh -X', async () => {
    const forwarder = createServer((client) => {
      const server = connect(`/tmp/.X11-unix/X${display.DISPLAY.slice(1)}`);
      client
        .on('error', () => {})
        .pipe(server.on('error', () => {}))
        .pipe(client);
    });
    await once(forwarder.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void forwarder.close());
    expect(await fateOfWindow(xterm(), { DISPLAY: `127.0.0.1:${forwarder.address().port - 6000}.0` })).toBe('window');
  });

  test('is spared on a Wayland socket', async () => {
    const { to } = JSON.parse(await nextLine(start(node, [DAEMON, join(tempDir(), 'wayland-0')]).stdout));
    const client = `net.connect(${JSON.stringify(to)}).on("data", () => console.log(process.pid)).write("?")`;
    expect(await fateOfWindow(`"$NODE" -e '${client}' &`)).toBe('window');
  });
});

describe('report.ended', () => {
  test('names what was signalled', async () => {
    const child = spawnContained(node, script(`console.log('up'); ${idle}`), quick);
    await nextLine(child.stdout);
    const ended = [{ pid: child.pid, command: expect.stringContaining('setInterval') }];
    expect(await child.close()).toMatchObject({ terminated: 1, ended, spared: [] });
  });

  test.skipIf(windows).for([100, 0])('holds at most 100, with termGraceMs: %i', async (termGraceMs) => {
    const code = 'for i in $(seq 120); do sleep 60 & done; echo up; exec sleep 60';
    const { terminated, ended } = await (await open(code, { termGraceMs }))[0].close();
    expect([terminated, new Set(ended.map(({ pid }) => pid)).size]).toEqual([121, 100]);
  });
});

test.skipIf(windows)('the guard takes `spare`, and refuses a name that comes too late to count', async () => {
  const code = `const { exitWithHarness } = require('spawn-contained/guard');
    exitWithHarness({ graceMs: 0, spare: ['sleep'] });
    const stdio = 'ignore';
    const jobs = [child_process.spawn('sleep', ['60'], { stdio }), child_process.spawn(process.execPath, ${JSON.stringify(script(idle))}, { stdio })];
    try { exitWithHarness({ spare: ['node'] }) } catch ({ message }) { console.log(JSON.stringify([message, ...jobs.map(({ pid }) => pid)])) }`;
  const server = start(node, script(code));
  const [message, ...jobs] = JSON.parse(await nextLine(server.stdout));
  expect(message).toMatch(/will end 'node'/);
  jobs.forEach(killAfterTest);
  server.stdin.end();
  await once(server, 'exit');
  expect(jobs.map(isAlive)).toEqual([true, false]);
});
