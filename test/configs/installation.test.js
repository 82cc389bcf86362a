// The copy of the wrapper that wrapped entries name.
import { appendFileSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { fixture, INITIALIZE, isAlone, until } from '../sleep/support.js';
import {
  idle,
  isAlive,
  killAfterTest,
  nextLine,
  node,
  outlast,
  script,
  start,
  startsHelper,
} from '../support/index.js';
import { install } from '../support/install.js';
import { newHome, servers } from './support.js';

async function wrapWithInstall(entry, ...options) {
  const installed = install('app', ['jsonc-parser', 'toml-eslint-parser', 'eslint-visitor-keys']);
  const user = newHome({ '.claude.json': servers({ a: entry }) });
  user.cli = [join(installed.folder, 'dist/cli/bin.cjs')];
  expect((await user.run('wrap', '--yes', '--stdin-grace-ms=100', ...options)).code).toBe(0);
  return { installed, user };
}

/** As a harness would, with nothing on the PATH. */
function startEntry(user) {
  const { command, args } = user.servers('.claude.json').a;
  return start(command, args, { cwd: user.path(''), env: { ...user.env, PATH: user.path('project') } });
}

function asker(child) {
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return async (method, params) => {
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method, params })}\n`);
    return JSON.parse((await lines.next()).value).result;
  };
}

test('an entry is contained after the package is removed and Node is off the PATH', async () => {
  const entry = { command: node, args: script(`${startsHelper()} ${idle}`) };
  const { installed, user } = await wrapWithInstall(entry);
  rmSync(installed.base, { recursive: true });
  const control = start(entry.command, entry.args);
  const stray = killAfterTest(Number(await nextLine(control.stdout)));
  control.kill('SIGKILL');
  await outlast(startEntry(user), (wrapper) => wrapper.kill('SIGKILL'));
  expect(isAlive(stray)).toBe(true);
});

test('it then still sleeps and wakes', async () => {
  const server = fixture();
  const { installed, user } = await wrapWithInstall(server.command, '--idle-timeout=100ms');
  rmSync(installed.base, { recursive: true });
  const wrapper = startEntry(user);
  const ask = asker(wrapper);
  await ask('initialize', INITIALIZE);
  await until(() => isAlone(wrapper.pid) && server.living().length === 0);
  expect((await ask('describe')).pid).toBe(server.pids()[1]);
  wrapper.stdin.end();
  await until(() => wrapper.exitCode === 0);
});

test('an upgrade replaces the copy under a server that is running', async () => {
  const server = fixture();
  const { installed, user } = await wrapWithInstall(server.command);
  const wrapper = startEntry(user);
  const ask = asker(wrapper);
  await ask('initialize', INITIALIZE);
  appendFileSync(installed.keeper, 'a later version');
  expect((await user.run('wrap', '--yes')).code).toBe(0);
  expect(readFileSync(user.wrapper).equals(readFileSync(installed.keeper))).toBe(true);
  expect((await ask('describe')).pid).toBe(server.pids()[0]);

  wrapper.stdin.end();
  await until(() => wrapper.exitCode === 0);
  await user.run('wrap', '--yes');
  expect(readdirSync(user.path('.spawn-contained'))).toHaveLength(3);
});

test("a later version's copy is kept", async () => {
  const { user } = await wrapWithInstall({ command: 'x' });
  appendFileSync(user.wrapper, 'a later version');
  appendFileSync(user.path('.spawn-contained/spawn-contained-1000.node'), '');
  expect((await user.run('wrap', '--yes', '--stdin-grace-ms=200')).code).toBe(0);
  expect(user.servers('.claude.json').a.args).toContain('--stdin-grace-ms=200');
  expect(readFileSync(user.wrapper, 'latin1').endsWith('a later version')).toBe(true);
});

test('no config is changed if the copy cannot be made', async () => {
  const before = servers({ a: { command: 'x' } });
  const user = newHome({ '.claude.json': before, '.spawn-contained': 'a file' });
  expect(await user.run('wrap', '--yes')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('No config was changed'),
  });
  expect(user.read('.claude.json')).toBe(before);
});
