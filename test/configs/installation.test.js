// The copy of the wrapper that wrapped entries name.
import { appendFileSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fixture, INITIALIZE, isAlone, until } from '../connection/support.js';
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
  windows,
} from '../support/index.js';
import { DEPENDENCIES, install } from '../support/install.js';
import { askerOf, newHome, servers } from './support.js';

async function wrapWithInstall(entry, ...options) {
  const installed = install('app', DEPENDENCIES);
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
  const ask = askerOf(wrapper);
  await ask('initialize', INITIALIZE);
  await until(() => isAlone(wrapper.pid) && server.living().length === 0);
  expect((await ask('describe')).pid).toBe(server.pids()[1]);
  wrapper.stdin.end();
  await until(() => wrapper.exitCode === 0);
});

test('an upgrade leaves a running and a sleeping server to their own version', async () => {
  const server = fixture();
  const { installed, user } = await wrapWithInstall(server.command, '--idle-timeout=100ms');
  const wrappers = [startEntry(user), startEntry(user)];
  const [running, sleeping] = wrappers.map(askerOf);
  await Promise.all([running, sleeping].map((ask) => ask('initialize', INITIALIZE)));
  await running('resources/subscribe', { uri: 'a' });
  const { pid } = await running('describe');
  await until(() => isAlone(wrappers[1].pid));

  appendFileSync(installed.keeper, 'a later version');
  writeFileSync(join(installed.folder, 'dist/spawn-contained-relay.cjs'), "console.error('a later relay')");
  const before = user.read('.claude.json');
  expect((await user.run('wrap', '--yes')).stdout).toContain('Installed');
  expect(user.read('.claude.json')).toBe(before);
  expect(readFileSync(user.wrapper).equals(readFileSync(installed.keeper))).toBe(true);
  expect((await running('describe')).pid).toBe(pid);
  expect((await sleeping('describe')).pid).toBe(server.pids().at(-1));
  wrappers.push(startEntry(user));
  expect(await nextLine(wrappers[2].stderr)).toBe('a later relay');

  for (const wrapper of wrappers) wrapper.stdin.end();
  await until(() => wrappers.every(({ exitCode, signalCode }) => (exitCode ?? signalCode) !== null));
  expect((await user.run('wrap', '--yes')).stdout).not.toContain('Installed');
  expect(readdirSync(user.path('.spawn-contained/versions'))).toHaveLength(2);
});

test('a version that fails its trial replaces nothing', async () => {
  const { installed, user } = await wrapWithInstall({ command: node, args: ['-p', '6 * 7'] });
  copyFileSync(windows ? node : '/usr/bin/false', installed.keeper);
  expect((await user.run('wrap', '--yes')).code).toBe(2);
  expect(await nextLine(startEntry(user).stdout)).toBe('42');
});

test("a later version's copy is kept", async () => {
  const { installed, user } = await wrapWithInstall({ command: 'x' });
  const installation = join(installed.folder, 'dist/configs/installation.js');
  const [later, earlier] = [readFileSync(user.wrapper), readFileSync(installation, 'utf8')];
  writeFileSync(installation, earlier.replace(/(?<=, 10\) > )[\w.]+/, '0'));
  appendFileSync(installed.keeper, 'an earlier version');
  expect((await user.run('wrap', '--yes', '--stdin-grace-ms=200')).code).toBe(0);
  expect(user.servers('.claude.json').a.args).toContain('--stdin-grace-ms=200');
  expect(readFileSync(user.wrapper).equals(later)).toBe(true);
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
