// These pin hooks that the clients do not document.
import { createMCPClient } from '@ai-sdk/mcp';
import { Client } from '@modelcontextprotocol/client';
import { Scope } from 'spawn-contained';
import { ContainedStdioClientTransport } from 'spawn-contained/mcp';
import { afterEach, expect, test, vi } from 'vitest';
import { isAlive, windows } from '../support/index.js';
import { HASTY, open, prepare } from './support.js';

const negotiating = () => new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' } });

afterEach(() => vi.restoreAllMocks());

test.each([
  ['exits-on-unknown', '2025-11-25'],
  ['modern', '2026-07-28'],
])('the 2.x client probes a server that is %s on a sibling, and disposes of it', async (vice, version) => {
  const dispose = vi.spyOn(ContainedStdioClientTransport.prototype, '_dispose');
  const scope = new Scope();
  const { transport, events } = prepare([vice, 'ignores-eof'], { ...HASTY, scope, key: 'server' });
  const client = negotiating();
  await client.connect(transport);
  expect(client.getNegotiatedProtocolVersion()).toBe(version);
  expect(dispose).toHaveBeenCalledOnce();
  expect(dispose.mock.contexts[0]).not.toBe(transport);
  expect(scope.trees().map(({ pid }) => pid)).toEqual([transport.pid]);
  expect(events).toEqual([]);
});

test('_dispose() ends a tree without waiting for it to notice EOF', async () => {
  const { transport, request, child } = await open(['ignores-eof'], { stdinGraceMs: 3_600_000, termGraceMs: 100 });
  // On Windows, what the root leaves gets the whole grace.
  const helpers = windows ? [] : [(await request('helper')).result.pid];
  await transport._dispose();
  expect([child.pid, ...helpers].filter(isAlive)).toEqual([]);
});

test('@ai-sdk/mcp opens with server/discover', async () => {
  const { transport } = prepare(['modern']);
  const send = vi.spyOn(transport, 'send');
  await createMCPClient({ transport });
  expect(send.mock.calls[0][0].method).toBe('server/discover');
});
