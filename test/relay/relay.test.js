// What only the wrapper has: bytes, flags, signals, and finding Node.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { containCommand } from 'spawn-contained';
import { findServers } from 'spawn-contained/orphans';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connect, fixture, IDLE_MS, INITIALIZE, isAlone, severalTimeouts, until } from '../connection/support.js';
import {
  childrenOf,
  cli,
  idle,
  isAlive,
  killAfterTest,
  linux,
  nextLine,
  node,
  outcome,
  quick,
  run,
  script,
  start,
  startsHelper,
  tempDir,
  thrownBy,
  trackerOnly,
  windows,
} from '../support/index.js';
import { atLeast } from '../support/tier.js';

const SLEEPY = { idleTimeoutMs: IDLE_MS, onServerExit: 'restart' };
const CAT = script('process.stdin.pipe(process.stdout)');
const OPENING = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params: INITIALIZE })}\n`;

function wrap(args, options, command = node) {
  const wrapped = containCommand({ command, args }, { ...SLEEPY, ...options });
  return [wrapped.command, wrapped.args];
}

const withFlag = ([command, args], name, value) => [
  command,
  args.map((word) => (word.startsWith(`--${name}=`) ? `--${name}=${value}` : word)),
];

describe('a command that does not speak MCP', () => {
  test('never sleeps, and gets every byte at once', async () => {
    const wrapper = start(...wrap(CAT, { stdinGraceMs: 30_000 }));
    wrapper.stdin.write('{"no":"line end"}');
    expect(String(await once(wrapper.stdout, 'data'))).toBe('{"no":"line end"}');
    const output = buffer(wrapper.stdout);
    await severalTimeouts();
    expect(isAlone(wrapper.pid)).toBe(false);
    const input = Buffer.concat([Buffer.from(`\r\n${OPENING}`), randomBytes(3_000_000)]);
    wrapper.stdin.end(input);
    expect((await output).equals(input)).toBe(true);
  });

  test('ends the wrapper as it ends itself, after all of its output', async () => {
    const code = "process.stdout.write('x'.repeat(2e6)); console.error('bye'); process.exitCode = 5";
    const wrapper = start(...wrap(script(code), quick));
    await severalTimeouts();
    expect(await outcome(wrapper)).toEqual({ code: 5, signal: null, stdout: 'x'.repeat(2e6), stderr: 'bye\n' });
  });

  test('gives 127 if it is not found', async () => {
    const { code, stderr } = await run(...wrap([], {}, 'no-such-command'));
    expect([code, stderr]).toEqual([127, expect.stringMatching(/cannot run no-such-command: .*ENOENT/)]);
  });

  test('needs no relay without a pipe for stdin', async () => {
    const broken = withFlag(wrap(script("console.log('ran')")), 'relay', 'nowhere');
    expect(await run(...broken, { stdio: ['ignore'] })).toMatchObject({ code: 0, stdout: 'ran\n', stderr: '' });
  });
});

test('lines pass unchanged around a wake, those that do not parse included', async () => {
  const client = await connect('wrapper');
  await client.asleep();
  const odd = [
    'not json',
    '{ "jsonrpc": "2.0", "method": "x", "params": { "n": 12345678901234567890, "s": "\\u00e9" } }',
    '[{"jsonrpc":"2.0","id":"a","method":"describe"},{"jsonrpc":"2.0","method":"x"}]',
  ];
  const text = `${odd.join('\n')}\n`;
  client.wrapper.stdin.write(text.slice(0, 4));
  await severalTimeouts();
  client.wrapper.stdin.write(text.slice(4));
  await client.request('say', { text: `${odd[0]}\n${odd[1]}\n` });
  expect(client.server.lines(1).slice(2, 5)).toEqual(odd);
  expect(client.lines).toEqual(expect.arrayContaining(odd.slice(0, 2)));
  await client.asleep();
});

test('pings that fill many reads are each answered in a sleep, and a long request behind them arrives whole', async () => {
  const client = await connect('wrapper');
  await client.asleep();
  client.wrapper.stdin.cork();
  const pings = Array.from({ length: 5000 }, () => client.request('ping'));
  const measured = client.request('measure', { text: 'é'.repeat(200_000) });
  client.wrapper.stdin.uncork();
  expect((await measured).result).toEqual({ length: 200_000 });
  await Promise.all(pings);
  expect(client.messages).toHaveLength(5002);
  expect(client.server.lines().filter((line) => line.includes('ping'))).toEqual([]);
});

test.runIf(atLeast('ci'))('a request that is too long to look into arrives, and keeps its server awake', async () => {
  const client = await connect('wrapper');
  await client.asleep();
  expect((await client.request('measure', { text: 'x'.repeat(2 ** 27) })).result).toEqual({ length: 2 ** 27 });
  await severalTimeouts();
  expect(client.server.sawEof()).toBe(false);
});

test('a server that does not read holds the client back, and a hang-up still ends it', async () => {
  const client = await connect('wrapper', { idleTimeoutMs: 60_000, plan: { ignoresEof: true }, ...quick });
  await client.request('stop-reading');
  const { stdin } = client.wrapper;
  for (let i = 0; i < 200; i++) client.send({ method: 'x', params: { text: 'x'.repeat(100_000) } });
  await severalTimeouts();
  expect(stdin.writableLength).toBeGreaterThan(10_000_000);
  stdin.destroy();
  await client.closed;
  expect(client.server.living()).toEqual([]);
});

test('a client that does not read holds the server back, and loses nothing', async () => {
  const code =
    "require('fs').writeSync(2, 'go\\n'); process.stdout.write('x'.repeat(2e7), () => console.error('done'))";
  const wrapper = start(...wrap(script(code)));
  await nextLine(wrapper.stderr);
  const done = nextLine(wrapper.stderr);
  expect(await Promise.race([done, severalTimeouts()])).toBeUndefined();
  expect((await buffer(wrapper.stdout)).length).toBe(2e7);
  await done;
});

test('a server does not sleep while its output waits for the client', async () => {
  const server = fixture();
  const wrapper = start(...wrap(server.command.args, { stdinGraceMs: 200 }));
  wrapper.stdin.write(OPENING);
  await once(wrapper.stdout, 'readable');
  const text = `${'x'.repeat(999)}\n`;
  const say = { jsonrpc: '2.0', id: 2, method: 'say', params: { text, times: 5000 } };
  const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 2 } };
  await until(() => isAlone(wrapper.pid));
  wrapper.stdin.write(`${JSON.stringify(say)}\n`);
  await until(() => wrapper.stdout.readableLength > 10_000);
  await severalTimeouts();
  wrapper.stdin.write(`${JSON.stringify(cancel)}\n`);
  await severalTimeouts();
  const output = buffer(wrapper.stdout);
  await until(() => isAlone(wrapper.pid));
  wrapper.stdin.end();
  expect(String(await output).split(text)).toHaveLength(5001);
});

test('a command whose reader has gone is closed', async () => {
  const wrapper = start(...wrap(script("setInterval(() => console.log('y'), 5)"), quick));
  await nextLine(wrapper.stdout);
  wrapper.stdout.destroy();
  await expect.poll(() => isAlive(wrapper.pid)).toBe(false);
});

test("the server's variables reach it, and not the relay", async () => {
  const folder = tempDir();
  const preload = join(folder, 'preload.cjs');
  writeFileSync(preload, "console.error('preloaded')");
  const env = { ...process.env, NODE_OPTIONS: `--require ${JSON.stringify(preload)}`, ODD: 'a=b\né' };
  const client = await connect('wrapper', { env });
  await client.asleep();
  expect((await client.request('describe')).result.env).toMatchObject({ NODE_OPTIONS: env.NODE_OPTIONS, ODD: env.ODD });
  await client.close();
  expect(client.stderr).toBe('preloaded\n'.repeat(2));
});

describe('flags', () => {
  test('`run` takes a time with its unit', async () => {
    const server = fixture();
    const wrapper = start(node, [cli, 'run', '--idle-timeout', '1s', '--', node, ...server.command.args]);
    wrapper.stdin.write(OPENING);
    await nextLine(wrapper.stdout);
    await until(() => server.living().length === 0);
    wrapper.stdin.write('{"jsonrpc":"2.0","id":2,"method":"describe"}\n');
    expect(JSON.parse(await nextLine(wrapper.stdout)).result.pid).toBe(server.pids()[1]);
    wrapper.stdin.end();
    expect(await once(wrapper, 'exit')).toEqual([0, null]);
  });

  test.each(['30', '1.5h', '597h', '1d'])('both refuse the time %s', async (time) => {
    const [native, viaRun] = await Promise.all([
      run(...withFlag(wrap(CAT), 'idle-timeout', time)),
      run(node, [cli, 'run', `--idle-timeout=${time}`, '--', node]),
    ]);
    expect([native.code, viaRun.code]).toEqual([125, 2]);
    expect(native.stderr).toContain(`--idle-timeout=${time}`);
    expect(viaRun.stderr).toContain('such as 30m');
  });

  test('containCommand() refuses a bad value, and adds nothing while both are off', () => {
    expect(thrownBy(() => wrap([], { onServerExit: 'again' })).code).toBe('ERR_CONTAINED_INVALID_OPTION');
    expect(wrap([], { idleTimeoutMs: 0, onServerExit: 'close' })[1]).toEqual(containCommand({ command: node }).args);
  });
});

describe('when the Node that was named has gone', () => {
  const only = (PATH) => ({ env: { PATH } });

  test("the PATH's is used", async () => {
    const server = fixture();
    const wrapper = start(...withFlag(wrap(server.command.args), 'node', join(tempDir(), 'node')), only(dirname(node)));
    wrapper.stdin.write(OPENING);
    await nextLine(wrapper.stdout);
    await expect.poll(() => isAlone(wrapper.pid)).toBe(true);
  });

  test('and there is no other, it says so, and the command is still contained', async () => {
    const command = wrap(script(`${startsHelper()} ${idle}`), quick);
    const wrapper = start(...withFlag(command, 'node', join(tempDir(), 'node')), only(tempDir()));
    expect(await nextLine(wrapper.stderr)).toMatch(/cannot run the relay on Node.*contained/);
    const helper = killAfterTest(Number(await nextLine(wrapper.stdout)));
    wrapper.stdin.end();
    await expect.poll(() => isAlive(helper)).toBe(false);
  });

  test('during a sleep, the session ends with the cause', async () => {
    const folder = join(tempDir(), 'bin');
    const copy = join(folder, windows ? 'node.exe' : 'node');
    mkdirSync(folder);
    copyFileSync(node, copy);
    const wrapper = start(...withFlag(wrap(fixture().command.args), 'node', copy), only(folder));
    wrapper.stdin.write(OPENING);
    await nextLine(wrapper.stdout);
    await until(() => isAlone(wrapper.pid));
    rmSync(copy, { maxRetries: 10 });
    wrapper.stdin.write(OPENING);
    expect(await outcome(wrapper)).toMatchObject({ code: 125, stderr: expect.stringContaining('cannot wake') });
  });
});

test('a "Connection closed" that a gateway forwards passes unchanged, and the session lives', async () => {
  const client = await connect('wrapper', { idleTimeoutMs: 60_000 });
  const error = { code: -32000, message: 'Connection closed: it died', data: { code: 'ERR_CONTAINED_SERVER_EXITED' } };
  const call = client.request('hang');
  await client.say({ id: call.id, error });
  expect((await call).error).toEqual(error);
  expect(await client.pid()).toBe(client.server.pids()[0]);
});

test('a killed relay takes its tree and the session along', async () => {
  const client = await connect('wrapper', { idleTimeoutMs: 60_000, plan: { hasHelper: true }, ...quick });
  const relay = childrenOf(client.wrapper.pid).find(({ argv }) => argv[1]?.endsWith('spawn-contained-relay.cjs'));
  process.kill(relay.pid, 'SIGKILL');
  expect(await client.closed).toBe(125);
  expect(client.stderr).toContain('the relay was killed');
  await expect.poll(client.server.living).toEqual([]);
});

describe.skipIf(windows)('signals', () => {
  test('are passed on to a server that is awake, and SIGTERM does not restart it', async () => {
    const code = "process.on('SIGUSR1', () => console.log('got it')); console.log('up');";
    const wrapper = start(...wrap(script(code + idle), quick));
    await nextLine(wrapper.stdout);
    wrapper.kill('SIGUSR1');
    expect(await nextLine(wrapper.stdout)).toBe('got it');
    wrapper.kill('SIGTERM');
    expect((await outcome(wrapper)).signal).toBe('SIGTERM');
  });

  test('SIGTERM ends a wrapper that keeps being pinged in its sleep', async () => {
    const client = await connect('wrapper');
    await client.asleep();
    const pinging = setInterval(() => client.request('ping'), 2);
    onTestFinished(() => clearInterval(pinging));
    await until(() => client.messages.length > 1);
    client.wrapper.kill('SIGTERM');
    expect(await client.closed).toBe('SIGTERM');
    expect(client.server.pids()).toHaveLength(1);
  });

  test('do not wake one that sleeps, and SIGTERM ends its wrapper', async () => {
    const client = await connect('wrapper');
    await client.asleep();
    client.wrapper.kill('SIGUSR1');
    await severalTimeouts();
    client.wrapper.kill('SIGTERM');
    expect(await client.closed).toBe('SIGTERM');
    expect(client.server.pids()).toHaveLength(1);
  });
});

test.runIf(linux)("a tree that is held by macOS's tracker sleeps and wakes", async () => {
  const client = await connect('wrapper', { ...trackerOnly, ...quick, plan: { hasHelper: true, ignoresEof: true } });
  await client.asleep();
  expect(await client.pid()).toBe(client.server.pids()[1]);
});

test('`ps` shows a sleeping server, and a waking one as any other', async () => {
  const client = await connect('wrapper', { label: 'drowsy' });
  const { pid } = client.wrapper;
  const harness = { pid: process.pid };
  await client.asleep();
  const { servers, totals } = await findServers({ pids: [pid] });
  expect(servers).toMatchObject([{ pid, pids: [pid], status: 'attached', asleep: true, label: 'drowsy', harness }]);
  expect(servers[0].command).toMatch(/^[^ ]*node.* .*server\.js/);
  expect(totals).toMatchObject({ servers: 1, asleep: 1, orphaned: 0 });
  expect((await run(node, [cli, 'ps', '--pid', pid])).stdout).toMatch(/^mcp 1 {2}orphaned 0 {2}asleep 1.* asleep /s);

  client.request('hang');
  const root = await client.pid();
  const awake = await findServers({ pids: [pid, root] });
  expect(awake.servers.filter(({ label }) => label)).toMatchObject([{ pid: root, asleep: false, harness }]);
  expect(awake.totals.asleep).toBe(0);
});
