import { containCommand, spawnContained } from 'spawn-contained';
import { describe, expect, test } from 'vitest';
import {
  cli,
  idle,
  isAlive,
  killAfterTest,
  linux,
  nextLine,
  node,
  outcome,
  quick,
  script,
  start,
  startsHelper,
  trackerOnly,
  windows,
} from '../support/index.js';

// Windows has its own rules for leaving a job: see test/windows.
describe.skipIf(windows)("daemons: 'spare'", () => {
  // Prints the pids of a daemon and of an ordinary job that ignores SIGTERM.
  const tree = script(`const job = child_process.spawn('sh', ['-c', 'trap "" TERM; echo $$ >&2; exec sleep 60'],
      { stdio: ['ignore', 'ignore', 2] });
    ${startsHelper()} ${idle}`);

  async function pidsOf(child) {
    const lines = await Promise.all([nextLine(child.stdout), nextLine(child.stderr)]);
    return lines.map((line) => killAfterTest(Number(line)));
  }

  test.each([
    ['by default', {}],
    ['with shareTerminal', { shareTerminal: true }],
    ['with the tracker alone', trackerOnly],
  ])('a daemon outlives the close and the rest does not, %s', async (_, options) => {
    const child = spawnContained(node, tree, { ...quick, daemons: 'spare', ...options });
    const [daemon, job] = await pidsOf(child);
    expect((await child.processes()).map(({ pid }) => pid).sort()).toEqual([child.pid, job].sort());
    expect(await child.close()).toMatchObject({ endedBy: 'kill', terminated: 2, survivors: [] });
    expect([daemon, job, child.pid].map(isAlive)).toEqual([true, false, false]);
  });

  test('control: without it the daemon is ended', async () => {
    const child = spawnContained(node, tree, quick);
    const pids = await pidsOf(child);
    await child.close();
    expect(pids.map(isAlive)).toEqual([false, false]);
  });

  test('the wrapper spares a daemon when it is killed', async () => {
    const child = start(node, [cli, 'run', '--daemons', 'spare', '--stdin-grace-ms', '0', '--', node, ...tree]);
    const [daemon, job] = await pidsOf(child);
    child.kill('SIGKILL');
    await expect.poll(() => isAlive(job)).toBe(false);
    expect(isAlive(daemon)).toBe(true);
  });

  test.runIf(linux)('a daemon that is still on its way out when the root exits is spared', async () => {
    const child = spawnContained('sh', ['-c', 'setsid sleep 60 >&- 2>&- & echo $!'], { daemons: 'spare' });
    const daemon = killAfterTest(Number((await outcome(child)).stdout));
    expect([(await child.closed).terminated, isAlive(daemon)]).toEqual([0, true]);
  });
});

describe.runIf(linux)('under a pseudo-terminal', () => {
  const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

  /** Runs a command on a terminal of its own, and types `keys` once it has prompted. */
  async function onTerminal(words, keys) {
    const line = `exec ${words.map(quote).join(' ')}`;
    const terminal = start('script', ['-qec', line, '/dev/null'], { env: { ...process.env, SHELL: '/bin/sh' } });
    let screen = '';
    terminal.stdout.on('data', (chunk) => {
      screen += chunk;
    });
    await expect.poll(() => screen).toMatch(/prompt|no terminal/);
    if (screen.includes('prompt')) terminal.stdin.write(keys);
    await new Promise((resolve) => terminal.on('close', resolve).exitCode === null || resolve());
    return screen;
  }

  const asks = '(echo prompt >/dev/tty) 2>&- || { echo no terminal; exit; }; read word </dev/tty; echo "read $word"';
  const ways = {
    'spawnContained()': (code, shareTerminal) => [
      node,
      ...script(`process.on('SIGINT', () => {});
        require('spawn-contained').spawnContained('sh', ['-c', ${JSON.stringify(code)}], { shareTerminal: ${shareTerminal} })
          .stdout.pipe(process.stdout)`),
    ],
    'the wrapper': (code, shareTerminal) => {
      const { command, args } = containCommand({ command: 'sh', args: ['-c', code] }, { shareTerminal });
      // With the terminal as its stdin, the wrapper shares it anyway.
      return ['sh', '-c', 'exec "$@" </dev/null', 'sh', command, ...args];
    },
  };

  test("a wrapped server outlives a Ctrl+C that its harness survives, and still gets the harness's own SIGINT", async () => {
    const server = `trap 'echo interrupted; exit' INT; echo prompt; read word; echo "read $word"; sleep 60 & wait`;
    const { command, args } = containCommand({ command: 'sh', args: ['-c', server] });
    const harness = `const server = child_process.spawn(...${JSON.stringify([command, args])});
      process.on('SIGINT', () => setTimeout(() => server.stdin.write('on\\n'), 300));
      server.stdout.on('data', (data) => String(data).includes('read') && server.kill('SIGINT')).pipe(process.stdout)`;
    expect(await onTerminal([node, ...script(harness)], '\x03')).toMatch(/read on\s+interrupted/);
  });

  describe.each(Object.entries(ways))('%s', (_, way) => {
    test('with shareTerminal, a child reads a prompt from /dev/tty', async () => {
      expect(await onTerminal(way(asks, true), 'secret\n')).toContain('read secret');
    });

    test('control: without it the child has no terminal', async () => {
      expect(await onTerminal(way(asks, false), 'secret\n')).toContain('no terminal');
    });

    test('with shareTerminal, Ctrl+C arrives once, and the tree is still ended', async () => {
      // Not `wait`: a signal that comes just before it would not end it.
      const code = `trap 'echo interrupted; seen=1' INT; setsid sleep 60 & echo "prompt $! "
        until [ "$seen" ] || [ $((turns += 1)) = 600 ]; do sleep 0.1; done; sleep 0.3`;
      const screen = await onTerminal(way(code, true), '\x03');
      expect(screen.match(/interrupted/g)).toHaveLength(1);
      expect(isAlive(Number(/prompt (\d+)/.exec(screen)[1]))).toBe(false);
    });
  });
});
