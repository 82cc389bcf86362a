// How a harness's author would use the kit.
import { runHarness } from 'spawn-contained/testing';
import { describe, expect, test } from 'vitest';

const harness = new URL('fixtures/mcp-harness.js', import.meta.url);

describe.for(['close', 'sigkill'])('a server with a detached helper, after %s', (ending) => {
  const runWith = (transport, settleMs) =>
    runHarness({ harness, data: { transport }, server: 'detached-helper', ending, settleMs });

  test("leaks with the SDK's transport", async () => {
    const { survivors } = await runWith('@modelcontextprotocol/sdk/client/stdio.js', 2000);
    expect(survivors).not.toEqual([]);
  });

  test('leaves nothing with ours', async () => {
    const { survivors } = await runWith('spawn-contained/mcp', 30_000);
    expect(survivors).toEqual([]);
  });
});
