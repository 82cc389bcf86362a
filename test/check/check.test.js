import { hostileServer } from 'spawn-contained/testing';
import { expect, onTestFinished, test } from 'vitest';
import { everything } from '../orphans/scene.js';
import { cli, idle, isAlive, node, run, script, start, windows } from '../support/index.js';

const PATIENT = ['--grace-ms', '50000'];
const HASTY = ['--grace-ms', '1500'];

const check = (flags, { command, args }) => run(node, [cli, 'check', ...flags, '--', command, ...args]);

function prepare(shape) {
  const server = hostileServer(shape);
  onTestFinished(() => server.cleanUp());
  return server;
}

async function fatesOf(flags, server) {
  const { code, stdout } = await check([...flags, '--json'], server);
  const report = JSON.parse(stdout);
  expect(report.processes.filter(({ pid }) => isAlive(pid))).toEqual([]);
  return { code, ...report, fates: [...new Set(report.processes.map(({ fate }) => fate))].sort() };
}

test('a clean public server passes, with no wait', async () => {
  const { code, stdout } = await check(PATIENT, everything());
  expect(stdout).toMatch(/^Exited when stdin closed:\n.*server-everything.*\nClean/s);
  expect(code).toBe(0);
});

test('the same server fails once a tool has started its timer', async () => {
  const report = await fatesOf([...HASTY, '--call', 'toggle-subscriber-updates'], everything());
  expect(report).toMatchObject({ code: 1, schemaVersion: 1, result: 'leak' });
  expect(report.fates).toContain(windows ? 'forced' : 'left-behind');
});

test.for([
  ['ignores-eof', windows ? 'kill' : 'term', ['forced'], /Exit when stdin ends/],
  ['ignores-term', 'kill', ['forced'], windows ? /stdin/ : /Exit on SIGTERM/],
  ['detached-helper', 'stdin', ['exited', 'left-behind'], /End the processes that the server started/],
  ['behind-launcher', windows ? 'kill' : 'term', ['forced', 'left-behind'], /signals only the process/],
])('%s fails, with its fix, and is cleaned up', async ([shape, rootEndedBy, fates, fix]) => {
  const server = prepare(shape);
  const report = await fatesOf(HASTY, server);
  expect(report).toMatchObject({ code: 1, result: 'leak', rootEndedBy, fates });
  expect(report.fixes.join('\n')).toMatch(fix);
  expect(await server.survivors({ settleMs: 0 })).toEqual([]);
});

test('a helper that keeps changing its pid is a leak too', async () => {
  expect(await fatesOf(HASTY, prepare('keeps-forking'))).toMatchObject({ code: 1, leftBehind: true });
});

test('a server that leaks passes once it runs under the wrapper, as the fix says', async () => {
  const { command, args } = prepare('behind-launcher');
  const wrapped = { command: node, args: [cli, 'run', '--', command, ...args] };
  expect(await fatesOf(PATIENT, wrapped)).toMatchObject({ code: 0, result: 'clean' });
});

test('the text names what was left behind', async () => {
  const { code, stdout } = await check(HASTY, prepare('detached-helper'));
  expect(stdout).toMatch(/Left behind:\n +\d+ {2}node.* helper.*\n\nLeak: 1 process .*exitWithHarness/s);
  expect(code).toBe(1);
});

const replying = (reply) => ({
  command: node,
  args: script(`console.log('starting');
    require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { id, method, params } = JSON.parse(line);
      console.log(JSON.stringify({ jsonrpc: '2.0', id, ...(${reply}) }));
    })`),
});

test('a server that knows only the stateless protocol is checked too', async () => {
  const server = replying(`params._meta ? { result: {} } : { error: { code: -32601, message: 'no' } }`);
  expect(await fatesOf(PATIENT, server)).toMatchObject({ code: 0, result: 'clean', fates: ['exited'], fixes: [] });
});

test('a line over the limit is skipped, and the reply behind it is read', async () => {
  const server = replying(`id === 1 && console.log('x'.repeat(10 * 2 ** 20 + 1)), { result: {} }`);
  expect(await fatesOf(PATIENT, server)).toMatchObject({ code: 0, result: 'clean' });
});

test.for([
  ['is missing', [], { command: 'no-such-server', args: [] }, /could not be started.*ENOENT/],
  [
    'crashes',
    [],
    { command: node, args: ['-e', String.raw`console.error('no \x1b key'); process.exit(3)`] },
    /code 3 during the handshake.*no \\x1b key/s,
  ],
  [
    'never answers',
    ['--timeout-ms', '500'],
    { command: node, args: script(idle) },
    /did not answer the handshake within 500 ms/,
  ],
  ['refuses', [], replying(`{ error: { code: 1, message: 'go away' } }`), /refused the handshake: go away/],
  [
    'fails a call',
    ['--call', 'add={"a":1}'],
    replying(`{ result: { isError: method === 'tools/call', content: params?.arguments } }`),
    /failed the call to add: \{"a":1\}/,
  ],
  ['is given a bad call', ['--call', 'add={'], replying('{}'), /--call must be/],
])('a server that %s exits with 2', async ([, flags, server, message]) => {
  expect(await check(flags, server)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});

test('with --json, so is the error', async () => {
  const { code, stdout } = await run(node, [cli, 'check', '--json']);
  expect(JSON.parse(stdout)).toEqual({
    schemaVersion: 1,
    result: 'error',
    error: expect.stringMatching(/needs a command/),
  });
  expect(code).toBe(2);
});

test('it cleans up even when it is killed', async () => {
  const server = prepare('ignores-term');
  const checking = start(node, [cli, 'check', ...PATIENT, '--', server.command, ...server.args]);
  await server.ready();
  checking.kill('SIGKILL');
  expect(await server.survivors({ settleMs: 20_000 })).toEqual([]);
});
