import { ContainedError, capabilities, containCommand, spawnContained } from 'spawn-contained';
import * as standIns from 'spawn-contained/child_process';
import { expect, test } from 'vitest';
import { childrenOf, linux, node, outcome, record, script, thrownBy, windows } from '../support/index.js';

test.each([
  [{ stdinGraceMs: -1 }, /stdinGraceMs must be .* Received -1/],
  [{ termGraceMs: Number.NaN }, /termGraceMs/],
  [{ termGraceMs: 2 ** 31 }, /from 0 to 2147483647/],
  [{ stdinGraceMs: '5' }, /Received '5'/],
  [{ onRootExit: 'stay' }, /"close" or "keep"/],
  [{ daemons: true }, /"auto" or "kill" or "spare"/],
  [{ spare: 'tmux' }, /spare must be a list of program names/],
  [{ spare: ['/usr/bin/tmux'] }, /without a path/],
  [{ spare: [''] }, /1 to 255 bytes/],
  [{ spare: Array(101).fill('a') }, /at most 100/],
  [{ isolation: 'vm' }, /"default" or "namespace"/],
  [{ shareTerminal: 1 }, /shareTerminal/],
  [{ label: 'x'.repeat(257) }, /at most 256/],
  [{ label: '\0\x1b[2J' }, /\\x1B\[2J/],
  [{ onRootexit: 'keep' }, /no option 'onRootexit'. Did you mean 'onRootExit'/],
  [{ limit: { tasks: 5 } }, /Did you mean 'limits'/],
  [{ stdinGrace: 5 }, /Did you mean 'stdinGraceMs'/],
  [{ term_grace_ms: 5 }, /Did you mean 'termGraceMs'/],
  [{ deamons: 'kill' }, /Did you mean 'daemons'/],
  [{ scope: {} }, /a Scope/],
  [{ key: 1 }, /key must be a string/],
  ...(linux ? [[{ isolation: 'namespace', daemons: 'spare' }, /nothing can outlive/]] : []),
])('%o is refused, and nothing starts', (options, message) => {
  const error = thrownBy(() => spawnContained(node, script(''), options));
  expect(error).toBeInstanceOf(ContainedError);
  expect(error).toMatchObject({ code: 'ERR_CONTAINED_INVALID_OPTION', message: expect.stringMatching(message) });
  if (!windows) expect(childrenOf(process.pid)).toEqual([]);
});

test.skipIf(linux)('a namespace is refused rather than quietly left out', () => {
  expect(thrownBy(() => spawnContained(node, { isolation: 'namespace' })).code).toBe('ERR_CONTAINED_ISOLATION_REFUSED');
});

test('the root gets one marker, which names its owner and label', async () => {
  const env = { ...process.env, SPAWN_CONTAINED: 'of an outer tree' };
  const child = spawnContained(node, script('console.log(process.env.SPAWN_CONTAINED)'), { env, label: 'a:b é' });
  const { start } = record(process.pid);
  expect(child.label).toBe('a:b é');
  const format = `^2:[^:]+:${process.pid}:${start}:\\d+:auto:a:b é\n$`;
  expect((await outcome(child)).stdout).toMatch(new RegExp(format));
});

test('capabilities() names the guarantee that a tree gets, and gives a reason for each', async () => {
  const { guarantee, guarantees } = capabilities();
  const child = spawnContained(node, script(''));
  expect(guarantee).toBe({ linux: 'keeper', darwin: 'tracked', win32: 'kernel' }[process.platform]);
  expect(child.guarantee).toBe(guarantee);
  expect(guarantees[guarantee].available).toBe(true);
  expect(Object.keys(guarantees)).toEqual(['kernel', 'keeper', 'tracked']);
  for (const { reason } of Object.values(guarantees)) expect(reason).toMatch(/\w+ \w+/);
  await child.closed;
});

test("a misspelt option is refused by every function, and a caller's own is ignored", async () => {
  const options = { shareTerminl: true };
  const calls = [
    ...[standIns.exec, standIns.execSync, standIns.fork, standIns.spawnSync].map((call) => () => call('x', options)),
    () => containCommand({ command: 'x' }, options),
  ];
  for (const call of calls) expect(call).toThrow("Did you mean 'shareTerminal'?");
  const own = { share: 1, labels: [], keys: [], score: 1, description: '', limit: undefined };
  expect((await spawnContained(node, script(''), own).closed).exitCode).toBe(0);
});
