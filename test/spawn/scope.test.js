import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Scope, spawnContained } from 'spawn-contained';
import { expect, onTestFinished, test } from 'vitest';
import {
  childrenOf,
  descriptorCount,
  idle,
  isAlive,
  killAfterTest,
  linux,
  nextLine,
  node,
  outlast,
  quick,
  script,
  startsHelper,
  thrownBy,
  windows,
} from '../support/index.js';
import { perTier } from '../support/tier.js';

const server = (options) => spawnContained(node, script(idle), { ...quick, ...options });

function open(options) {
  const scope = new Scope(options);
  onTestFinished(() => scope.close());
  return scope;
}

test('lists its trees and those of the scopes below it, until they are empty', async () => {
  const session = open({ label: 'session' });
  const agent = open({ label: 'agent', parent: session });
  const [first, second] = [server({ scope: session, label: 'a' }), server({ scope: agent, key: 'b' })];
  expect([session.label, agent.parent, session.scopes()]).toEqual(['session', session, [agent]]);
  expect(session.trees().map(({ label, key }) => label ?? key)).toEqual(['a', 'b']);
  await first.close();
  expect(session.trees()).toEqual([second]);
  await agent.close();
  expect([session.trees(), session.scopes(), session.isClosed]).toEqual([[], [], false]);
});

test('closes all that it owns at once, and nothing else', async () => {
  const session = open();
  const agent = open({ parent: session });
  const outsider = server({ scope: open() });
  // Each root says when its stdin has ended, and stays. Closed one after another, the second would never hear.
  const code = `process.stdin.resume().on('end', () => console.log('ended')); ${idle}`;
  const trees = [session, session, agent].map((scope) =>
    spawnContained(node, script(code), { scope, stdinGraceMs: 600_000 }),
  );
  const closing = session.close();
  expect([session.close(), session.isClosed, agent.isClosed]).toEqual([closing, true, true]);
  await Promise.all(trees.map((tree) => nextLine(tree.stdout)));
  for (const tree of trees) tree.kill();
  expect(await closing).toHaveLength(3);
  expect([...trees, outsider].map(({ pid }) => isAlive(pid))).toEqual([false, false, false, true]);
});

test('once closed, it refuses trees and scopes', async () => {
  const scope = new Scope({ label: 'chat 7' });
  await scope.close();
  const refusal = { code: 'ERR_CONTAINED_SCOPE_CLOSED', message: expect.stringContaining("'chat 7'") };
  expect(thrownBy(() => server({ scope }))).toMatchObject(refusal);
  expect(thrownBy(() => new Scope({ parent: scope }))).toMatchObject(refusal);
});

test.each([null, { label: 5 }, { parent: {} }])('refuses the options %o', (options) => {
  expect(thrownBy(() => new Scope(options)).code).toBe('ERR_CONTAINED_INVALID_OPTION');
});

test('a key replaces only the tree under that key in that scope', async () => {
  const scope = open();
  const others = [server({ scope, key: 'other' }), server({ scope: open({ parent: scope }), key: 'k' })];
  const old = server({ scope, key: 'k' });
  const replacement = server({ scope, key: 'k' });
  await old.closed;
  expect([old, replacement, ...others].map(({ pid }) => isAlive(pid))).toEqual([false, true, true, true]);
});

test('a key works without a scope', async () => {
  const old = server({ key: 'k' });
  const replacement = server({ key: 'k' });
  await old.closed;
  expect([isAlive(old.pid), isAlive(replacement.pid)]).toEqual([false, true]);
  await replacement.close();
});

test('a command that fails to start replaces nothing', async () => {
  const scope = open();
  const old = server({ scope, key: 'k' });
  await once(spawnContained('no-such-command-anywhere', { scope, key: 'k' }), 'error');
  expect([scope.trees(), old.stdin.writable]).toEqual([[old], true]);
});

const ROUNDS = perTier(10, 100, 100);

// Prints the pid of a helper that outlives it. A shell starts far faster than Node.
const leaky = windows
  ? [node, script(`${startsHelper()} process.stdin.resume().on('end', process.exit)`)]
  : ['sh', ['-c', 'sleep 60 >&- 2>&- & echo $!; read line']];

test('control: child_process leaves a helper at each refresh', async () => {
  const child = spawn(...leaky);
  const helper = killAfterTest(Number(await nextLine(child.stdout)));
  child.stdin.end();
  await once(child, 'exit');
  await outlast(spawnContained(...leaky), (twin) => twin.stdin.end());
  expect(isAlive(helper)).toBe(true);
});

test.each([
  ['refreshes under one key', (session) => spawnContained(...leaky, { scope: session, key: 'server' }), () => {}],
  [
    'subagent scopes',
    (session) => spawnContained(...leaky, { scope: new Scope({ parent: session }) }),
    (session) => session.scopes()[0].close(),
  ],
])(`${ROUNDS} %s return to the baseline`, { timeout: 600_000 }, async (_, begin, end) => {
  const baseline = linux && descriptorCount();
  const session = open();
  const pids = [];
  for (let round = 0; round < ROUNDS; round++) {
    const tree = begin(session);
    pids.push(tree.pid, Number(await nextLine(tree.stdout)));
    await end(session);
  }
  await expect.poll(() => session.trees().length).toBeLessThanOrEqual(1);
  expect(session.scopes()).toEqual([]);
  await session.close();
  expect(pids.filter(isAlive)).toEqual([]);
  if (!linux) return;
  expect(childrenOf(process.pid)).toEqual([]);
  await expect.poll(descriptorCount).toBeLessThanOrEqual(baseline);
});
