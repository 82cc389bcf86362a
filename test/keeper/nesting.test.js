// Any stack of harnesses, wrappers and guards gives a server its stdin grace, and then one SIGTERM.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { capabilities, containCommand, spawnContained } from 'spawn-contained';
import { describe, expect, test } from 'vitest';
import { commandOf } from '../fixtures/layer.js';
import {
  childrenOf,
  endless,
  idle,
  isAlive,
  killAfterTest,
  linux,
  nextLine,
  node,
  outlast,
  quick,
  script,
  start,
  startsHelper,
  trackerOnly,
  windows,
} from '../support/index.js';
import { atLeast } from '../support/tier.js';

// The server needs 300 ms to save, and in the deepest stack it gets a quarter of the outer SIGTERM grace.
const outer = { stdinGraceMs: 2000, termGraceMs: 6000 };

function stack({ onTestFinished }, layers, more) {
  const folder = mkdtempSync(join(tmpdir(), 'spawn-contained-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const log = join(folder, 'log');
  const plan = { log, layers: [...layers.split(', ').filter(Boolean), 'server'], inner: outer, ...more };
  const eventsOf = (name) => readFileSync(log, 'utf8').match(new RegExp(`(?<=^${name} ).*`, 'gm'));
  return { ...commandOf(plan), eventsOf };
}

const guarded = { guarded: true, helper: true };
const inNamespace = linux && capabilities().guarantees.kernel.available;

describe.skipIf(windows).concurrent('a server saves after the end of stdin, and then gets SIGTERM once', () => {
  const few = [['wrapper'], ['harness, wrapper'], ['deaf harness', { inner: endless }], ['plain harness', guarded]];
  const rest = [
    ['wrapper', { inner: endless }],
    ['wrapper, wrapper'],
    ['harness'],
    ['plain harness'],
    ['deaf harness, deaf harness, wrapper', { inner: endless }],
    ['', guarded],
    ['', { ...guarded, exitsOnTerm: true }],
    ['wrapper', guarded],
    ...(linux ? [['harness, wrapper', guarded, trackerOnly]] : []),
    ...(inNamespace ? [['', guarded, { isolation: 'namespace' }]] : []),
  ];

  test.for(atLeast('ci') ? [...few, ...rest] : few)(
    'below spawnContained(): %j %j',
    async ([layers, more, options], context) => {
      const { command, args, eventsOf } = stack(context, layers, more);
      const child = spawnContained(command, args, { ...outer, ...options });
      await nextLine(child.stdout);
      const members = await child.processes();
      context.expect((await child.close()).survivors).toEqual([]);
      context.expect(eventsOf('server')).toEqual(['saved', 'term']);
      context.expect(eventsOf('helper')).toEqual(more?.helper ? ['term'] : null);
      context.expect(members.filter(({ pid }) => isAlive(pid))).toEqual([]);
    },
  );

  test.for(atLeast('ci') ? [1000, 3000] : [1000])(
    'below a client that sends the wrapper its own SIGTERM after %i ms',
    async (ms, context) => {
      const { command, args, eventsOf } = stack(context, 'wrapper', { inner: { ...outer, termGraceMs: 3000 } });
      const child = spawn(command, args);
      await nextLine(child.stdout);
      child.stdin.end();
      setTimeout(() => child.kill(), ms);
      await once(child, 'exit');
      context.expect(eventsOf('server').sort()).toEqual(['saved', 'term']);
    },
  );
});

test.skipIf(windows)('control: below plain harnesses the server saves, and stays', async (context) => {
  const { command, args, eventsOf } = stack(context, 'plain harness');
  const child = start(command, args);
  await nextLine(child.stdout);
  const server = killAfterTest(childrenOf(child.pid)[0].pid);
  child.stdin.end();
  await expect.poll(() => eventsOf('server')).toEqual(['saved']);
  const twin = spawnContained(node, script(`${startsHelper()} ${idle}`), quick);
  await outlast(twin, () => twin.close());
  expect([isAlive(child.pid), isAlive(server), eventsOf('server')]).toEqual([false, true, ['saved']]);
});

describe.skipIf(windows)('a daemon lives only if every tree around it spares it', () => {
  const guard = (options) => `require('spawn-contained/guard').exitWithHarness(${JSON.stringify(options)});`;
  const exits = "process.stdin.resume().on('end', () => process.exit());";

  test.for([
    { own: 'spare', trees: [], lives: true },
    { own: 'kill', trees: [], lives: false },
    { own: 'kill', trees: ['spare'], lives: true },
    { own: 'spare', trees: ['kill'], lives: false },
    { own: 'spare', trees: ['spare', 'spare'], lives: true },
    { own: 'spare', trees: ['spare', 'kill'], lives: false },
    { own: 'spare', trees: ['kill', 'spare'], lives: false },
  ])('guard: $own, trees: $trees', async ({ own, trees, lives }) => {
    const job = "console.error(child_process.spawn('sleep', ['60'], { stdio: 'ignore' }).pid);";
    const server = { command: node, args: script(`${guard({ daemons: own })} ${job} ${startsHelper()} ${exits}`) };
    const graces = { ...quick, stdinGraceMs: endless.stdinGraceMs };
    const wrapped = trees.reduce((inner, daemons) => containCommand(inner, { ...graces, daemons }), server);
    const child = start(wrapped.command, wrapped.args, { env: { ...process.env, FORCE_COLOR: '0' } });
    const pids = await Promise.all(
      [child.stdout, child.stderr].map(async (s) => killAfterTest(Number(await nextLine(s)))),
    );
    child.stdin.end();
    await once(child, 'exit');
    expect(pids.map(isAlive)).toEqual([lives, false]);
  });
});

test.skipIf(windows)("a guarded harness leaves the trees that it contained to their own keepers' graces", async () => {
  const saves = script(
    `process.stdin.resume().on('end', () => setTimeout(console.error, 900, 'saved')); console.log(1)`,
  );
  const code = `require('spawn-contained/guard').exitWithHarness({ graceMs: 0 });
    require('spawn-contained').spawnContained(process.execPath, ${JSON.stringify(saves)},
      { ...${JSON.stringify(endless)}, stdio: ['pipe', 1, 2] }); ${idle}`;
  const child = start(node, script(code));
  await nextLine(child.stdout);
  child.stdin.end();
  expect(await nextLine(child.stderr)).toBe('saved');
});
