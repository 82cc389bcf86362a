import { describe, expect, test } from 'vitest';
import { node } from '../support/index.js';
import { compile, isolated, printed, privileged } from '../support/native.js';
import { atLeast, perTier } from '../support/tier.js';

const fixture = (name, ...values) => [node, `test/hardening/fixtures/${name}`, ...values.map((v) => JSON.stringify(v))];
const leaks = (outcomes) => outcomes.filter(({ left, descriptors }) => left.length > 0 || descriptors !== 0);

describe.runIf(privileged)('a spawn that fails part-way leaves no process and no descriptor', () => {
  test
    .runIf(process.arch === 'x64' && atLeast('ci'))
    .each([{}, { isolation: 'namespace' }, { shareTerminal: true, uid: 65534 }])(
    'whichever system call fails: %o',
    { timeout: 300_000 },
    async (options) => {
      const outcomes = await printed(isolated([await compile('inject'), ...fixture('inject.js', options)]));
      expect(leaks(outcomes)).toEqual([]);
      expect(outcomes.filter(({ result }) => !/^(ran|E[A-Z]+|ERR_[A-Z_]+)$/.test(result))).toEqual([]);
      for (const depth of [0, 1, 2]) {
        const refusals = outcomes.filter((outcome) => outcome.depth === depth && outcome.result !== 'ran');
        expect(refusals.length).toBeGreaterThan(5);
      }
      expect(outcomes.map(({ result }) => result)).toEqual(expect.arrayContaining(['EAGAIN', 'EMFILE', 'ENOMEM']));
    },
  );

  test.each([true, false])('when descriptors run out, with the addon loaded: %s', async (isLoaded) => {
    const outcomes = await printed(isolated(fixture('few-descriptors.js', isLoaded), 'ulimit -n 128; "$@"; exit $?'));
    expect(leaks(outcomes)).toEqual([]);
    expect([...new Set(outcomes.map(({ result }) => result))]).toEqual(['spawn true EMFILE', 'ran']);
  });
});

describe.runIf(privileged)('a harness that is SIGKILLed while it spawns and closes', () => {
  const rounds = Number(process.env.KILLS ?? perTier(24, 200, 2000)) / 2;
  const seed = Number(process.env.SEED ?? 1);

  test(`leaves nothing, at ${2 * rounds} seeded moments`, { timeout: 900_000 }, async () => {
    const choices = [{}, {}, { isolation: 'namespace' }, { shareTerminal: true }];
    const lanes = [seed, seed + 1].map((own) => printed(isolated(fixture('assassin.js', rounds, own, choices))));
    expect(await Promise.all(lanes)).toEqual(Array(2).fill({ killed: rounds, left: [] }));
  });

  test('control: leaks with child_process', async () => {
    expect((await printed(isolated(fixture('assassin.js', 10, seed, [null])))).left).not.toEqual([]);
  });
});
