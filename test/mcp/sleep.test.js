// What only the transport has: scopes, keys, limits and the harness's event loop.
import { rmSync } from 'node:fs';
import { Scope, spawnContained } from 'spawn-contained';
import { ContainedStdioClientTransport } from 'spawn-contained/mcp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect, fixture, severalTimeouts, until } from '../connection/support.js';
import { node, script, tempDir } from '../support/index.js';

test.each([
  ['its scope closes', (scope) => scope.close()],
  ['a transport takes its key', (scope) => connect('transport', { scope, key: 'k' })],
  ['a tree takes its key', (scope) => spawnContained(node, script(''), { scope, key: 'k' }).closed],
])('a session whose server sleeps ends when %s, and another stays', async (_, act) => {
  const scope = new Scope();
  const [client, other] = await Promise.all([
    connect('transport', { scope, key: 'k' }),
    connect('transport', { key: 'k' }),
  ]);
  // A wake does not replace its own session.
  await client.asleep();
  await client.pid();
  await client.asleep();
  await act(scope);
  await client.closed;
  await expect(client.request('describe')).rejects.toThrow('Not connected');
  expect(client.errors).toEqual([]);
  expect(await other.pid()).toBeGreaterThan(0);
});

test('a tree that the harness closes is not started again', async () => {
  const client = await connect('transport', { onServerExit: 'restart', idleTimeoutMs: 0 });
  await client.transport._process.close();
  await client.closed;
  expect(client.errors).toEqual([]);
});

test('one stderr stream lasts for the whole session', async () => {
  const client = await connect('transport', { onServerExit: 'restart' });
  const { stderr } = client.transport;
  await client.request('crash');
  await client.request('crash');
  await client.close();
  expect(client.transport.stderr).toBe(stderr);
  await expect.poll(() => stderr.readableEnded).toBe(true);
  expect(client.stderr).toBe('out of cheese\n'.repeat(2));
});

test('a wake that cannot even spawn fails with the cause', async () => {
  const cwd = tempDir();
  const client = await connect('transport', { cwd });
  await client.asleep();
  rmSync(cwd, { recursive: true, maxRetries: 10 });
  expect((await client.request('describe')).error.data.code).toBe('ENOENT');
});

test('a wake has the handshake deadline, and what waits for it is bounded', async () => {
  const client = await connect('transport', { handshakeTimeoutMs: 4000, maxWriteBufferSize: 1000 });
  await client.asleep();
  client.server.plan({ hangsInHandshake: true });
  const text = 'x'.repeat(600);
  const sent = vi.fn();
  client.send({ id: 'held', method: 'describe', params: { text } }).then(sent);
  await expect(client.request('describe', { text })).rejects.toMatchObject({ code: 'ERR_CONTAINED_BUFFER_LIMIT' });
  expect(sent).not.toHaveBeenCalled();
  await until(() => sent.mock.calls.length > 0);
  expect(client.messages.slice(1)).toMatchObject([
    { id: 'held', error: { data: { code: 'ERR_CONTAINED_HANDSHAKE_TIMEOUT' } } },
  ]);
});

test('a version that the client agreed on with a sibling lets an unused server sleep', async () => {
  const client = await connect('transport', { era: 'none' });
  client.transport.setProtocolVersion('2025-11-25');
  await severalTimeouts();
  expect(client.isAsleep()).toBe(false);
  client.transport.setProtocolVersion('2026-07-28');
  await client.asleep();
});

test("a harness's own values under these names are ignored, with a warning", async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const transport = new ContainedStdioClientTransport({ ...fixture().command, idleTimeoutMs: '5m', onServerExit() {} });
  await transport.start();
  expect(transport.pid).toBeGreaterThan(0);
  await transport.close();
  expect(warn.mock.calls.join()).toMatch(/idleTimeoutMs must be.*onServerExit must be/);
});

test('a long request to a woken server that dies unread is answered, and its send() settles', async () => {
  const client = await connect('transport', { era: 'modern' });
  await client.pid();
  await client.asleep();
  client.server.plan({ diesAtStart: true });
  await client.send({ id: 'long', method: 'measure', params: { text: 'x'.repeat(2 ** 23) } });
  await expect.poll(() => client.messages.at(-1)).toMatchObject({ id: 'long', error: { data: { exitCode: 3 } } });
});
