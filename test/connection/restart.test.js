import { describe, expect, test } from 'vitest';
import { isAlive, quick } from '../support/index.js';
import { connect, until, WAYS } from './support.js';

const RESTART = { onServerExit: 'restart', idleTimeoutMs: 0 };

describe.each(WAYS)('through the %s', (way) => {
  test.each(['legacy', 'modern'])('%s: open requests fail with the cause, and none is sent again', async (era) => {
    const client = await connect(way, { ...RESTART, ...quick, era, plan: { hasHelper: true } });
    const first = await client.pid();
    const tree = client.server.living();
    for (const { error } of await Promise.all([client.request('hang'), client.request('crash')])) {
      expect(error).toEqual({
        code: -32603,
        message: expect.stringMatching(/exited with code 7.*out of cheese/s),
        data: { code: 'ERR_CONTAINED_SERVER_EXITED', exitCode: 7, signal: null },
      });
    }
    expect(await client.pid()).not.toBe(first);
    expect(tree.map(isAlive)).toEqual([false, false]);
    expect(client.server.lines(1).join()).not.toMatch(/hang|crash/);
    expect(client.stderr).toContain('out of cheese');
  });

  test("onRootExit: 'keep' leaves nothing of the old tree beside the new one", async () => {
    const client = await connect(way, { ...RESTART, ...quick, onRootExit: 'keep', plan: { hasHelper: true } });
    const tree = client.server.living();
    await client.request('crash');
    await client.pid();
    expect(tree.map(isAlive)).toEqual([false, false]);
  });

  test('without it, a death ends the session', async () => {
    const client = await connect(way, { idleTimeoutMs: 60_000 });
    expect((await client.request('crash')).error.data.exitCode).toBe(7);
    expect(await client.closed).toBe(way === 'wrapper' ? 7 : undefined);
    expect(client.errors.map(({ exitCode }) => exitCode)).toEqual(way === 'wrapper' ? [] : [7]);
  });

  test('a server that dies five times in a row is given up on, and a result starts the count again', async () => {
    const client = await connect(way, RESTART);
    await client.request('crash');
    await client.pid();
    await client.request('crash');
    client.server.plan({ diesAtStart: true });
    const messages = [];
    for (let i = 0; i < 4; i++) messages.push((await client.request('describe')).error.message);
    expect(messages.map((message) => message.startsWith('Connection closed: Gave up'))).toEqual([
      false,
      false,
      false,
      true,
    ]);
    expect(messages[3]).toMatch(/5 failures in a row.*exited with code 3.*API_KEY is not set/s);
    const status = await client.closed;
    if (way === 'wrapper') {
      expect(status).toBe(3);
      expect(client.stderr).toMatch(/API_KEY is not set\n.*spawn-contained: Gave up/s);
    } else {
      expect(client.errors.at(-1)).toMatchObject({
        message: messages[3].replace('Connection closed: ', ''),
        exitCode: 3,
      });
      await expect(client.request('describe')).rejects.toThrow(/^Not connected: Gave up/);
    }
  });

  test('a server that never got through a handshake is not started again', async () => {
    const client = await connect(way, { ...RESTART, era: 'none', plan: { diesAtStart: true } });
    await client.closed;
    expect(client.server.pids()).toHaveLength(1);
  });

  test('a subscribed resource gets a new server at once', async () => {
    const client = await connect(way, RESTART);
    await client.request('resources/subscribe', { uri: 'a' });
    await client.request('crash');
    await expect
      .poll(() => client.server.received(1).at(-1))
      .toMatchObject({ method: 'resources/subscribe', params: { uri: 'a' } });
  });

  test("a late answer to the old server does not reach the new one's request of the same id", async () => {
    const client = await connect(way, RESTART);
    const question = { id: 0, method: 'elicitation/create' };
    await client.say(question);
    await client.request('crash');
    expect(client.notifications()).toMatchObject([{ method: 'notifications/cancelled', params: { requestId: 0 } }]);
    await client.say(question);
    const { id } = client.messages.findLast(({ method }) => method === question.method);
    await client.send({ id: 0, result: { action: 'accept' } });
    await client.send({ id, result: { action: 'decline' } });
    await client.pid();
    expect(client.server.received(1).filter(({ result }) => result)).toMatchObject([
      { id: 0, result: { action: 'decline' } },
    ]);
  });

  test('half a line from a dying server spoils no message', async () => {
    const client = await connect(way, RESTART);
    expect((await client.request('crash', { lastWords: '{"jsonrpc":"2.' })).error.data.exitCode).toBe(7);
    await until(client.isAsleep);
    expect(await client.pid()).toBe(client.server.pids()[1]);
    expect(client.lines.includes('{"jsonrpc":"2.')).toBe(way === 'wrapper');
  });
});
