// fork() and the IPC channel against Node's, as in spawn.test.js.
import * as theirs from 'node:child_process';
import { createSocket } from 'node:dgram';
import { on, once } from 'node:events';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import * as ours from 'spawn-contained/child_process';
import { describe, expect, onTestFinished, test } from 'vitest';
import { describeError, observe } from '../support/differential.js';
import { node, run, tempDir, thrownBy, windows } from '../support/index.js';

const url = new URL('fixtures/worker.cjs', import.meta.url);
const worker = fileURLToPath(url);

async function compare(call, act, name = 'fork') {
  const [expected, actual] = await Promise.all([theirs, ours].map((module) => observe(module[name], call, act)));
  expect(actual).toEqual(expected);
  return expected;
}

async function ask(child, ...message) {
  child.send(...message);
  return (await once(child, 'message'))[0];
}

/** Has the worker hang up once `act` is done. */
const talk = (act) => async (child) => {
  const result = await act(child);
  child.send('leave');
  await once(child, 'disconnect');
  const late = await new Promise((resolve) => child.send('late', resolve));
  return [result, child.connected, describeError(late)];
};

describe('starting', () => {
  test.each([
    ['a path', () => [worker]],
    ['a URL, with arguments', () => [url, ['a b', 1]]],
    ['silent', () => [worker, { silent: true }]],
    ['null for both', () => [worker, null, null]],
    ['execArgv and execPath', () => [worker, [], { execArgv: ['--no-warnings'], execPath: node }]],
    ['a shell, which it ignores', () => [worker, ['$HOME'], { shell: true }]],
    ['a name for stdio', () => [worker, { stdio: 'ignore' }]],
    ['the channel at 5', () => [worker, { stdio: ['ignore', 'pipe', 'pipe', 'pipe', 'ignore', 'ipc'] }]],
    ['detached', () => [worker, { detached: true }]],
  ])('%s', async (_, call) => {
    const seen = await compare(
      call,
      talk((child) => ask(child, 'describe')),
    );
    expect([seen.connected, seen.result[0].variables]).toEqual([true, []]);
  });

  test.skipIf(windows)('spawn() with the channel as stdin', () =>
    compare(
      () => [node, [worker], { stdio: ['ipc', 'pipe', 'pipe'] }],
      talk((child) => ask(child, 'echo')),
      'spawn',
    ),
  );

  test('a missing module', () => compare(() => [`${worker}.gone`, { silent: true }]));

  test('a missing execPath', async () => {
    const hangUp = (child) => new Promise((resolve) => child.on('disconnect', () => resolve(child.connected)));
    const { events } = await compare(() => [worker, { execPath: 'no-such-node' }], hangUp);
    expect(events[0]).toMatchObject(['error', { code: 'ENOENT' }, {}]);
  });

  test('a timeout', () => compare(() => [worker, { timeout: 50, killSignal: 'SIGKILL' }]));

  test.each([
    [[5]],
    [['a', 'b']],
    [['a', [], 'b']],
    [['a', [], []]],
    [['a', ['\0']]],
    [['a', { stdio: 'ipc' }]],
    [['a', { stdio: ['pipe'] }]],
    [['a', { serialization: null }]],
    [['a', { execArgv: ['\0'] }]],
  ])('the arguments %j', async (call) => {
    expect((await compare(() => structuredClone(call))).thrown.code).toMatch(/^ERR_/);
  });

  test('under node -e, the script is not run again', async () => {
    const code = `const child = require('spawn-contained/child_process').fork(${JSON.stringify(worker)});
      child.on('message', ({ execArgv }) => { console.log(execArgv.join()); child.send('leave') }).send('describe')`;
    expect(await run(node, ['--no-warnings', '-e', code], { timeout: 30_000 })).toMatchObject({
      stdout: '--no-warnings\n',
    });
  });

  test("the pid is the root's own", async () => {
    const child = ours.fork(worker, { cwd: tempDir(), stdinGraceMs: 0 });
    expect(await ask(child, 'pid')).toBe(child.pid);
    await child.close();
  });
});

describe.each(['json', 'advanced'])('with %s serialization', (serialization) => {
  const call = () => [worker, { serialization }];

  test('values come back', async () => {
    const values = [{ a: [1, null] }, 'é'.repeat(2e6), new Map([[1, 2]]), Buffer.from('x'), new Date(0)];
    const act = async (child) => {
      const echoes = [];
      for (const value of values) echoes.push(await ask(child, value));
      return [echoes, describeError(thrownBy(() => child.send(undefined)))];
    };
    const { result } = await compare(call, talk(act));
    expect(result[0][0][2]).toEqual(serialization === 'json' ? {} : values[2]);
  });

  test('a thousand messages sent before the start keep their order', async () => {
    const numbers = Array.from({ length: 1000 }, (_, index) => index);
    const act = async (child) => {
      const echoes = [];
      for (const number of numbers) child.send(number);
      for await (const [echo] of on(child, 'message')) if (echoes.push(echo) === numbers.length) return echoes;
    };
    expect((await compare(call, talk(act))).result[0]).toEqual(numbers);
  });

  async function listening() {
    const server = createServer({ pauseOnConnect: true }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    return [server, () => text(connect(server.address().port, '127.0.0.1'))];
  }

  test.skipIf(windows).each([
    [
      'a socket',
      async (child) => {
        const [server, dial] = await listening();
        const heard = dial();
        await ask(child, 'socket', (await once(server, 'connection'))[0]);
        // This waits for the worker to say that its sockets have closed.
        await once(server.close(), 'close');
        return heard;
      },
      'from the worker',
    ],
    [
      'a server',
      async (child) => {
        const [server] = await listening();
        const { port } = server.address();
        await ask(child, 'server', server);
        server.close();
        return text(connect(port, '127.0.0.1'));
      },
      'from the worker',
    ],
    [
      'a datagram socket',
      async (child) => {
        const socket = createSocket('udp4').bind(0, '127.0.0.1');
        await once(socket, 'listening');
        return ask(child, 'datagrams', socket).finally(() => socket.close());
      },
      '127.0.0.1',
    ],
  ])('%s goes to the child', async (_, act, result) => {
    expect((await compare(call, talk(act))).result[0]).toBe(result);
  });

  test('a server comes from the child', async () => {
    const act = async (child) => {
      child.send('listen');
      const messages = on(child, 'message');
      const [[, server]] = [(await messages.next()).value, await messages.next()];
      server.once('connection', (socket) => socket.end('from the parent'));
      return text(connect(server.address().port, '127.0.0.1')).finally(() => server.close());
    };
    expect((await compare(call, talk(act))).result[0]).toBe('from the parent');
  });
});

test.each([theirs.fork, ours.fork])('disconnect() lets the child of %o exit', async (fork) => {
  const child = fork(worker);
  await ask(child, 'up');
  child.disconnect();
  expect(await Promise.all([once(child, 'disconnect'), once(child, 'exit')])).toEqual([[], [0, null]]);
});

test.runIf(windows)('on Windows, a handle for the child is refused', async () => {
  const child = ours.fork(worker, { stdinGraceMs: 0 });
  onTestFinished(() => child.close());
  expect(thrownBy(() => child.send('server', createServer())).code).toBe('ERR_CONTAINED_UNSUPPORTED_OPTION');
  expect(await ask(child, 'still there')).toBe('still there');
});
