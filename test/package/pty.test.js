// The recipe for node-pty.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { containCommand } from 'spawn-contained';
import { expect, test } from 'vitest';
import { npmPackage } from '../../scripts/toolchain.js';
import { idle, isAlive, killAfterTest, nextLine, node, quick, script, start, tempDir } from '../support/index.js';

const ptyPath = join(npmPackage('node-pty', '1'), 'node_modules/node-pty');
const pty = createRequire(import.meta.url)(ptyPath);
const shell = { command: 'bash', args: ['--norc', '-i'] };
const options = { cols: 80, rows: 24, env: { PATH: process.env.PATH, HISTFILE: '', TMOUT: '60' } };
const DAEMON = "setsid sh -c 'echo daemon $$; exec sleep 60' &\r";

function open({ command, args }) {
  const terminal = pty.spawn(command, args, options);
  const exited = new Promise((resolve) => terminal.onExit(resolve));
  killAfterTest(terminal.pid);
  let screen = '';
  terminal.onData((text) => {
    screen += text;
  });
  const type = async (keys, answer) => {
    screen = '';
    terminal.write(keys);
    await expect.poll(() => screen).toMatch(answer);
    return answer.exec(screen)[1];
  };
  return { terminal, type, exited };
}

test('job control, Ctrl+C, resizing and the exit code are as without the wrapper', async () => {
  const { terminal, type, exited } = open(containCommand(shell, quick));
  const job = Number(await type("sh -c 'echo job $$; exec sleep 60'\r", /job (\d+)/));
  await type('\x1a', /Stopped/);
  await type('bg; jobs\r', /Running/);
  await type('fg\r', /sleep 60/);
  await expect.poll(() => terminal.process).toBe('sleep');
  terminal.write('\x03');
  await expect.poll(() => isAlive(job)).toBe(false);
  expect(await type('echo status $?\r', /status (\d+)/)).toBe('130');
  terminal.resize(120, 40);
  await type('stty size\r', /40 120/);
  await type('echo columns $COLUMNS\r', /columns 120/);
  terminal.write('exit 7\r');
  expect((await exited).exitCode).toBe(7);
});

test('kill() ends a daemon that outlives a plain shell', async () => {
  const end = async (command) => {
    const { terminal, type, exited } = open(command);
    const daemon = killAfterTest(Number(await type(DAEMON, /daemon (\d+)/)));
    terminal.kill();
    await exited;
    return daemon;
  };
  const daemons = [await end(shell), await end(containCommand(shell, quick))];
  expect(daemons.map(isAlive)).toEqual([true, false]);
});

test('so does a crash of the harness', async () => {
  const crash = async ({ command, args }) => {
    const code = `const terminal = require(${JSON.stringify(ptyPath)}).spawn(...${JSON.stringify([command, args, options])});
      terminal.onData((text) => /daemon \\d/.test(text) && console.log(/daemon (\\d+)/.exec(text)[1]));
      terminal.write(${JSON.stringify(DAEMON)})`;
    const harness = start(node, script(code));
    const daemon = killAfterTest(Number(await nextLine(harness.stdout)));
    harness.kill('SIGKILL');
    return daemon;
  };
  const [leaked, daemon] = [await crash(shell), await crash(containCommand(shell, quick))];
  await expect.poll(() => isAlive(daemon)).toBe(false);
  expect(isAlive(leaked)).toBe(true);
});

test("a shell tool's call returns, and its nohup job lives until the harness ends", async () => {
  const tool = {
    command: 'bash',
    args: ['-c', "nohup sh -c 'echo $$ >pid; exec sleep 60' >/dev/null 2>&1 & until [ -s pid ]; do :; done; exit 3"],
  };
  const call = async ({ command, args }) => {
    const cwd = tempDir();
    const code = `require(${JSON.stringify(ptyPath)}).spawn(...${JSON.stringify([command, args, { ...options, cwd }])})
      .onExit(({ exitCode }) => console.log(String(exitCode))); ${idle}`;
    const harness = start(node, script(code));
    expect(await nextLine(harness.stdout)).toBe('3');
    return { harness, job: killAfterTest(Number(readFileSync(join(cwd, 'pid'), 'utf8'))) };
  };
  const calls = [await call(tool), await call(containCommand(tool, { onRootExit: 'keep' }))];
  // By the time that this one's job has been ended, a wrong end would have come too.
  expect(isAlive((await call(containCommand(tool))).job)).toBe(false);
  expect(calls.map(({ job }) => isAlive(job))).toEqual([true, true]);
  for (const { harness } of calls) harness.kill('SIGKILL');
  await expect.poll(() => calls.map(({ job }) => isAlive(job))).toEqual([true, false]);
});
