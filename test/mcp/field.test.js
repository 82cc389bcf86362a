// Config entries and servers as they really are.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createMCPClient } from '@ai-sdk/mcp';
import { Client as Client2, SdkError, SdkErrorCode } from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { containCommand } from 'spawn-contained';
import { StdioClientTransport } from 'spawn-contained/mcp';
import { describe, expect, test, vi } from 'vitest';
import { isAlive, node, run, tempDir, thrownBy, windows } from '../support/index.js';
import { HASTY, open, prepare } from './support.js';

const MIB = 1024 * 1024;
const INFO = { name: 'test', version: '1' };
const MODES = [{}, { idleTimeoutMs: 60_000 }];

describe('a whole config entry', () => {
  const nothings = 'env cwd stderr scope key label maxBufferSize handshakeTimeoutMs stdinGraceMs daemons idleTimeoutMs';
  test.each([
    { scope: 'user', key: 1, label: { en: 'Files' } },
    { scope: ['read'], label: 'x'.repeat(1000) },
    Object.fromEntries(nothings.split(' ').map((name) => [name, null])),
  ])('starts with %j', async (fields) => {
    const { request, errors } = await open([], fields);
    expect([await request('ping'), errors]).toMatchObject([{ result: {} }, []]);
  });

  test("a key beside the harness's own scope replaces nothing", async () => {
    const first = await open([], { scope: 'user', key: 'files' });
    await open([], { scope: 'project', key: 'files' });
    expect(await first.request('ping')).toHaveProperty('result');
  });
});

describe('a command that cannot start', () => {
  function withoutInterpreter() {
    const folder = tempDir();
    writeFileSync(join(folder, 'server'), '#!/bin/sh\r\n', { mode: 0o755 });
    return { command: 'server', env: { PATH: folder } };
  }

  test.each([
    ['~', () => ({ command: '~/bin/server' }), /Only a shell expands ~/],
    ['arguments in the command', () => ({ command: 'npx -y x' }), /give each a string of its own/],
    ['a command that is not on the PATH', () => ({ command: 'no-such-server' }), /not on the PATH.*Install it/],
    ['a missing file', () => ({ command: './no/server' }), /no such file. Check the path/],
    ...(windows ? [] : [['a missing interpreter', withoutInterpreter, /not the interpreter.*line endings/]]),
  ])('%s is named by the transport, the wrapper and the relay', async (_, make, cause) => {
    const entry = make();
    const message = expect.stringMatching(cause);
    await expect(prepare([], entry).transport.start()).rejects.toMatchObject({ code: 'ENOENT', message });
    for (const mode of MODES) {
      const { command, args, env } = containCommand(entry, mode);
      expect(await run(command, args, { env })).toMatchObject({ code: 127, stderr: message });
    }
  });

  test.each([
    ['/no/such/folder', 'ENOENT', /cwd, '\/no\/such\/folder', does not exist. Create/],
    ['~/project', 'ENOENT', /cwd, '~\/project', does not exist. Only a shell expands ~/],
    ...(windows ? [] : [[node, 'ENOTDIR', /is not a folder/]]),
  ])('the cwd %s is named by the transport and by containCommand()', async (cwd, code, cause) => {
    const failure = { code, message: expect.stringMatching(cause) };
    await expect(prepare([], { cwd }).transport.start()).rejects.toMatchObject(failure);
    expect(thrownBy(() => containCommand({ command: node, cwd }))).toMatchObject(failure);
  });

  test('a cwd with a placeholder is left to the harness', () => {
    const cwd = ['$', '{workspaceFolder}'].join('');
    expect(containCommand({ command: node, cwd }).cwd).toBe(cwd);
  });
});

describe('what a server writes', () => {
  test.each(['\ufeff', '\0\u200b\r', '\x1b[?25l\x1b[0m', '\x1b]0;npm exec server\x07'])(
    'a reply after %j is read',
    async (prefix) => {
      const { request, errors } = await open([], { env: { PREFIX: JSON.stringify(prefix) } });
      expect([(await request('echo', { text: '\ufeff' })).result, errors]).toEqual([{ text: '\ufeff' }, []]);
    },
  );

  test('a message that a log quotes is not taken for one', async () => {
    const { request, errors, messages } = await open();
    await request('stdout', { text: 'sent {"jsonrpc":"2.0","method":"quoted"}\n' });
    expect([errors.length, messages.length]).toEqual([1, 2]);
  });

  test('Content-Length framing fails the handshake at once, by name', async () => {
    const { transport, errors } = prepare(['frames-with-headers', 'ignores-eof'], HASTY);
    await expect(new Client1(INFO).connect(transport)).rejects.toThrow(/wrote a Content-Length header/);
    expect(errors.filter(({ message }) => /logs/.test(message))).toEqual([]);
  });

  test('such a header does no harm where lines end', async () => {
    const { request, child } = await open(['logs-headers']);
    expect([await request('ping'), isAlive(child.pid)]).toMatchObject([{ result: {} }, true]);
  });

  test.each(MODES)('a reply of 11 MiB fails its own call, and the session lives: %j', async (mode) => {
    const { request, events } = await open([], mode);
    const [large, small] = await Promise.all([request('large', { bytes: 11 * MIB }), request('large', { bytes: 10 })]);
    expect(large.error.message).toMatch(/exceeded maximum size of 10485760 bytes.*Raise maxBufferSize/);
    expect([small, await request('ping'), events]).toMatchObject([{ result: {} }, { result: {} }, ['error']]);
  });

  test("a server's request that is too long is refused, and fails no call with the same id", async () => {
    const { request, messages } = await open([], { maxBufferSize: 1000 });
    const question = { jsonrpc: '2.0', id: 1, method: 'sampling/createMessage', params: { text: 'x'.repeat(1000) } };
    expect(await request('stdout', { text: `\ufeff${JSON.stringify(question)}\n` })).toMatchObject({
      id: 1,
      result: {},
    });
    await expect.poll(() => messages.find(({ method }) => method === 'refused')?.params.id).toBe(1);
  });
});

describe.each(MODES)('a death fails open calls with the reason, under the code of each client: %j', (mode) => {
  const dying = (...vices) => prepare(vices, { ...mode, stderr: 'pipe' }).transport;
  const message = expect.stringMatching(/Connection closed: .*exited with code 7.*out of disk/s);

  test('the SDK 1.x', async () => {
    const client = new Client1(INFO);
    await client.connect(dying());
    const error = await client.listTools().catch((thrown) => thrown);
    expect([error instanceof McpError, error.code, error.message]).toEqual([true, ErrorCode.ConnectionClosed, message]);
    await expect(new Client1(INFO).connect(dying('dies-at-start'))).rejects.toThrow(/API_KEY is not set/);
  });

  test('the SDK 2.x, which has the reason in onerror', async () => {
    const client = new Client2(INFO);
    client.onerror = vi.fn();
    await client.connect(dying());
    const error = await client.listTools().catch((thrown) => thrown);
    expect([error instanceof SdkError, error.code]).toEqual([true, SdkErrorCode.ConnectionClosed]);
    expect(client.onerror.mock.calls).toMatchObject([
      [{ exitCode: 7, message: expect.stringContaining('out of disk') }],
    ]);
  });

  test('@ai-sdk/mcp', async () => {
    const client = await createMCPClient({ transport: dying() });
    await expect(client.listTools()).rejects.toMatchObject({ name: 'MCPClientError', message });
  });
});

test.for(MODES)('a "Connection closed" that a gateway forwards arrives as it was sent: %j', async (mode) => {
  const { transport } = prepare([], mode);
  const send = transport.send.bind(transport);
  transport.send = async (message) => await send(message);
  const client = new Client2(INFO);
  await client.connect(transport);
  const error = { code: -32000, message: 'Connection closed: it died', data: { code: 'ERR_CONTAINED_SERVER_EXITED' } };
  await expect(client.callTool({ name: 'fail', arguments: error })).rejects.toMatchObject(error);
  await expect(client.listTools()).rejects.toMatchObject({ code: SdkErrorCode.ConnectionClosed });
});

test('a harness may clear _process, and the close still ends the tree', async () => {
  const { transport, child } = await open();
  transport._process = null;
  await transport.close();
  expect(isAlive(child.pid)).toBe(false);
});

test('a close that was asked for leaves open calls to the client', async () => {
  const { transport, tell, messages } = await open(['ignores-handshake']);
  await tell('initialize');
  await transport.close();
  expect(messages).toHaveLength(1);
});

test("a subclass's own fields do not collide with the transport's", async () => {
  class Tracked extends StdioClientTransport {
    session = 'mine';
    limits = 'mine';
  }
  const transport = new Tracked(prepare().transport._serverParams);
  await new Client1(INFO).connect(transport);
  await transport.close();
  expect([transport.session, transport.limits]).toEqual(['mine', 'mine']);
});
