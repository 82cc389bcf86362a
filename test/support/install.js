import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { projectRoot as root, tempDir } from './index.js';

const builtAddon = createRequire(import.meta.url)('node-gyp-build').path(root);
/** All that an install of the package brings along. */
export const DEPENDENCIES = [
  'eslint-visitor-keys',
  'fast-string-truncated-width',
  'isexe',
  'jsonc-parser',
  'node-gyp-build',
  'toml-eslint-parser',
  'which',
];
export const KEEPER = process.platform === 'win32' ? 'spawn-contained-keeper.exe' : 'spawn-contained-keeper';

/** Lays the package out as an install would, in `<temporary folder>/<appName>`. */
export function install(appName = 'app', dependencies = ['node-gyp-build']) {
  const base = tempDir();
  chmodSync(base, 0o755);
  const app = join(base, appName);
  const folder = join(app, 'node_modules/spawn-contained');
  const prebuilds = join(folder, 'prebuilds', `${process.platform}-${process.arch}`);
  const [addon, keeper] = [join(prebuilds, 'spawn-contained.node'), join(prebuilds, KEEPER)];
  for (const name of dependencies) {
    cpSync(join(root, 'node_modules', name), join(app, 'node_modules', name), { recursive: true });
  }
  for (const name of ['dist', 'package.json']) cpSync(join(root, name), join(folder, name), { recursive: true });
  cpSync(builtAddon, addon);
  cpSync(join(dirname(builtAddon), KEEPER), keeper);
  return { base, app, folder, prebuilds, addon, keeper };
}

/** In a new process, imports every entry point, then runs a contained command. Returns how far that got. */
export function use({ app }, { before = '', after = '', env = {}, launcher = [] } = {}) {
  const script = `
    ${before}
    for (const entry of ['/mcp', '/guard', '/orphans', '/testing']) await import('spawn-contained' + entry);
    const { containCommand, spawnContained } = await import('spawn-contained');
    const run = async () => (await spawnContained(process.execPath, ['-e', 'process.exit(7)']).closed).exitCode;
    const keeper = () => containCommand({ command: 'server' }).command;
    try {
      await run();
      ${after}
      console.log(JSON.stringify({ exitCode: await run(), keeper: keeper() }));
    } catch ({ code, message }) {
      console.log(JSON.stringify({ code, message }));
    }`;
  const [file, ...args] = [...launcher, process.execPath, '--input-type=module', '-e', script];
  const { status, stdout, stderr } = spawnSync(file, args, {
    cwd: app,
    env: { ...process.env, ...env },
    encoding: 'utf8',
  });
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

export const failure = (code, message) => ({ code: `ERR_CONTAINED_${code}`, message: expect.stringMatching(message) });
