// The checkout as it would be on Windows: its Node, its dependencies and its build.
import { createHash } from 'node:crypto';
import { copyFileSync, cpSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, relative } from 'node:path';
import { buildWindows } from '../prebuilds/windows.js';
import { conda, findZig, root, run } from '../toolchain.js';
import { cachedFolder } from './cache.js';

const NOT_SOURCES = ['.git', 'build', 'dist', 'node_modules', 'prebuilds'];

/** A folder with node.exe, npm.cmd and npx.cmd. */
export function windowsNode() {
  return conda('node-win64', ['nodejs=22'], ['--platform', 'win-64', '--no-deps']);
}

/** A node_modules for Windows, shared by every checkout with the same lock file. */
export async function windowsModules() {
  const hash = createHash('sha256').update(readFileSync(join(root, 'package-lock.json')));
  const installed = await cachedFolder(`wine/modules-${hash.digest('hex').slice(0, 12)}`, async (folder) => {
    for (const file of ['package.json', 'package-lock.json']) copyFileSync(join(root, file), join(folder, file));
    run('npm', ['ci', '--os=win32', '--cpu=x64', '--ignore-scripts', '--loglevel=error'], { cwd: folder });
    // On Linux npm makes links, where on Windows it would make .cmd files with this module of its own.
    const writeShims = createRequire(join(windowsNode(), 'node_modules/npm/index.js'))('cmd-shim');
    const bin = join(folder, 'node_modules', '.bin');
    for (const link of readdirSync(bin).map((name) => join(bin, name))) {
      const script = realpathSync(link);
      rmSync(link);
      await writeShims(script, link);
    }
  });
  return join(installed, 'node_modules');
}

/** Copies the sources to `folder` and builds them there. */
export async function stageProject(folder) {
  cpSync(root, folder, { recursive: true, filter: (file) => !NOT_SOURCES.includes(relative(root, file)) });
  run('npx', ['--no', '--', 'tsc', '--noCheck', '--outDir', join(folder, 'dist')]);
  const zig = findZig();
  await buildWindows({ arch: 'x64', outDir: join(folder, 'prebuilds', 'win32-x64'), zig });
  const probe = ['test/windows/fixtures/probe.c', '-lntdll', '-o', join(folder, 'probe.exe')];
  run(zig, ['cc', '-target', 'x86_64-windows-gnu', '-Os', '-s', '-Wall', '-Werror', ...probe]);
}
