// containCommand() for commands that are no servers, and for code that does its own spawning.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { containCommand } from 'spawn-contained';
import { describe, expect, test } from 'vitest';
import {
  cli,
  idle,
  isAlive,
  killAfterTest,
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
  windows,
} from '../support/index.js';

const withOwnFields = ({ command, args, ...options }) => start(command, args ?? [], options);
const tool = { ...quick, onStdinEnd: 'ignore' };

describe('fields that child_process would apply to the wrapper', () => {
  test('with shell, the whole script is contained', async () => {
    const file = join(tempDir(), 'starts helper.cjs');
    writeFileSync(file, script(`${startsHelper()} helper.on('disconnect', () => process.exit());`)[1]);
    const given = { command: `echo first 1>&2&& "${node}" "${file}"`, shell: true };
    const leaked = killAfterTest(Number((await outcome(withOwnFields(given))).stdout));
    const { stdout, stderr } = await outcome(withOwnFields(containCommand(given, quick)));
    expect([stderr.trim(), isAlive(killAfterTest(Number(stdout))), isAlive(leaked)]).toEqual(['first', false, true]);
  });

  const printsName = { command: node, args: script('console.log(process.argv0)'), argv0: 'other' };
  test.each([
    [{ command: 'echo', args: ['"a  b"&&', 'exit 3'], shell: true }],
    [printsName],
    [{ command: node, args: ['-p', windows ? '"1 + 1"' : '1 + 1'], windowsVerbatimArguments: true }],
    ...(windows ? [] : [[{ command: 'echo $0', shell: 'bash', argv0: 'other' }]]),
  ])('%j does what it does unwrapped, also behind the relay', async (given) => {
    const direct = await outcome(withOwnFields(given));
    expect(direct.stdout).not.toBe('');
    for (const options of [{}, { idleTimeoutMs: 60_000 }]) {
      expect(await outcome(withOwnFields(containCommand(given, options)))).toEqual(direct);
    }
  });
});

describe("onStdinEnd: 'ignore'", () => {
  const slow = script("process.stdin.on('data', (text) => setTimeout(console.log, 1000, text + ' done'))");

  test('lets a command outlast its input, which by default ends it', async () => {
    const withInput = ({ command, args }) => execFileSync(command, args, { input: 'in', encoding: 'utf8' });
    expect(withInput(containCommand({ command: node, args: slow }, tool))).toBe('in done\n');
    expect(() => withInput(containCommand({ command: node, args: slow }, quick))).toThrow('Command failed');
    const args = [cli, 'run', '--stdin-grace-ms=0', '--on-stdin-end', 'ignore', node, ...slow];
    expect(withInput({ command: node, args })).toBe('in done\n');
  });

  test('still ends the tree with its harness', async () => {
    const server = { command: node, args: script(`${startsHelper()} ${idle}`) };
    const harnessOf = ({ command, args }) =>
      start(
        node,
        script(
          `child_process.spawn(...${JSON.stringify([command, args, { stdio: ['pipe', 1, 2], detached: true }])}).stdin.end()`,
        ),
      );
    const control = harnessOf(server);
    const leaked = killAfterTest(Number(await nextLine(control.stdout)));
    killAfterTest(record(leaked).ppid);
    control.kill('SIGKILL');
    await outlast(harnessOf(containCommand(server, tool)), (harness) => harness.kill('SIGKILL'));
    expect(isAlive(leaked)).toBe(true);
  });

  test('is refused beside sleep by the native wrapper too', async () => {
    const args = ['run', '--on-stdin-end=ignore', '--idle-timeout=1h', node];
    const stderr = expect.stringContaining('cannot go with sleep');
    expect(await run(containCommand({ command: node }).command, args)).toMatchObject({ code: 125, stderr });
  });
});

describe("behind the wrapper, with onRootExit: 'keep'", () => {
  const leavesHelper = {
    command: node,
    args: script(`${startsHelper()} helper.on('disconnect', () => process.exit(3));`),
  };

  test('a command that is no server returns with its root, and its job lives until the harness ends', async () => {
    const { command, args } = containCommand(leavesHelper, { ...tool, onRootExit: 'keep' });
    const code = `child_process.execFile(...${JSON.stringify([command, args])}, (error, pid) => console.log(error.code, pid)); ${idle}`;
    const harness = start(node, script(code));
    const [exitCode, helper] = (await nextLine(harness.stdout)).split(' ').map(Number);
    killAfterTest(helper);
    await outlast(withOwnFields(containCommand(leavesHelper, tool)));
    expect([exitCode, isAlive(helper)]).toEqual([3, true]);
    harness.kill('SIGKILL');
    await expect.poll(() => isAlive(helper)).toBe(false);
  });

  test('a server stays wrapped after its launcher has exited, until stdin ends', async () => {
    const wrapper = withOwnFields(containCommand(leavesHelper, { ...quick, onRootExit: 'keep' }));
    const helper = killAfterTest(Number(await nextLine(wrapper.stdout)));
    await outlast(withOwnFields(containCommand(leavesHelper, tool)));
    expect([wrapper.exitCode, isAlive(helper)]).toEqual([null, true]);
    wrapper.stdin.end();
    expect([(await outcome(wrapper)).code, isAlive(helper)]).toEqual([3, false]);
  });
});

describe('the recipe for execa', async () => {
  // execa needs this method, which Node 20 lacks.
  Set.prototype.union ??= function (other) {
    return new Set([...this, ...other]);
  };
  const { execa } = await import('execa');
  const execaContained = (command, args, options) => {
    const wrapped = containCommand(
      { command, args, ...options },
      { onStdinEnd: 'ignore', onRootExit: 'keep', shareTerminal: true },
    );
    return execa(wrapped.command, wrapped.args, wrapped);
  };

  test('takes input, and reports a failure', async () => {
    const code = 'process.stdin.pipe(process.stdout); setTimeout(() => process.exit(3), 500)';
    expect(await execaContained(node, script(code), { input: 'in', reject: false })).toMatchObject({
      stdout: 'in',
      exitCode: 3,
    });
  });

  test.skipIf(windows)('returns while a background job runs on, and `setsid` does not fork', async () => {
    const { stdout, exitCode } = await execaContained('sleep 60 >&- 2>&- & echo $!; exec setsid sh -c "exit 3"', [], {
      shell: true,
      reject: false,
    });
    expect([isAlive(killAfterTest(Number(stdout))), exitCode]).toEqual([true, 3]);
  });

  test('a cancellation ends a helper that outlives plain execa', async () => {
    const cancel = async (launch) => {
      const aborter = new AbortController();
      const running = launch(node, script(`${startsHelper()} ${idle}`), {
        cancelSignal: aborter.signal,
        reject: false,
      });
      const helper = killAfterTest(Number(await nextLine(running.stdout)));
      aborter.abort();
      expect((await running).isCanceled).toBe(true);
      return helper;
    };
    const [leaked, helper] = [await cancel(execa), await cancel(execaContained)];
    await expect.poll(() => isAlive(helper)).toBe(false);
    expect(isAlive(leaked)).toBe(true);
  });
});
