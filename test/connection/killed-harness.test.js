import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { idle, isAlive, killAfterTest, nextLine, node, quick, script, start, windows, wine } from '../support/index.js';
import { descendantsOf, fixture, IDLE_MS, INITIALIZE, isAlone, until, WAYS } from './support.js';

const STUBBORN = { hasHelper: true, ignoresEof: true };

// Wine's server can crash if a job ends while a member is starting.
const MOMENTS = ['asleep', 'in the handshake of a wake', ...(wine ? [] : ['starting to wake'])];

/** A harness that shakes hands, prints its transport's pid, and sends a request for each line of its stdin. */
async function startHarness(way, server) {
  const code = `
    const { containCommand } = require('spawn-contained');
    const [way, command, options] = ${JSON.stringify([way, server.command, { ...quick, idleTimeoutMs: IDLE_MS }])};
    const { StdioClientTransport } = require(
      way === 'transport' ? 'spawn-contained/mcp' : '@modelcontextprotocol/sdk/client/stdio.js');
    const transport = new StdioClientTransport(
      way === 'wrapper' ? containCommand(command, options) : { ...command, ...options });
    const request = (id, method, params) => transport.send({ jsonrpc: '2.0', id, method, params });
    transport.onmessage = () => console.log(transport.pid);
    transport.start().then(() => request(0, 'initialize', ${JSON.stringify(INITIALIZE)}));
    process.stdin.on('data', () => request(1, 'hang'));`;
  const harness = start(node, script(code));
  return { harness, pid: Number(await nextLine(harness.stdout)) };
}

describe.each(WAYS)('a harness with the %s leaves nothing, and spares a bystander, when it is killed', (way) => {
  test.each(MOMENTS)('while its server is %s', async (moment) => {
    const bystander = start(node, script(idle));
    const server = fixture(STUBBORN);
    const { harness, pid } = await startHarness(way, server);
    await until(() => server.living().length === 0 && isAlone(way === 'wrapper' ? pid : harness.pid));
    server.plan({ ...STUBBORN, hangsInHandshake: true });
    if (moment !== 'asleep') {
      harness.stdin.write('\n');
      await until(() =>
        moment.includes('handshake') ? server.lines(1).length : !isAlone(way === 'wrapper' ? pid : harness.pid),
      );
    }
    const tree = descendantsOf(harness.pid);
    harness.kill('SIGKILL');
    await once(harness, 'exit');
    await expect.poll(() => [...tree.filter(isAlive), ...server.living()]).toEqual([]);
    expect(isAlive(bystander.pid)).toBe(true);
  });
});

test("control: with the SDK's transport, it leaks", async () => {
  const [server, twin] = [fixture(STUBBORN), fixture(STUBBORN)];
  const started = await Promise.all([startHarness('stock', server), startHarness('transport', twin)]);
  const tree = server.living().map(killAfterTest);
  for (const { harness } of started) harness.kill('SIGKILL');
  await until(() => twin.living().length === 0);
  // On Windows, Node ends the children that it did not detach.
  expect(server.living()).toEqual(expect.arrayContaining(tree.slice(windows ? 1 : 0)));
  expect(tree).toHaveLength(2);
});
