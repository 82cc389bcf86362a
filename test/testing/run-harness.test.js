import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { endings, runHarness } from 'spawn-contained/testing';
import { describe, expect, test } from 'vitest';
import { native } from '../../dist/native.js';
import { idle, isAlive, node, script, tempDir, windows } from '../support/index.js';

const plain = new URL('fixtures/plain-harness.js', import.meta.url);

function moduleWith(source) {
  const path = join(tempDir(), "it's a harness.mjs");
  writeFileSync(path, source);
  return path;
}

/** A harness that is a program. It says "up" when its server does, and exits when its own stdin ends. */
const program = (server) => ({
  command: node,
  args: script(`
    const { command, args, env } = ${JSON.stringify(server)};
    require('child_process').spawn(command, args, { env: { ...process.env, ...env } }).stdout.pipe(process.stdout);
    process.stdin.resume().on('end', () => process.exit());`),
});

describe('each ending does what it says', () => {
  const witness = `
    import { writeSync } from 'node:fs';
    import { isMainThread } from 'node:worker_threads';
    const say = (word) => writeSync(1, '<' + word + '>');
    export default async function (server, context) {
      if (isMainThread) {
        process.on('exit', (code) => say('exit ' + code));
        for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => say(signal));
      } else say('worker');
      if (process.stdout.isTTY) say('terminal');
      context.signal.onabort = () => say('aborted');
      const session = (await import(${JSON.stringify(plain)})).default(server, context);
      return { close: () => (say('closed'), session.close()) };
    }`;
  const traces = {
    close: ['<closed>'],
    'abort-signal': ['<aborted>'],
    exit: ['<exit 0>'],
    throw: ['<exit 1>'],
    sigint: ['<SIGINT>'],
    sigterm: ['<SIGTERM>'],
    hangup: ['<terminal>'],
    'worker-terminated': ['<worker>'],
  };
  test.for(endings)('%s', async (ending) => {
    const harnessStays = ending === 'sigint' || ending === 'sigterm';
    const settleMs = harnessStays || ending === 'worker-terminated' ? 2000 : 20_000;
    const report = await runHarness({ harness: moduleWith(witness), server: 'exits-on-eof', ending, settleMs });
    expect(report.output.match(/<[\w ]+>(?<!<anonymous>)/g) ?? []).toEqual(traces[ending] ?? []);
    expect(report.started).toHaveLength(1);
    expect(report.survivors).toHaveLength(harnessStays ? 1 : 0);
  });
});

test('it reports the survivors of a program, and then kills them', async () => {
  const { started, survivors } = await runHarness({
    harness: program,
    server: 'daemon',
    ending: 'close',
    settleMs: 1500,
  });
  expect(started).toHaveLength(2);
  expect(survivors.map(({ command }) => command)).toContainEqual(expect.stringContaining('helper'));
  expect(started.filter(({ pid }) => isAlive(pid))).toEqual([]);
});

test("it finds a real server's helpers by ancestry, and by the environment once ancestry is lost", async () => {
  const launch = (code, options) =>
    `require('child_process').spawn(process.execPath, ${JSON.stringify(script(code))}, { stdio: 'ignore', detached: true, ${options} })`;
  const source = `
    ${launch(`${idle} // without an environment`, 'env: {}')};
    ${launch(`${launch(`${idle} // without a parent`, '')}; process.exit()`, '')}.on('exit', () => console.log('up'));
    process.stdin.resume().on('end', () => process.exit());`;
  const server = { command: node, args: script(source) };
  const { survivors } = await runHarness({ harness: program, server, ready: /up/, ending: 'sigkill', settleMs: 1500 });
  expect(survivors.map(({ command }) => command)).toEqual(
    expect.arrayContaining([expect.stringMatching(/an environment$/), expect.stringMatching(/a parent$/)]),
  );
  expect(survivors.filter(({ pid }) => isAlive(pid))).toEqual([]);
});

test.skipIf(windows)('it reports a child that the harness does not reap', async () => {
  const harness = ({ command, args }) => ({
    command: '/bin/sh',
    args: ['-c', '"$@" & exec sleep 60', 'sh', command, ...args],
  });
  const report = await runHarness({ harness, server: 'ignores-eof', ending: 'root-killed', settleMs: 1500 });
  expect(report.survivors).toEqual([]);
  expect(report.zombies.map(({ pid }) => pid)).toEqual([report.started[0].pid]);
});

test('what is spared is not waited for, and is still cleaned up', async () => {
  const spare = ({ argv }) => argv.includes('helper');
  const report = await runHarness({ harness: plain, server: 'daemon', ending: 'close', spare, settleMs: 600_000 });
  expect(report.survivors).toEqual([]);
  expect(report.spared.map(({ pid }) => isAlive(pid))).toEqual([false]);
});

describe('a harness that fails is explained, and leaves nothing', () => {
  const startsServer = `(await import(${JSON.stringify(plain)})).default(server, context)`;
  test.for([
    ['throws', `${startsServer}; throw new Error('no config')`, /failed: Error: no config/],
    ['exits', `${startsServer}; console.error('bye'); process.exit(3)`, /exited with code 3 before it was ready.*bye/s],
    ['starts no server', '', /did not (start the server|return)/, 2000],
    ['has no close', startsServer, /needs its default export to return \{ close \}/],
    ['fails to close', `${startsServer}; return { close() { throw new Error('stuck') } }`, /failed: Error: stuck/],
  ])('%s', async ([, body, message, startTimeoutMs]) => {
    const harness = moduleWith(`export default async (server, context) => {
      console.log('<' + server.args[1] + '>'); ${body} }`);
    const options = { harness, server: 'daemon', ending: 'close', startTimeoutMs, settleMs: 600_000 };
    const error = await runHarness(options).catch((failure) => failure);
    expect(error).toMatchObject({ code: 'ERR_CONTAINED_HARNESS_FAILED', message: expect.stringMatching(message) });
    const address = /<(\S*contained-\d+)>/.exec(error.message)?.[1] ?? harness;
    const mentionsIt = ({ argv }) => argv.includes(address);
    expect(native().listProcesses().filter(mentionsIt)).toEqual([]);
  });

  test.for([
    ['no such module', 'no-such-harness.js', /Cannot find module/],
    ['no such program', () => ({ command: 'no-such-harness' }), /could not be started.*ENOENT/],
    ['no command', () => ({}), /what harness returns must be/],
  ])('%s', async ([, harness, message]) => {
    await expect(runHarness({ harness, server: 'daemon', ending: 'sigkill' })).rejects.toThrow(message);
  });
});

test.for([
  [{ harness: 1 }, /harness must be/],
  [{ server: 'gentle' }, /server must be "exits-on-eof" or/],
  [{ server: {} }, /server must be a shape or/],
  [{ ending: undefined }, /ending must be "close" or/],
  [{ harness: program, ending: 'throw' }, /ending, for a harness that is a program, must be/],
  [{ harness: program, server: { command: node } }, /ready must be a RegExp/],
  [{ settleMs: -1 }, /settleMs must be/],
])('refuses %o', async ([options, message]) => {
  await expect(runHarness({ harness: plain, server: 'daemon', ending: 'close', ...options })).rejects.toThrow(message);
});
