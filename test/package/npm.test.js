// The one file here that runs on every OS: a release runs it wherever a prebuild belongs.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { DEPENDENCIES } from '../support/install.js';
import { createApp, exec, expectContained, expectLeak, scratchFolder, tarball } from './support.js';

const app = createApp();
let log;

beforeAll(async () => {
  log = await exec(['npm', 'install', '--foreground-scripts', tarball], app);
});

test('npm installs the tarball with no script and no warning', () => {
  expect(log.stdout + log.stderr).not.toMatch(/script|gyp|warn|^>/im);
  const { packages } = JSON.parse(readFileSync(join(app, 'package-lock.json'), 'utf8'));
  const names = [...DEPENDENCIES, 'spawn-contained'].sort();
  expect(Object.keys(packages)).toEqual(['', ...names.map((name) => `node_modules/${name}`)]);
  expect(Object.values(packages).filter((entry) => entry.hasInstallScript)).toEqual([]);
});

test.for(['import.mjs', 'require.cjs'])('a crash leaves nothing through %s', async (harness) => {
  await expectContained([process.execPath, harness], app);
});

test('control: child_process leaks', async () => {
  await expectLeak([process.execPath, 'control.mjs'], app);
});

test('every entry point loads through require() with nothing else installed', async () => {
  const script = `
    for (const path of Object.keys(require('spawn-contained/package.json').exports)) {
      console.log(Object.keys(require('spawn-contained' + path.slice(1))).length > 0 || path === './embedded');
    }`;
  const { stdout } = await exec([process.execPath, '-e', script], app);
  expect(stdout).toMatch(/^(true\r?\n)+$/);
});

test('the command is linked, and its doctor passes', async () => {
  const { stdout } = await exec(['npm', 'exec', '--no', '--', 'spawn-contained', 'doctor'], app);
  expect(stdout).toContain('Containment works here.');
});

test('wrap protects a server of a new home folder', async () => {
  const home = scratchFolder();
  writeFileSync(join(home, '.claude.json'), JSON.stringify({ mcpServers: { a: { command: process.execPath } } }));
  const command = [process.execPath, join(app, 'node_modules/spawn-contained/dist/cli/bin.cjs')];
  const options = { env: { HOME: home, USERPROFILE: home } };
  await exec([...command, 'wrap', '--yes', '--harness=claude-code', '--idle-timeout=1h'], home, options);
  expect((await exec([...command, 'status', '--harness=claude-code'], home, options)).stdout).toMatch(/a +protected/);
});
