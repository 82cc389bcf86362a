// The same calls go through Node's synchronous functions and through ours, and all that a caller can see must be equal.
import * as theirs from 'node:child_process';
import { Scope } from 'spawn-contained';
import * as ours from 'spawn-contained/child_process';
import { describe, expect, test } from 'vitest';
import { describeError } from '../support/differential.js';
import {
  idle,
  isAlive,
  killAfterTest,
  nextLine,
  node,
  outcome,
  script,
  start,
  startsHelper,
  tempDir,
  thrownBy,
  windows,
} from '../support/index.js';

/** Newer Nodes leave the output of a command that never started undefined, where Node 20 has null. */
function describeResult({ pid, error, output, stdout, stderr, ...rest }) {
  return {
    ...rest,
    hasPid: pid > 0,
    error: error && describeError(error),
    outputs: [output, stdout, stderr].map((one) => one ?? null),
  };
}

function see(call) {
  try {
    const result = call();
    return result && 'status' in Object(result) ? describeResult(result) : result;
  } catch (error) {
    return 'status' in error ? { ...describeResult(error), message: error.message } : describeError(error);
  }
}

function compare(name, ...call) {
  const [expected, actual] = [theirs, ours].map((module) => see(() => module[name](...call)));
  expect(actual).toEqual(expected);
  return expected;
}

const writes = (text, stream = 'stdout') => script(`process.${stream}.write(${text})`);
const echoes = script('process.stdin.pipe(process.stdout)');

describe.for(['spawnSync', 'execFileSync'])('%s()', (name) => {
  test.each([
    ['both outputs', script("console.log('é'); console.error('err')"), { stdio: 'pipe' }],
    ['a failure', script("console.log('out'); console.error('why'); process.exit(3)"), { stdio: 'pipe' }],
    ...[125, 127].map((code) => [
      `the exit code ${code}, which is also the wrapper's`,
      script(`process.exit(${code})`),
    ]),
    ['odd arguments', [...writes('JSON.stringify(process.argv)'), '', 'a b', '"', 1, '--']],
    ...['buffer', 'utf8', 'hex'].map((encoding) => [`encoding ${encoding}`, writes("'é'"), { encoding }]),
    ['input', echoes, { input: 'é'.repeat(1e5), encoding: 'utf8' }],
    ['input in an encoding', echoes, { input: '6869', encoding: 'hex' }],
    [
      'input that is worked on after its end',
      script("process.stdin.on('data', () => setTimeout(console.log, 300, 'done'))"),
      { input: 'a', stdinGraceMs: 0 },
    ],
    ['output of exactly maxBuffer', writes("'12345'"), { maxBuffer: 5 }],
    ['one byte more', script(`process.stdout.write('123456'); ${idle}`), { maxBuffer: 5 }],
    ['no limit', writes("'x'.repeat(2e6)"), { maxBuffer: Number.POSITIVE_INFINITY, encoding: 'latin1' }],
    ['a timeout', script(idle), { timeout: 200 }],
    ...['SIGKILL', 'SIGINT'].map((killSignal) => [
      `a timeout with ${killSignal}`,
      script(idle),
      { timeout: 200, killSignal },
    ]),
    ['env and argv0', writes('process.env.A + process.argv0'), { env: { A: 'a' }, argv0: 'other' }],
    ['a further pipe', script("fs.writeSync(3, 'three')"), { stdio: ['ignore', 'ignore', 'pipe', 'pipe'] }],
    ['stdio that is ignored', writes("'a'"), { stdio: 'ignore' }],
    ['a missing cwd', [], { cwd: '/no/such/folder' }],
    ...(windows ? [] : [['a signal', script(`process.kill(process.pid, 'SIGUSR2'); ${idle}`)]]),
  ])('%s', (_, args, ...options) => compare(name, node, args, ...options));

  test('a missing command', () => {
    expect(compare(name, 'no-such-command', ['a']).error.code).toBe('ENOENT');
  });

  test.skipIf(windows)('a file that may not be run', () => {
    expect(compare(name, tempDir()).error.code).toBe('EACCES');
  });

  test.each([
    [[5]],
    [['']],
    [['a', 'b']],
    [['a', [], 'b']],
    [['a', { timeout: -1 }]],
    [['a', { maxBuffer: -1 }]],
    [['a', { input: 5 }]],
    [['a', { stdio: ['ipc'] }]],
  ])('the arguments %j', (call) => expect(compare(name, ...call).code).toMatch(/^ERR_/));
});

test.each([
  [['echo one&& echo two']],
  [['exit 3']],
  [['echo a', { shell: 'no-such-shell' }]],
  [['no-such-command', { stdio: 'pipe' }]],
  [[5]],
])('execSync(%j)', (call) => compare('execSync', ...call));

test("pid is the root's, which gets no descriptor of ours", () => {
  const { pid, stdout } = ours.spawnSync(node, writes('String(process.pid)'));
  expect(Number(stdout)).toBe(pid);
  if (!windows) compare('spawnSync', 'sh', ['-c', '{ echo >&3; } 2>/dev/null; echo $?']);
});

test("without stdio, the command's stderr is passed on", async () => {
  const code = `require('spawn-contained/child_process').execFileSync(process.execPath, ${JSON.stringify(writes("'why'", 'stderr'))})`;
  expect((await outcome(start(node, script(code)))).stderr).toBe('why');
});

test("ChildProcess is Node's, and a child is one", () => {
  expect([ours.ChildProcess, ours.exec('exit') instanceof ours.ChildProcess]).toEqual([theirs.ChildProcess, true]);
});

describe('what a synchronous command leaves', () => {
  const leavesHelper = script(`${startsHelper()} helper.on('disconnect', () => process.exit());`);

  // The harness's own stdin is a pipe, which must not make its parent pass for the harness.
  test("lives until its harness is killed, where Node's leaks", async () => {
    const crash = async (module) => {
      const code = `require('${module}').execFileSync(process.execPath, ${JSON.stringify(leavesHelper)}, { stdio: 'inherit' });
        console.error('returned'); ${idle}`;
      const harness = start(node, script(code));
      const [line] = await Promise.all([nextLine(harness.stdout), nextLine(harness.stderr)]);
      const helper = killAfterTest(Number(line));
      expect(isAlive(helper)).toBe(true);
      harness.kill('SIGKILL');
      return helper;
    };
    const [leaked, helper] = [await crash('child_process'), await crash('spawn-contained/child_process')];
    await expect.poll(() => isAlive(helper)).toBe(false);
    expect(isAlive(leaked)).toBe(true);
  });

  test('ends with its scope, or under its key, and not with another', async () => {
    const scope = new Scope();
    const leave = (options) => killAfterTest(Number(ours.execFileSync(node, leavesHelper, options)));
    const helpers = [leave({ scope, key: 'a' }), leave({ scope }), leave({ scope: new Scope() })];
    helpers.push(leave({ scope, key: 'a' }));
    await expect.poll(() => helpers.map(isAlive)).toEqual([false, true, true, true]);
    await scope.close();
    expect(helpers.map(isAlive)).toEqual([false, false, true, false]);
    expect(thrownBy(() => leave({ scope })).code).toBe('ERR_CONTAINED_SCOPE_CLOSED');
  });

  test.for(['SIGTERM', 'SIGKILL'])("is ended by a timeout with %s, and outlives Node's", async (killSignal) => {
    const options = { timeout: windows ? 8000 : 1500, killSignal };
    const run = (module) =>
      killAfterTest(Number(module.spawnSync(node, script(`${startsHelper()} ${idle}`), options).stdout));
    const [leaked, helper] = [run(theirs), run(ours)];
    await expect.poll(() => isAlive(helper)).toBe(false);
    expect(isAlive(leaked)).toBe(true);
  });
});
