// The native wrapper, reached through containCommand() and through `spawn-contained run`.
import { once } from 'node:events';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { containCommand, Scope } from 'spawn-contained';
import { describe, expect, test } from 'vitest';
import {
  childrenOf,
  cli,
  endless,
  idle,
  isAlive,
  killAfterTest,
  linux,
  nextLine,
  node,
  outcome,
  outlast,
  quick,
  record,
  run,
  script,
  start,
  startsHelper,
  tempDir,
  thrownBy,
  windows,
} from '../support/index.js';

describe('containCommand()', () => {
  test('keeps the other fields, changes nothing in place, and needs no PATH', async () => {
    const given = Object.freeze({ command: node, args: script('console.log(process.env.A)'), env: { A: 'a' }, x: 1 });
    const wrapped = containCommand(given);
    expect(wrapped).toMatchObject({ env: { A: 'a' }, x: 1 });
    expect(isAbsolute(wrapped.command)).toBe(true);
    expect((await run(wrapped.command, wrapped.args, { env: wrapped.env })).stdout).toBe('a\n');
  });

  test.each([
    [[null], 'ERR_INVALID_ARG_TYPE'],
    [[{}], 'ERR_INVALID_ARG_TYPE'],
    [[{ command: '' }], 'ERR_INVALID_ARG_VALUE'],
    [[{ command: 'a', args: 'b' }], 'ERR_INVALID_ARG_TYPE'],
    [[{ command: 'a' }, { daemons: 'no' }], 'ERR_CONTAINED_INVALID_OPTION'],
    [[{ command: 'a', shell: 1 }], 'ERR_INVALID_ARG_TYPE'],
    [[{ command: 'a' }, { onStdinEnd: 'wait' }], 'ERR_CONTAINED_INVALID_OPTION'],
    [[{ command: 'a' }, { onStdinEnd: 'ignore', idleTimeoutMs: 1 }], 'ERR_CONTAINED_INVALID_OPTION'],
    [[{ command: 'a' }, { scope: new Scope() }], 'ERR_CONTAINED_UNSUPPORTED_OPTION'],
  ])('refuses %o', (call, code) => {
    expect(thrownBy(() => containCommand(...call)).code).toBe(code);
  });
});

const ways = {
  'containCommand()': (command, args, graces = quick) => {
    const wrapped = containCommand({ command, args }, graces);
    return [wrapped.command, wrapped.args];
  },
  'spawn-contained run': (command, args, { stdinGraceMs, termGraceMs } = quick) => [
    node,
    [cli, 'run', '--stdin-grace-ms', String(stdinGraceMs), `--term-grace-ms=${termGraceMs}`, '--', command, ...args],
  ],
};

const server = script(`${startsHelper()} ${idle}`);

/** A harness whose own stdin the server does not share. The test keeps the server's stdin open past its death. */
function harnessOf(command, args) {
  const launcher = script(`child_process.spawn(process.argv[1], process.argv.slice(2), { stdio: 'inherit' })`);
  const code = `child_process.spawn(process.execPath, ${JSON.stringify([...launcher, '--', command, ...args])},
    { stdio: ['pipe', 'inherit', 'inherit'], detached: true })`;
  return start(node, script(code));
}

async function throughLauncher(command, args) {
  const harness = harnessOf(command, args);
  const helper = killAfterTest(Number(await nextLine(harness.stdout)));
  killAfterTest(record(helper).ppid);
  return [harness, helper];
}

test('control: unwrapped, a helper outlives the harness', async () => {
  const [harness, helper] = await throughLauncher(node, server);
  harness.kill('SIGKILL');
  await outlast(harnessOf(...ways['containCommand()'](node, server)), (twin) => twin.kill('SIGKILL'));
  expect(isAlive(helper)).toBe(true);
});

describe.each(Object.entries(ways))('%s', (_, wrap) => {
  test('passes stdio and arguments through, adds nothing, and mirrors the exit code', async () => {
    const code = `process.stdin.once('data', (data) => {
      console.log(data + JSON.stringify(process.argv.slice(1))); console.error('err'); process.exit(42) })`;
    const words = ['--help', '', 'a b', '"$x"', '--'];
    const child = start(...wrap(node, [...script(code), '--', ...words]));
    child.stdin.write('in');
    const stdout = `in${JSON.stringify(words)}\n`;
    expect(await outcome(child)).toEqual({ code: 42, signal: null, stdout, stderr: 'err\n' });
  });

  test('says that a command is missing, as text, and exits 127', async () => {
    const { code, stdout, stderr } = await run(...wrap('no-such\x1b[2Jcommand', []));
    expect([code, stdout]).toEqual([127, '']);
    expect(stderr).toMatch(/no-such.\[2Jcommand/);
    expect(stderr).not.toContain('\x1b');
  });

  test.each([
    // On Windows, end() waits until the data has been read.
    ['stdin hangs up with data unread', (child) => child.stdin.write('unread', () => child.stdin.destroy())],
    ['the wrapper is killed', (child) => child.kill('SIGKILL')],
    ['the wrapper gets SIGTERM', (child) => child.kill()],
    ...(windows ? [] : [["the wrapper's group is killed", (child) => process.kill(-child.pid, 'SIGKILL')]]),
  ])('ends the tree when %s', async (_, end) => {
    const child = start(...wrap(node, server), { detached: !windows });
    const helper = killAfterTest(Number(await nextLine(child.stdout)));
    const root = killAfterTest(record(helper).ppid);
    end(child);
    await expect.poll(() => [child.pid, root, helper].filter(isAlive)).toEqual([]);
  });

  test('ends the tree when the harness behind a launcher is killed', async () => {
    const [harness, helper] = await throughLauncher(...wrap(node, server));
    harness.kill('SIGKILL');
    await expect.poll(() => isAlive(helper)).toBe(false);
  });

  test.each(['/dev/null', 'a file'])('does not stop because stdin is %s', async (kind) => {
    const file = join(tempDir(), 'input');
    writeFileSync(file, 'x');
    const fd = openSync(file, 'r');
    const code = "process.stdin.resume().on('end', () => setTimeout(console.log, 1000, 'still here'))";
    const result = await run(...wrap(node, script(code)), { stdio: [kind === 'a file' ? fd : 'ignore'] });
    closeSync(fd);
    expect(result).toMatchObject({ code: 0, stdout: 'still here\n' });
  });

  describe.skipIf(windows)('on POSIX', () => {
    test('dies of the signal that the root died of', async () => {
      expect(await run(...wrap('sh', ['-c', 'kill -USR2 $$']))).toMatchObject({ code: null, signal: 'SIGUSR2' });
    });

    test('exits 126 for a file that may not run', async () => {
      const file = join(tempDir(), 'data');
      writeFileSync(file, '');
      expect((await run(...wrap(file, []))).code).toBe(126);
    });

    test.each(['SIGINT', 'SIGHUP', 'SIGUSR1', 'SIGTERM'])('forwards %s', async (signal) => {
      // A child forked after the trap has it for a moment, and could swallow the SIGTERM that is to end it.
      const trap = `sleep 60 & trap 'echo got; exit 5' ${signal.slice(3)}; echo up; wait`;
      // With a short grace, the shutdown's own SIGTERM would pass for the forwarded one.
      const child = start(...wrap('sh', ['-c', trap], endless));
      await nextLine(child.stdout);
      child.kill(signal);
      expect(await outcome(child)).toMatchObject({ code: 5, stdout: 'got\n' });
    });

    test('carries IPC, even a message sent before the start', async () => {
      const echo = script("process.once('message', (message) => process.send(message, () => process.exit()))");
      const child = start(...wrap(node, echo), { stdio: ['pipe', 'pipe', 'pipe', 'ipc'], serialization: 'advanced' });
      child.send(new Map([[1, 2n]]));
      expect((await once(child, 'message'))[0]).toEqual(new Map([[1, 2n]]));
    });

    test.runIf(linux)('passes on exactly the descriptors that it inherited', async () => {
      const list = ['sh', ['-c', 'ls /proc/$$/fd']];
      const inShell = (command, args) => run('bash', ['-c', '"$@" 5< <(echo) 9<package.json', '-', command, ...args]);
      const direct = await inShell(...list);
      expect(direct.stdout).toMatch(/^5$.*^9$/ms);
      expect(await inShell(...wrap(...list))).toEqual(direct);
    });

    test('leaves no Node process of ours running', async () => {
      const child = start(...wrap('sh', ['-c', 'echo up; exec sleep 60']));
      await nextLine(child.stdout);
      const [keeper] = childrenOf(child.pid);
      expect([record(child.pid).name, keeper.name]).toEqual(Array(2).fill(expect.stringMatching(/^spawn-contained/)));
    });

    test('notices the death of a harness whose pipe lives on', async () => {
      const [command, args] = wrap(node, server);
      // The pipe's writer is a process of its own, so stdin never hangs up.
      const harness = start('sh', ['-c', 'sh -c \'echo $$ >&2; exec sleep 60\' | "$@"', '-', command, ...args]);
      killAfterTest(Number(await nextLine(harness.stderr)));
      const helper = killAfterTest(Number(await nextLine(harness.stdout)));
      harness.kill('SIGKILL');
      await expect.poll(() => isAlive(helper)).toBe(false);
    });

    test('sweeps the tree and says so when its keeper is killed', async () => {
      const child = start(...wrap(node, server));
      const helper = killAfterTest(Number(await nextLine(child.stdout)));
      process.kill(childrenOf(child.pid)[0].pid, 'SIGKILL');
      expect(await outcome(child)).toMatchObject({ signal: 'SIGKILL', stderr: expect.stringContaining('keeper was') });
      expect(isAlive(helper)).toBe(false);
    });
  });
});
