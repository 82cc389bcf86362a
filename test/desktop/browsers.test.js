// One server opens the user's Chromium through xdg-open, and drives a second one, with a window, through Playwright's server.
import { expect, inject, test } from 'vitest';
import { play } from './support.js';

async function browse(plan) {
  const { result, hasWindow, ...outcome } = await play('browsers.js', { playwright: inject('playwright'), ...plan });
  expect([result, hasWindow]).toEqual([expect.stringContaining('Automated'), true]);
  return outcome;
}

test.for(
  ['transport', 'wrapper'].flatMap((way) =>
    ['close', 'SIGKILL'].flatMap((ending) => [false, true].map((freezes) => ({ way, ending, freezes }))),
  ),
)(
  "through the $way, after a $ending, the user's browser lives and nothing else is left (frozen: $freezes)",
  async (plan) => {
    const rows = ['window /usr/lib/chromium/chromium'];
    expect(await browse(plan)).toEqual({ tabWorks: true, handlers: 2, left: [], rows });
  },
);

test('control: without us, the automated browser is left', async () => {
  const { tabWorks, left } = await browse({ way: 'nothing', ending: 'SIGKILL', freezes: true });
  expect([tabWorks, left]).toEqual([true, expect.arrayContaining([expect.stringContaining('chromium')])]);
});

test("control: with daemons: 'kill', the user's browser is ended too", async () => {
  const outcome = await browse({ way: 'transport', ending: 'SIGKILL', options: { daemons: 'kill' } });
  expect(outcome).toEqual({ tabWorks: false, handlers: 0, left: [], rows: [] });
});
