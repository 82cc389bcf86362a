import { release } from 'node:os';
import { capabilities } from 'spawn-contained';
import { expect, test } from 'vitest';
import { cli, node, run } from '../support/index.js';

const doctor = (args, options) => run(node, [cli, 'doctor', ...args], options);

function sabotaged(SABOTAGE, args) {
  const preload = new URL('fixtures/sabotage.js', import.meta.url);
  return doctor(args, { env: { ...process.env, SABOTAGE, NODE_OPTIONS: `--import ${preload}` } });
}

test('proves each guarantee on offer, beside a control that leaks', async () => {
  const { code, stdout } = await doctor(['--json']);
  const { crashTests, trials, system, limits, ...result } = JSON.parse(stdout);
  const offered = capabilities();
  expect(trials.filter(({ ok }) => !ok)).toEqual([]);
  expect([code, result]).toEqual([0, { schemaVersion: 1, ok: true, ...offered }]);
  const enforced = { enforcement: expect.stringMatching(/^(kernel|sampled)$/), reason: expect.any(String) };
  expect(limits).toMatchObject({ memory: enforced, tasks: enforced, cpu: { reason: expect.any(String) } });
  expect(limits.cpu.enforcement).not.toBe('sampled');
  expect(system).toMatchObject({ os: expect.stringContaining(release()), runtime: `node ${process.versions.node}` });
  expect(trials.map(({ name }) => name).slice(-7)).toEqual([
    'grace',
    'close',
    'helper',
    'wrapper',
    'guard',
    'innocents',
    'sparing',
  ]);
  const [control, ...contained] = crashTests;
  expect([control.guarantee, control.survivors > 0]).toEqual([null, true]);
  const available = Object.keys(offered.guarantees).filter((name) => offered.guarantees[name].available);
  expect(contained.map(({ guarantee }) => guarantee).sort()).toEqual(available.sort());
  for (const { started, survivors } of contained) expect([started > 1, survivors]).toEqual([true, 0]);
});

test('says in words what is broken, and goes on to the other trials', { timeout: 120_000 }, async () => {
  const { code, stdout } = await sabotaged('break', ['--timeout-ms', '16000']);
  expect(stdout).toContain(release());
  expect(stdout).toMatch(new RegExp(`: ${capabilities().guarantee}\n.* ok +A crash +0 of \\d+ processes left`, 's'));
  expect(stdout.match(/FAIL.*/g)).toEqual([
    expect.stringMatching(/grace after a crash +the server could not save/),
    expect.stringMatching(/polite close +broke off/),
    expect.stringMatching(/guard +[1-9] of \d processes left/),
    expect.stringMatching(/innocents +[12] of 2 processes harmed/),
    expect.stringMatching(/Sparing.* a job that asks was ended, a daemon with a TCP client was ended/),
  ]);
  expect([code, stdout.trim().split('\n').at(-1)]).toEqual([1, 'Containment does not work here.']);
});

test('gives up on each trial at its deadline', async () => {
  const { code, stdout } = await sabotaged('hang', ['--json', '--timeout-ms', '200']);
  const { ok, trials } = JSON.parse(stdout);
  expect([code, ok, new Set(trials.map(({ detail }) => detail))]).toEqual([
    2,
    false,
    new Set(['not over within 200 ms']),
  ]);
});
