// What a client and its server see of sleep. docs/sleep.md has the rules.
import { describe, expect, test } from 'vitest';
import { idle, isAlive, node, quick, script, start, wine } from '../support/index.js';
import { atLeast } from '../support/tier.js';
import { connect, IDLE_MS, INITIALIZE, MODERN, severalTimeouts, until, WAYS } from './support.js';

const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';
const methodsOf = (messages) => messages.map(({ method }) => method);

async function listen(client, notifications) {
  const { id } = client.request('subscriptions/listen', { notifications });
  await until(() => client.notifications().some(({ params }) => params._meta[SUBSCRIPTION_ID] === id));
  return id;
}

/** An open request keeps the server from sleeping before its tools have been compared. */
async function wakeForTwoLists(client) {
  const index = client.server.pids().length;
  const { id } = client.request('hang');
  await client.pid();
  await until(() => methodsOf(client.server.received(index)).filter((method) => method === 'tools/list').length === 2);
  await client.cancel(id);
  await client.asleep();
}

// The rules are the same code on every system, and Wine is slow.
describe.each(wine && !atLeast('long') ? ['wrapper'] : WAYS)('through the %s', (way) => {
  test('an idle tree ends, whole, and a bystander lives', async () => {
    const bystander = start(node, script(idle));
    const plan = { hasHelper: true, ignoresEof: true };
    const [client, control] = await Promise.all([
      connect(way, { plan, ...quick }),
      connect(way, { plan, ...quick, idleTimeoutMs: 0 }),
    ]);
    await client.asleep();
    expect(client.server.journal()).toContainEqual({ pid: expect.any(Number), helper: true });
    expect(control.server.living()).toHaveLength(2);
    expect(isAlive(bystander.pid)).toBe(true);
  });

  test('the next request starts a server that is told the handshake and the last log level', async () => {
    const client = await connect(way);
    await client.request('logging/setLevel', { level: 'info' });
    await client.request('logging/setLevel', { level: 'error' });
    await client.asleep();
    const before = client.messages.length;
    const reply = await client.request('describe');
    expect(reply.result.pid).toBe(client.server.pids().at(-1));
    expect(client.server.received(client.server.pids().length - 1)).toMatchObject([
      { method: 'initialize', id: expect.any(String), params: INITIALIZE },
      { method: 'notifications/initialized' },
      { method: 'logging/setLevel', id: expect.any(String), params: { level: 'error' } },
      { method: 'describe', id: reply.id },
    ]);
    expect(client.messages.slice(before)).toEqual([reply]);
    expect(client.errors).toEqual([]);
  });

  test('a request during the shutdown waits until the old tree is empty', async () => {
    const client = await connect(way, { plan: { ignoresEof: true }, stdinGraceMs: 1000, termGraceMs: 0 });
    await until(client.server.sawEof);
    const [old] = client.server.pids();
    const reply = client.pid();
    await until(() => client.server.pids().length === 2);
    expect(isAlive(old)).toBe(false);
    expect(await reply).not.toBe(old);
  });

  test('pings are answered, and neither keep it awake nor wake it', async () => {
    const client = await connect(way);
    while (client.server.living().length > 0) expect((await client.request('ping')).result).toEqual({});
    await client.asleep();
    await client.send({ method: 'notifications/roots/list_changed' });
    expect((await client.request('ping')).result).toEqual({});
    await client.asleep();
    expect(client.server.pids()).toHaveLength(1);
  });

  test('any other notification wakes it, and arrives', async () => {
    const client = await connect(way);
    await client.asleep();
    await client.send({ method: 'notifications/custom' });
    await expect.poll(() => methodsOf(client.server.received(1))).toContain('notifications/custom');
  });

  test('a probe that was never answered does not keep it awake', async () => {
    const client = await connect(way, { era: 'none', plan: { ignoresDiscover: true } });
    client.request('server/discover', MODERN);
    await client.request('initialize', INITIALIZE);
    await client.asleep();
    expect(client.messages).toHaveLength(1);
  });

  const task = { taskId: 't', status: 'working' };
  // Each starts something, and returns what ends it.
  test.each(
    Object.entries({
      'an open request': async (client) => {
        const { id } = client.request('hang');
        return () => client.cancel(id);
      },
      "a request of the server's": async (client) => {
        await client.say({ id: 0, method: 'roots/list' });
        return () => client.send({ id: 0, result: { roots: [] } });
      },
      'a subscribed resource': async (client) => {
        await client.request('resources/subscribe', { uri: 'a' });
        return () => client.request('resources/unsubscribe', { uri: 'a' });
      },
      'a task whose result is uncollected': async (client) => {
        await client.request('tools/call', { task: {}, result: { task: { ...task, ttl: null } } });
        await client.request('tasks/get', { taskId: 't', result: { ...task, status: 'completed' } });
        return () => client.request('tasks/result', { taskId: 't' });
      },
      '2026-07-28: a subscribed resource': async (client) => {
        const id = await listen(client, { resourceSubscriptions: ['a'] });
        return () => client.cancel(id);
      },
      '2026-07-28: a task': async (client) => {
        await client.request('tools/call', { result: { resultType: 'task', ...task, ttlMs: null } });
        return () => client.say({ method: 'notifications/tasks', params: { ...task, status: 'failed', error: {} } });
      },
      '2026-07-28: a call that needs input': async (client) => {
        await client.request('tools/call', { result: { resultType: 'input_required', requestState: 's' } });
        return () => client.request('tools/call', { requestState: 's' });
      },
    }),
  )('%s keeps it awake', async (name, begin) => {
    const client = await connect(way, { era: name.startsWith('2026') ? 'modern' : 'legacy' });
    const end = await begin(client);
    await until(() => client.server.living().length > 0);
    await severalTimeouts();
    await expect.poll(client.server.sawEof).toBe(false);
    await end();
    await client.asleep();
  });

  test('a task that is never collected keeps it awake until the task expires', async () => {
    const client = await connect(way);
    const began = performance.now();
    await client.request('tools/call', { task: {}, result: { task: { ...task, ttl: 10 * IDLE_MS } } });
    await client.asleep();
    expect(performance.now() - began).toBeGreaterThan(9 * IDLE_MS);
  });

  test('2026-07-28: a listen is sent again, and the client sees one acknowledgement and no end', async () => {
    const client = await connect(way, { era: 'modern' });
    const id = await listen(client, { toolsListChanged: true });
    await client.asleep();
    await client.pid();
    expect(client.server.received(1)).toMatchObject([client.server.received(0)[0], { method: 'describe' }]);
    await client.asleep();
    expect(methodsOf(client.messages)).toEqual(['notifications/subscriptions/acknowledged', undefined]);
    client.request('hang');
    await client.pid();
    await client.close();
    expect(client.messages.filter((message) => message.id === id)).toMatchObject([{ result: {} }]);
  });

  test.each(['legacy', 'modern'])('%s: the client hears of other tools, and only then', async (era) => {
    const client = await connect(way, { era, plan: { toolPages: [['a', 'b'], ['c']] }, idleTimeoutMs: 1000 });
    const id = era === 'modern' && (await listen(client, { toolsListChanged: true }));
    if (era === 'modern') await listen(client, { promptsListChanged: true });
    const { nextCursor } = (await client.request('tools/list')).result;
    await client.request('tools/list', { cursor: nextCursor });
    const changesAfter = async (toolPages) => {
      await client.asleep();
      client.server.plan({ toolPages });
      await wakeForTwoLists(client);
      return client.notifications().filter(({ method }) => method.endsWith('list_changed'));
    };
    expect(await changesAfter([['b', 'a'], ['c']])).toEqual([]);
    const params = era === 'modern' ? { _meta: { [SUBSCRIPTION_ID]: id } } : undefined;
    expect(await changesAfter([['a', 'b'], ['d']])).toEqual([
      { jsonrpc: '2.0', method: 'notifications/tools/list_changed', params },
    ]);
  });

  test("a new server's own notice reaches the client only if its tools then differ", async () => {
    const client = await connect(way, { plan: { toolPages: [['a']] } });
    await client.request('tools/list');
    const noticesAfter = async (laterToolPages) => {
      await client.asleep();
      client.server.plan({ toolPages: [['a']], laterToolPages });
      await wakeForTwoLists(client);
      return methodsOf(client.notifications());
    };
    expect(await noticesAfter([['a']])).toEqual([]);
    expect(await noticesAfter([['a', 'b']])).toEqual(['notifications/tools/list_changed']);
  });

  test('the request that woke a server does not wait behind its lists, and once cancelled does not hold them up', async () => {
    const client = await connect(way, { plan: { toolPages: [['a']] } });
    await client.request('tools/list');
    await client.asleep();
    client.server.plan({ toolPages: [['b']], announcesTools: true });
    const { id } = client.request('hang');
    await until(() => client.server.pids().length === 2 && methodsOf(client.server.received(1)).includes('hang'));
    await severalTimeouts();
    expect(methodsOf(client.server.received(1))).not.toContain('tools/list');
    await client.cancel(id);
    await until(() => client.notifications().length > 0);
    expect(methodsOf(client.notifications())).toEqual(['notifications/tools/list_changed']);
  });

  test.each([
    ['legacy', 'diesAtStart', /exited with code 3.*API_KEY is not set/s],
    ['modern', 'diesAtStart', /exited with code 3.*API_KEY is not set/s],
    ['legacy', 'refusesHandshake', /refused the handshake.*The token has expired/],
  ])('%s: a wake fails with the cause if the server %s, and the next one may work', async (era, vice, cause) => {
    const client = await connect(way, { era });
    await client.pid();
    await client.asleep();
    client.server.plan({ [vice]: true });
    const replies = await Promise.all([client.request('describe'), client.request('describe')]);
    for (const { error } of replies) expect(error.message).toMatch(cause);
    client.server.plan({});
    expect(await client.pid()).toBe(client.server.pids().at(-1));
  });

  test('a wake that hangs is given up once nobody waits, and the cancelled request is never sent', async () => {
    const client = await connect(way);
    await client.asleep();
    client.server.plan({ hangsInHandshake: true });
    const { id } = client.request('describe');
    await until(() => client.server.lines(1).length > 0);
    await client.cancel(id);
    await client.asleep();
    expect(methodsOf(client.server.received(1))).toEqual(['initialize']);
  });

  test('a request just before the close is still served', async () => {
    const client = await connect(way);
    await client.asleep();
    const reply = client.request('describe');
    await client.close();
    expect((await reply).result.pid).toBe(client.server.pids()[1]);
  });

  test('a server that has yet to answer as MCP does not sleep', async () => {
    const client = await connect(way, { era: 'none' });
    expect((await client.request('describe')).error.message).toBe('Not initialized');
    await severalTimeouts();
    expect(client.server.sawEof()).toBe(false);
  });
});
