import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import * as sdk from '@modelcontextprotocol/client/stdio';
import * as ours from 'spawn-contained/mcp';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { isAlive } from '../support/index.js';
import { HASTY, open, prepare } from './support.js';

afterEach(() => vi.unstubAllEnvs());

test("exports all that the SDK's module does", () => {
  expect(Object.keys(ours)).toEqual(expect.arrayContaining(Object.keys(sdk)));
  expect(ours.StdioClientTransport).toBe(ours.ContainedStdioClientTransport);
});

describe('the environment', () => {
  test("has the SDK's defaults, without shell functions", () => {
    vi.stubEnv(ours.DEFAULT_INHERITED_ENV_VARS[0], '() { :; }');
    expect(ours.DEFAULT_INHERITED_ENV_VARS).toEqual(sdk.DEFAULT_INHERITED_ENV_VARS);
    expect(ours.getDefaultEnvironment()).toEqual(sdk.getDefaultEnvironment());
  });

  test("is the defaults with env on top, and none of the harness's secrets", async () => {
    vi.stubEnv('HARNESS_SECRET', 'secret');
    const { request } = await open([], { env: { USER: 'other', ADDED: 'yes' }, cwd: tmpdir() });
    const { env, cwd } = (await request('describe')).result;
    expect(env).toMatchObject({ PATH: process.env.PATH, USER: 'other', ADDED: 'yes' });
    expect(env).not.toHaveProperty('HARNESS_SECRET');
    expect(realpathSync(cwd)).toBe(realpathSync(tmpdir()));
  });

  test.runIf(process.platform === 'win32')('lets Path replace PATH', async () => {
    const { request } = await open([], { env: { Path: 'C:\\chosen' } });
    const { env } = (await request('describe')).result;
    expect(env.Path ?? env.PATH).toBe('C:\\chosen');
  });
});

describe('starting and closing', () => {
  test('pid and _process are there from the call to start() until the call to close()', async () => {
    const { transport, request } = prepare();
    expect([transport.pid, transport._process, transport.stderr]).toEqual([null, undefined, null]);
    const started = transport.start();
    const { pid } = transport;
    await started;
    expect((await request('describe')).result.pid).toBe(pid);
    expect(transport._process.pid).toBe(pid);
    const closed = transport.close();
    expect([transport.pid, transport._process]).toEqual([null, undefined]);
    await closed;
  });

  test('a second start() rejects and leaves the session alone', async () => {
    const { transport, request, events } = await open();
    await expect(transport.start()).rejects.toThrow(/already started/);
    expect(await request('ping')).toHaveProperty('result');
    expect(events).toEqual([]);
  });

  test('onclose fires once, before any close() resolves, with the tree empty', async () => {
    const { transport, request, events, child } = await open(['ignores-eof', 'ignores-term'], HASTY);
    const helper = (await request('helper')).result.pid;
    const close = () => transport.close().then(() => events.push('resolved'));
    await Promise.all([close(), close()]);
    await close();
    expect(events).toEqual(['close', 'resolved', 'resolved', 'resolved']);
    expect([child.pid, helper].filter(isAlive)).toEqual([]);
  });

  test('a polite server costs no grace period, and its last message arrives', async () => {
    const { transport, messages, child } = await open(['says-goodbye'], { stdinGraceMs: 3_600_000 });
    await transport.close();
    expect(messages.at(-1).params.text).toHaveLength(1e6);
    expect(await child.closed).toMatchObject({ exitCode: 0, endedBy: 'stdin' });
  });

  test('a start() during a close waits for the old tree', async () => {
    const { transport, request, child, events } = await open(['ignores-eof'], { stdinGraceMs: 200 });
    void transport.close();
    await transport.start();
    expect(isAlive(child.pid)).toBe(false);
    expect((await request('describe')).result.pid).toBe(transport.pid);
    expect(events).toEqual(['close']);
  });

  test('onclose can restart a server that died', async () => {
    const { transport, tell, request } = await open();
    const restarted = new Promise((resolve) => {
      transport.onclose = () => {
        transport.onclose = undefined;
        resolve(transport.start());
      };
    });
    await tell('exit', { code: 1 });
    await restarted;
    expect(await request('ping')).toHaveProperty('result');
  });

  test('close() before start() does nothing, and send() needs a connection', async () => {
    const { transport, tell, events } = prepare();
    await transport.close();
    await expect(tell('ping')).rejects.toThrow('Not connected');
    expect(events).toEqual([]);
    await transport.start();
    await transport[Symbol.asyncDispose]();
    await expect(tell('ping')).rejects.toThrow('Not connected');
  });

  test('a missing command gives onerror, the rejection, then onclose', async () => {
    const { transport, events, errors, closed } = prepare([], { command: 'no-such-mcp-server', stderr: 'pipe' });
    await transport.start().catch((error) => events.push(error.code));
    await closed;
    expect(events).toEqual(['error', 'ENOENT', 'close']);
    expect(errors[0].syscall).toBe('spawn no-such-mcp-server');
    expect(transport.pid).toBeNull();
    expect(await transport.stderr.toArray()).toEqual([]);
  });

  test('works behind a Proxy', async () => {
    const transport = new Proxy(prepare().transport, {});
    await transport.start();
    expect(isAlive(transport.pid)).toBe(true);
  });
});

describe('parameters', () => {
  test.each([
    ['maxBufferSize', 0],
    ['maxBufferSize', Number.NaN],
    ['maxWriteBufferSize', '1mb'],
    ['handshakeTimeoutMs', -1],
    ['stdinGraceMs', 'soon'],
  ])('%s: %s is refused by name', (name, value) => {
    expect(() => prepare([], { [name]: value })).toThrow(new RegExp(`^${name} must be`));
  });

  test.for(['daemons', 'spare'])("a harness's own value under `%s` is ignored, with a warning", async (name) => {
    const warned = once(process, 'warning');
    const { request } = await open([], { [name]: true });
    expect(await request('ping')).toHaveProperty('result');
    expect((await warned)[0].message).toMatch(new RegExp(`^${name} must be .* ignores`));
  });

  test('a command line in place of the object is refused', () => {
    expect(() => new ours.StdioClientTransport('npx server')).toThrow(/an object such as .* Received 'npx server'/);
  });

  test('a bad command rejects start()', async () => {
    await expect(prepare([], { command: undefined }).transport.start()).rejects.toThrow(/command.* must be a string/);
  });

  test("a config entry's other fields do not reach the spawn", async () => {
    const { request, child } = await open([], { type: 'stdio', timeout: 1, shell: true, label: 'files' });
    expect(await request('ping')).toHaveProperty('result');
    expect([child.label, child.killed]).toEqual(['files', false]);
  });
});

describe('messages', () => {
  test('a line that is not JSON-RPC is reported, and reading goes on', async () => {
    const { request, errors, messages } = await open();
    await request('stdout', { text: '\x1b[31mListening\n{"level":"info"}\n{"jsonrpc":"2.0","method":"hello"}\r\n' });
    expect(errors.map(({ code }) => code)).toEqual(['ERR_CONTAINED_BAD_MESSAGE', 'ERR_CONTAINED_BAD_MESSAGE']);
    expect(errors[0].message).toContain('\\x1B[31mListening');
    expect(messages).toContainEqual({ jsonrpc: '2.0', method: 'hello' });
  });

  test('what onmessage throws goes to onerror, and reading goes on', async () => {
    const { transport, tell, errors } = await open();
    transport.onmessage = () => {
      throw new Error('from the handler');
    };
    await Promise.all([tell('ping'), tell('ping')]);
    await expect.poll(() => errors.map(({ message }) => message)).toEqual(['from the handler', 'from the handler']);
  });

  test('large and small messages come back whole and in order', async () => {
    const { request, messages } = await open();
    const texts = ['é🙂\n'.repeat(1_000_000), 'small', 'x'.repeat(70_000), ''];
    await Promise.all(texts.map((text) => request('echo', { text })));
    expect(messages.slice(1).map(({ result }, i) => result.text === texts[i])).toEqual([true, true, true, true]);
  });
});
