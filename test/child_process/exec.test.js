// The same calls go through Node's exec() and execFile() and through ours, and all that a caller can see must be equal.
import * as theirs from 'node:child_process';
import { promisify } from 'node:util';
import * as ours from 'spawn-contained/child_process';
import { describe, expect, test } from 'vitest';
import { describeError } from '../support/differential.js';
import { idle, nextLine, node, script, tempDir, windows } from '../support/index.js';

function describeFailure(error) {
  if (!error) return error;
  const keys = Object.keys(error).sort();
  const isOwn = typeof error.code === 'string';
  return { ...(isOwn && describeError(error)), ...error, keys, message: error.message };
}

const viaCallback = (call, act) => (run) =>
  new Promise((resolve) => {
    const child = run(...call(), (error, ...output) => {
      const { spawnfile, spawnargs, killed } = child;
      resolve({ error: describeFailure(error), output, spawnfile, spawnargs, killed });
    });
    act?.(child);
  });

const viaPromise = (call, act) => async (run) => {
  const promise = promisify(run)(...call());
  act?.(promise.child);
  return [promise.child instanceof theirs.ChildProcess, await promise.catch(describeFailure)];
};

async function compare(name, call, act) {
  const look = (module) =>
    Promise.all(
      [viaCallback, viaPromise].map((form) => form(call, act)(module[name]).catch((error) => describeError(error))),
    );
  const [expected, actual] = await Promise.all([look(theirs), look(ours)]);
  expect(actual).toEqual(expected);
  return expected[0];
}

const writes = (text, stream = 'stdout') => script(`process.${stream}.write(${text})`);

describe('execFile()', () => {
  test.each([
    ['both outputs', script("console.log('é'); console.error('err')")],
    ['a failure', script("console.log('out'); console.error('why'); process.exit(3)")],
    ['odd arguments', [...writes('JSON.stringify(process.argv)'), '', 'a b', '"', 1]],
    ['characters that chunks cut in two', writes("'😀'.repeat(1e5)")],
    ...['buffer', null, undefined, 'hex', 'utf16le', 'nope'].map((encoding) => [
      `encoding ${encoding}`,
      writes("'é'"),
      { encoding },
    ]),
    ['a failure with buffers', script("console.error('why'); process.exit(1)"), { encoding: 'buffer' }],
    ['output of exactly maxBuffer', writes("'12345'"), { maxBuffer: 5 }],
    ['no limit', writes("'x'.repeat(2e6)"), { maxBuffer: Number.POSITIVE_INFINITY }],
    ['an undefined limit', writes("'x'.repeat(2e6)"), { maxBuffer: undefined }],
    ...[
      ['the default maxBuffer', "'x'.repeat(2e6)", 'stdout', {}],
      ['maxBuffer on stdout', "'123456'", 'stdout', { maxBuffer: 5 }],
      ['maxBuffer on stderr', "'123456'", 'stderr', { maxBuffer: 5, killSignal: 'SIGKILL' }],
      ['maxBuffer in wide text', "'中文测试'", 'stdout', { maxBuffer: 10 }],
      ['maxBuffer in bytes', "'中文测试'", 'stdout', { maxBuffer: 10, encoding: null }],
      ['a maxBuffer of 0', "'x'", 'stdout', { maxBuffer: 0 }],
    ].map(([title, text, stream, options]) => [
      title,
      script(`process.${stream}.on('error', () => {}).write(${text}); ${idle}`),
      options,
    ]),
    ['a timeout', script(idle), { timeout: 50 }],
    ['a timeout with killSignal', script(idle), { timeout: 50, killSignal: 'SIGKILL' }],
    ['a timeout that is not reached', script(''), { timeout: 600_000 }],
    ['an aborted signal', script(idle), { signal: AbortSignal.abort('why') }],
    ['env', writes('process.env.A'), { env: { A: 'a' } }],
    [
      'options that it does not take',
      writes('process.argv0'),
      { argv0: 'x', stdio: 'ignore', detached: 1, windowsHide: 1 },
    ],
    ['inherited options', writes("'é'"), Object.create({ shell: 'no-such-shell', encoding: 'hex' })],
    ['null for options', script(''), null],
    ['a missing cwd', [], { cwd: '/no/such/folder' }],
  ])('%s', (_, args, ...options) => compare('execFile', () => [node, args, ...options]));

  test.each([[[]], [[null]], [[{}]], [[['a']]], [[undefined, undefined]]])(
    'a missing command, with %j',
    async (rest) => {
      expect((await compare('execFile', () => ['no-such-command', ...rest])).error.code).toBe('ENOENT');
    },
  );

  test('input, and an encoding that the caller sets later', async () => {
    const call = () => [node, script('process.stdin.pipe(process.stdout)'), { encoding: null }];
    const seen = await compare('execFile', call, (child) => [child.stdout.setEncoding('hex'), child.stdin.end('a')]);
    expect(seen.output).toEqual(['61', Buffer.alloc(0)]);
  });

  test('kill() and an abort while it runs', async () => {
    const running = script(`console.log('up'); ${idle}`);
    const kill = (child) => nextLine(child.stdout).then(() => child.kill());
    expect((await compare('execFile', () => [node, running], kill)).error).toMatchObject({ killed: true });
    let controller;
    const call = () => {
      controller = new AbortController();
      return [node, running, { signal: controller.signal }];
    };
    const abort = (child, own = controller) => nextLine(child.stdout).then(() => own.abort('enough'));
    expect((await compare('execFile', call, abort)).error).toMatchObject({ name: 'AbortError', cause: 'enough' });
  });

  test.each([
    [[5]],
    [['']],
    [['a', 'b']],
    [['a', [], 'b']],
    [['a', [], []]],
    [['a', [], {}, 'b']],
    [['a', {}, {}]],
    ...[{ maxBuffer: -1 }, { timeout: -1 }, { killSignal: 'NO' }, { signal: {} }, { argv0: 1 }].map((options) => [
      ['a', options],
    ]),
  ])('the arguments %j', async (call) => {
    expect((await compare('execFile', () => call)).code).toMatch(/^ERR_/);
  });
});

describe('exec()', () => {
  test.each([
    [['echo one&& echo two']],
    [['exit 3']],
    [['echo a', null]],
    [['echo a', { shell: false, encoding: 'buffer' }]],
    [['echo a', { shell: 'no-such-shell' }]],
    [['no-such-command']],
    [[5]],
    [['a\0']],
    ...(windows
      ? []
      : [
          [['echo $0', { shell: 'bash' }]],
          [['kill -USR1 $$']],
          [['seq 30000 | sort -r | tee /dev/null']],
          [['exec cat', { timeout: 100 }]],
          [['exec yes', { maxBuffer: 10 }]],
        ]),
  ])('%j', (call) => compare('exec', () => call));

  test('cwd', async () => {
    const cwd = tempDir();
    expect((await compare('exec', () => [windows ? 'cd' : 'pwd', { cwd }])).output[0].trim()).toBe(cwd);
  });

  test('with no callback, a failure to start is no uncaught error', async () => {
    const child = ours.exec('x', { shell: 'no-such-shell' });
    expect((await child.closed).exitCode).toBeLessThan(0);
  });

  test("the functions have Node's names", () => {
    expect([ours.exec, promisify(ours.execFile)].map(({ name }) => name)).toEqual(['exec', 'execFile']);
  });
});
