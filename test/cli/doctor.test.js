import { capabilities } from 'spawn-contained';
import { expect, test } from 'vitest';
import { cli, node, run } from '../support/index.js';

test('proves each guarantee on offer, beside a control that leaks', async () => {
  const { code, stdout } = await run(node, [cli, 'doctor', '--json']);
  const { crashTests, ...result } = JSON.parse(stdout);
  const offered = capabilities();
  expect([code, result]).toEqual([0, { schemaVersion: 1, ok: true, ...offered }]);
  const [control, ...contained] = crashTests;
  expect(control.survivors).toBeGreaterThan(0);
  const available = Object.keys(offered.guarantees).filter((name) => offered.guarantees[name].available);
  expect(contained.map(({ guarantee }) => guarantee).sort()).toEqual(available.sort());
  for (const { started, survivors } of contained) expect([started > 1, survivors]).toEqual([true, 0]);
});

test('says the same in words', async () => {
  const { stdout } = await run(node, [cli, 'doctor']);
  expect(stdout).toMatch(new RegExp(`: ${capabilities().guarantee}\n.* 0 of \\d+ processes left.*works here`, 's'));
});
