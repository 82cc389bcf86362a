// The real clients with the real server-everything through npx, which leaks once its timer runs.
import { runHarness } from 'spawn-contained/testing';
import { describe, test } from 'vitest';
import { everything } from '../../examples/everything.js';

const TIMEOUT_MS = 900_000;
const SDK = '@modelcontextprotocol/sdk';

async function leftBy(ending, data) {
  const { survivors, zombies } = await runHarness({
    harness: new URL('fixtures/real-harness.js', import.meta.url),
    server: everything,
    ending,
    data,
    startTimeoutMs: TIMEOUT_MS - 100_000,
    ...(data.contained && { settleMs: 60_000 }),
  });
  return [...survivors, ...zombies].map(({ command }) => command);
}

const servers = (commands) => commands.filter((command) => /^"?\S*node\S* .*server-everything/.test(command));

describe.concurrent.each([SDK, '@modelcontextprotocol/client', '@ai-sdk/mcp'])(
  '%s',
  { timeout: TIMEOUT_MS },
  (client) => {
    describe.each([
      ['a close', 'session', 'close'],
      ['a SIGKILL of the harness', 'session', 'sigkill'],
      // These have no session to close, so the ending only starts the count.
      ['a failed handshake', 'failed handshake', 'close'],
      ['an abandoned handshake', 'abandoned handshake', 'close'],
    ])('%s', (_, scenario, ending) => {
      test('leaves nothing', async ({ expect }) => {
        expect(await leftBy(ending, { client, scenario, contained: true })).toEqual([]);
      });

      test('control: leaks with the stock transport', async ({ expect }) => {
        expect(servers(await leftBy(ending, { client, scenario }))).not.toEqual([]);
      });
    });

    // A start through npx.cmd is slow, so on Windows one client stands for all.
    describe.runIf(process.platform !== 'win32' || client === SDK)('reconnects', () => {
      test('20 leave nothing', async ({ expect }) => {
        expect(await leftBy('close', { client, scenario: 'reconnects', reconnects: 20, contained: true })).toEqual([]);
      });

      test('control: each leaks a server with the stock transport', async ({ expect }) => {
        const left = await leftBy('close', { client, scenario: 'reconnects', reconnects: 2 });
        expect(servers(left).length).toBeGreaterThanOrEqual(2);
      });
    });
  },
);
