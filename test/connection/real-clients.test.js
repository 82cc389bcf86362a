// The real clients with real servers, which notice only a delay.
import { fileURLToPath } from 'node:url';
import { createMCPClient } from '@ai-sdk/mcp';
import { Client as Client2 } from '@modelcontextprotocol/client';
import { StdioClientTransport as Stock2 } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as Stock } from '@modelcontextprotocol/sdk/client/stdio.js';
import { containCommand } from 'spawn-contained';
import { ContainedStdioClientTransport } from 'spawn-contained/mcp';
import { describe, test } from 'vitest';
import { isAlive, node, windows } from '../support/index.js';
import { diagonals, perTier } from '../support/tier.js';
import { descendantsOf, IDLE_MS, isAlone, until, WAYS } from './support.js';

const identity = { name: 'test', version: '1' };
const call = { name: 'echo', arguments: { message: 'hello' } };
const scriptAt = (path) => ({ command: node, args: [fileURLToPath(new URL(path, import.meta.url))], stderr: 'ignore' });

const SERVERS = {
  'server-everything': scriptAt('../../node_modules/@modelcontextprotocol/server-everything/dist/index.js'),
  'a 2026-07-28 server': scriptAt('fixtures/modern-server.js'),
};

async function useSdk(client, transport, troubles) {
  client.onerror = (error) => troubles.push(error);
  client.onclose = () => troubles.push('closed');
  await client.connect(transport);
  await client.listTools();
  return { echo: () => client.callTool(call), close: () => client.close() };
}

const CLIENTS = {
  '@modelcontextprotocol/sdk': (transport, troubles) => useSdk(new Client(identity), transport, troubles),
  '@modelcontextprotocol/client'(transport, troubles) {
    // This has it open a subscription, where the server has those.
    const listChanged = { tools: { autoRefresh: false, onChanged() {} } };
    return useSdk(new Client2(identity, { versionNegotiation: { mode: 'auto' }, listChanged }), transport, troubles);
  },
  async '@ai-sdk/mcp'(transport, troubles) {
    const client = await createMCPClient({ transport, onUncaughtError: (error) => troubles.push(error) });
    const { echo } = await client.tools();
    return { echo: () => echo.execute(call.arguments, { toolCallId: '1', messages: [] }), close: () => client.close() };
  },
};

const PAIRS = Object.keys(SERVERS).flatMap((server) => WAYS.map((way) => [server, way]));
const CASES = diagonals(Object.keys(CLIENTS), PAIRS, perTier(1, Infinity, Infinity)).map((pair) => pair.flat());
const WAKES = perTier(2, 20, 20);

describe('sleep and wake', { timeout: 1_800_000, concurrent: !windows }, () => {
  test.for(CASES)(`${WAKES} times: %s, %s, the %s`, async ([name, server, way], { expect, onTestFinished }) => {
    const options = { idleTimeoutMs: IDLE_MS, stdinGraceMs: 100 };
    const transport =
      way === 'transport'
        ? new ContainedStdioClientTransport({ ...SERVERS[server], ...options })
        : new (name.endsWith('client') ? Stock2 : Stock)(containCommand(SERVERS[server], options));
    onTestFinished(() => transport.close());
    // Or @ai-sdk/mcp would use only the older protocol with a stock transport.
    transport.supportsProtocolVersionDiscovery = true;
    const methods = new Set();
    const send = transport.send.bind(transport);
    transport.send = (message, ...rest) => methods.add(message.method) && send(message, ...rest);
    const troubles = [];
    const session = await CLIENTS[name](transport, troubles);

    // @ai-sdk/mcp complains of the first server's notifications and, on a busy machine, of a late answer to its probe.
    troubles.length = 0;

    const seen = new Set();
    const isAsleep = () => {
      const { pid } = transport;
      if (pid) for (const member of way === 'transport' ? [pid] : descendantsOf(pid)) seen.add(member);
      return way === 'transport' ? pid === null : isAlone(pid);
    };
    for (let wake = 0; wake < WAKES; wake++) {
      await until(isAsleep);
      expect((await session.echo()).content).toEqual([{ type: 'text', text: 'Echo: hello' }]);
    }
    await until(isAsleep);
    expect(troubles).toEqual([]);
    await session.close();
    expect([...seen].filter(isAlive)).toEqual([]);
    // The 1.x client has only the older protocol.
    if (server.includes('2026') && name.endsWith('client')) expect(methods).not.toContain('initialize');
  });
});
