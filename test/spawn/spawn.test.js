// The same calls go through child_process.spawn and spawnContained(), and all that a caller can see must be equal.
import { spawn } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { getEventListeners, once } from 'node:events';
import { closeSync, createWriteStream, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { spawnContained } from 'spawn-contained';
import { describe, expect, test } from 'vitest';
import { attempt, observe } from '../support/differential.js';
import { idle, linux, nextLine, node, outcome, script, tempDir, windows } from '../support/index.js';

async function compare(call, act) {
  const expected = await observe(spawn, call, act);
  expect(await observe(spawnContained, call, act)).toEqual(expected);
  return expected;
}

const running = script(`console.log('up'); ${idle}`);
const printing = (expression) => script(`console.log(JSON.stringify(${expression}))`);
const environment = printing("Object.entries(process.env).filter(([name]) => name !== 'SPAWN_CONTAINED').sort()");
const whenUp = (act) => async (child) => {
  await nextLine(child.stdout);
  return act(child);
};

describe('running', () => {
  test.each([
    ['exit 0', [node, script('')]],
    ['exit 255', [node, script('process.exit(255)')]],
    ['both outputs', [node, script("console.log('out'); console.error('err')")]],
    ['4 MB of output', [node, script("process.stdout.write('é'.repeat(2e6))")]],
    ['odd arguments', [node, [...printing('process.argv'), '', ' ', 'a b', '"', "'", '\\', 'a\\"', '$x', '😀', '\n']]],
    ['arguments that are not strings', [node, [...printing('process.argv'), 1, null, undefined, true, {}]]],
    ['argv0', [node, printing('process.argv0'), { argv0: 'other' }]],
    ['the inherited environment', [node, environment]],
    ['env', [node, environment, { env: { A: 'é=1', B: '', C: undefined, D: 5, E: null } }]],
    ["env's prototype", [node, environment, { env: Object.create({ INHERITED: 'yes' }) }]],
    ['an empty cwd', [node, printing('process.cwd()'), { cwd: '' }]],
    ['null options', [node, script(''), { cwd: null, uid: null, shell: null, timeout: null, stdio: null }]],
    ['detached: false', [node, script(''), { detached: false }]],
    ['detached: true', [node, script(''), { detached: true }]],
    [
      'inherited options',
      [node, printing('process.cwd()'), Object.create({ shell: 'no-such-shell', cwd: '/no/such' })],
    ],
    ['a shell', ['echo one&& echo two', { shell: true }]],
    ['a shell with arguments', ['exit', ['3'], { shell: true }]],
    ['null for args', ['exit 4', null, { shell: true }]],
    ['ignored stdio', [node, script("console.log('lost')"), { stdio: 'ignore' }]],
    ['inherited stdio', [node, script(''), { stdio: 'inherit' }]],
    ['overlapped stdio', [node, script("console.log('out')"), { stdio: 'overlapped' }]],
    ['a short stdio array', [node, script("console.log('out')"), { stdio: ['ignore'] }]],
    ['a fifth descriptor', [node, script("fs.writeSync(4, 'extra')"), { stdio: [null, null, null, null, 'pipe'] }]],
    ['a timeout', [node, script(idle), { timeout: 50 }]],
    ['a timeout with killSignal', [node, script(idle), { timeout: 50, killSignal: 'SIGKILL' }]],
    ['a timeout that is not reached', [node, script(''), { timeout: 600_000 }]],
    ['an aborted signal', [node, script(idle), { signal: AbortSignal.abort('why') }]],
  ])('%s', (_, call) => compare(() => structuredCall(call)));

  /** Node pads the stdio array that it is given. */
  function structuredCall(call) {
    return call.map((part) => (Array.isArray(part?.stdio) ? { ...part, stdio: [...part.stdio] } : part));
  }

  test('stdin reaches the root, and so does its end', async () => {
    const call = () => [node, script('process.stdin.pipe(process.stdout)')];
    const seen = await compare(call, (child) => void child.stdin.end('x'.repeat(1e6)));
    expect(seen.output[1]).toHaveLength(1e6);
  });

  test('cwd as a string and as a URL', async () => {
    const cwd = tempDir();
    await compare(() => [node, printing('process.cwd()'), { cwd }]);
    await compare(() => [node, printing('process.cwd()'), { cwd: pathToFileURL(cwd) }]);
  });

  test('an abort while running', async () => {
    let controller;
    const call = () => {
      controller = new AbortController();
      return [node, running, { signal: controller.signal }];
    };
    const seen = await compare(
      call,
      whenUp(() => controller.abort('enough')),
    );
    expect(seen.events[1]).toMatchObject(['error', { name: 'AbortError', cause: 'enough' }, { killed: true }]);
  });

  test('the abort listener goes with the root', async () => {
    let signal;
    const call = () => {
      ({ signal } = new AbortController());
      return [node, script(''), { signal }];
    };
    const count = () => getEventListeners(signal, 'abort').length;
    const countAt = (child, name) => new Promise((resolve) => child.on(name, () => resolve(count())));
    const seen = await compare(call, (child) =>
      Promise.all([count(), countAt(child, 'exit'), countAt(child, 'close')]),
    );
    expect(seen.result).toEqual([1, 0, 0]);
  });

  test.each([spawn, spawnContained])('%o tells the diagnostics channel', async (spawner) => {
    const told = [];
    const listener = (message) => told.push(message.process);
    subscribe('child_process', listener);
    const child = spawner(node, script(''));
    unsubscribe('child_process', listener);
    expect(told.map((one) => one === child)).toEqual([true]);
    await outcome(child);
  });

  test('the pid is the root’s own', async () => {
    const child = spawnContained(node, printing('process.pid'));
    expect(Number((await outcome(child)).stdout)).toBe(child.pid);
  });

  test.each([spawn, spawnContained])('%o writes to a descriptor and to a file stream', async (spawner) => {
    const [first, second] = [join(tempDir(), 'out'), join(tempDir(), 'err')];
    const fd = openSync(first, 'w');
    const stream = createWriteStream(second);
    await once(stream, 'open');
    await outcome(spawner(node, script("console.log('a'); console.error('b')"), { stdio: ['ignore', fd, stream] }));
    closeSync(fd);
    await once(stream.end(), 'close');
    expect([readFileSync(first, 'utf8'), readFileSync(second, 'utf8')]).toEqual(['a\n', 'b\n']);
  });

  test.each([spawn, spawnContained])('%o closes although nobody reads its output', async (spawner) => {
    expect(await once(spawner(node, script("console.log('unread')")), 'close')).toEqual([0, null]);
  });
});

describe('kill()', () => {
  test.each([undefined, 'SIGKILL', 'sigint', 9])('with %s', (signal) =>
    compare(
      () => [node, running],
      whenUp((child) => [child.kill(signal), child.killed]),
    ),
  );

  test.each([0, 'SIGNOPE', 999, null, {}])('with %s, which ends nothing', (signal) =>
    compare(
      () => [node, running],
      whenUp((child) => [attempt(() => child.kill(signal)), child.killed, child.kill('SIGKILL')]),
    ),
  );

  test('straight after the call', () =>
    compare(
      () => [node, script(idle)],
      (child) => child.kill(),
    ));
});

describe('failing to start', () => {
  test.each([
    ['a missing command', ['no-such-command-anywhere', ['a']]],
    ['a missing path', ['./no/such/file']],
    ['a missing cwd', [node, [], { cwd: '/no/such/folder' }]],
    ['a missing command with ignored stdio', ['no-such-command-anywhere', { stdio: 'ignore' }]],
    ['a missing shell', ['x', { shell: 'no-such-shell' }]],
  ])('%s', async (_, call) => {
    expect((await compare(() => call)).events[0]).toMatchObject(['error', { code: 'ENOENT' }, {}]);
  });

  test('`closed` still resolves, and the tree is empty', async () => {
    const child = spawnContained('no-such-command-anywhere').on('error', () => {});
    child.stdin.write('to nobody');
    expect(child.kill()).toBe(false);
    expect(await child.processes()).toEqual([]);
    expect(await child.close()).toMatchObject({ endedBy: 'itself', terminated: 0, survivors: [] });
    await setImmediate();
  });

  test.each([
    [[]],
    [[5]],
    [['']],
    [['a\0']],
    [['a', 'b']],
    [['a', ['\0']]],
    [['a', [], null]],
    [['a', [], 'x']],
    [['a', [], []]],
    ...[
      { cwd: 1 },
      { cwd: 'a\0' },
      { cwd: new URL('https://example.com') },
      { argv0: 1 },
      { argv0: '\0' },
      { env: { A: '\0' } },
      { env: { '\0': 'a' } },
      { uid: 'root' },
      { gid: '1' },
      { shell: 1 },
      { shell: '\0' },
      { detached: 'yes' },
      { windowsHide: 1 },
      { windowsVerbatimArguments: 1 },
      { timeout: -1 },
      { timeout: 1.5 },
      { signal: {} },
      { signal: null },
      { killSignal: 'SIGNOPE' },
      { killSignal: 0 },
      { killSignal: {} },
      { stdio: 'nope' },
      { stdio: 5 },
      { stdio: 'ipc' },
      { stdio: ['pipe', 'ipc', 'ipc'] },
      { serialization: 'xml' },
      { stdio: ['nope'] },
      { stdio: [{}] },
      { stdio: [Buffer.from('x')] },
    ].map((options) => [['a', [], options]]),
  ])('the arguments %o', async (call) => {
    expect((await compare(() => call)).thrown.code).toMatch(/^ERR_/);
  });
});

describe.skipIf(windows)('on POSIX', () => {
  function folderWith(files) {
    const folder = tempDir();
    for (const [path, [content, mode]] of Object.entries(files)) {
      mkdirSync(join(folder, path, '..'), { recursive: true });
      writeFileSync(join(folder, path), content, { mode });
    }
    return folder;
  }
  const says = (word, mode = 0o755) => [`#!/bin/sh\necho ${word}`, mode];

  test.each([
    ['the first match', 'a:b', 'both'],
    ['past a file that may not run', 'a:b', 'shadowed'],
    ['only a file that may not run', 'a:b', 'locked'],
    ['past a folder of that name', 'a:b', 'folder'],
    ['past an entry that is a file', 'here:b', 'both'],
    ['an empty entry', 'a::b', 'here'],
    ['an empty PATH', '', 'here'],
    ['no PATH', undefined, 'true'],
    ['not the working directory', 'a', 'here'],
    ['a relative path', 'a', './here'],
    ['a missing interpreter', 'a', 'orphan'],
    ['a folder as the command', 'a', './a'],
    ['a path through a file', 'a', './here/x'],
    ['a name that is too long', 'a', `./${'x'.repeat(300)}`],
    ...(linux ? [['a script with no #! line', 'a', 'bare']] : []),
  ])('PATH lookup: %s', async (_, PATH, command) => {
    const cwd = folderWith({
      'a/both': says('a'),
      'b/both': says('b'),
      'a/shadowed': says('a', 0o644),
      'b/shadowed': says('b'),
      'a/locked': says('a', 0o644),
      'a/folder/x': says('a'),
      'b/folder': says('b'),
      'a/orphan': ['#!/no/such/interpreter', 0o755],
      'a/bare': ['echo "$0" "$1"', 0o755],
      here: says('here'),
    });
    await compare(() => [command, ['arg'], { cwd, env: { PATH } }]);
  });

  test.each([
    ['death by a signal', ['sh', ['-c', 'kill -SEGV $$']]],
    ['a named shell', ['echo $0', { shell: 'sh' }]],
    ['a cwd that is a file', ['true', { cwd: node }]],
    ['an argument past the limit', ['true', ['x'.repeat(3e6)]]],
    ['many arguments', ['sh', ['-c', 'echo $#', ...Array(50_000).fill('x')]]],
    ['another user', ['id', { uid: 65534, gid: 65534, cwd: '/' }]],
    ['another group', ['id', { gid: 65534, cwd: '/' }]],
  ])('%s', (_, call) => compare(() => call));

  test('a descriptor that is not open', () => compare(() => ['true', { stdio: ['ignore', 'ignore', 'ignore', 900] }]));

  test('the group of a detached root can be signalled', () =>
    compare(
      () => ['sh', ['-c', 'sleep 60 & echo up; wait'], { detached: true, shareTerminal: true }],
      whenUp((child) => process.kill(-child.pid, 'SIGKILL')),
    ));

  test('kill() has arrived before stdin ends', () =>
    compare(
      () => ['cat'],
      (child) => void [child.kill(), child.stdin.end()],
    ));

  test.each([spawn, spawnContained])('one child’s stdout as the stdin of %o', async (spawner) => {
    const producer = spawner('sh', ['-c', 'head -c 100000 /dev/zero']);
    const consumer = spawner('sh', ['-c', 'sleep 0.2; wc -c'], { stdio: [producer.stdout, 'pipe', 'pipe'] });
    expect(Number((await outcome(consumer)).stdout)).toBe(100_000);
    producer.stdout.destroy();
  });

  test('a write to a root that has closed stdin fails', () =>
    compare(
      () => ['sh', ['-c', 'exec 0<&-; echo closed; exec sleep 60']],
      whenUp(async (child) => {
        const [error] = await once(child.stdin.end('x'), 'error');
        return [error.code, child.kill()];
      }),
    ));

  test('stdout ends when the root closes it', () =>
    compare(
      () => ['sh', ['-c', 'exec 1>&-; exec sleep 60']],
      async (child) => [await once(child.stdout, 'end'), child.kill()],
    ));
});

describe.skipIf(!linux)('the root’s state on Linux', () => {
  // Only descriptors below 10 are compared. Node also passes on any that it inherited with a high number, and we do not.
  test.each([
    ['signals', ['grep', ['-E', '^(SigBlk|SigIgn|SigPnd|Umask|NoNewPrivs|Cap)', '/proc/self/status']]],
    ['limits', ['cat', ['/proc/self/limits']]],
    [
      'descriptors',
      ['sh', ['-c', 'cd /proc/$$/fd; echo ?'], { stdio: ['ignore', 'pipe', 'pipe', 'ignore', 'pipe', 2] }],
    ],
    ['their modes', ['sh', ['-c', 'cd /proc/$$/fdinfo; grep flags 0 1 2 3'], { stdio: ['ignore', -1, 'ignore', -1] }]],
  ])('%s', async (_, call) => {
    expect((await compare(() => call)).output[1]).not.toBe('');
  });

  test('the keeper is not affected by LD_PRELOAD, and does not show the command', async () => {
    const child = spawnContained('sleep', ['60'], { env: { LD_PRELOAD: '/no/such.so' }, stdinGraceMs: 0 });
    const [{ ppid }] = await child.processes();
    expect(readFileSync(`/proc/${ppid}/environ`, 'utf8')).toBe('');
    expect(readFileSync(`/proc/${ppid}/cmdline`, 'utf8')).not.toMatch(/sleep|node/);
    await child.close();
  });
});
