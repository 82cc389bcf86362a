// The checkout as it would be on Windows: its Node, its dependencies and its build.
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, relative } from 'node:path';
import { cachedFolder, fingerprint } from '../cache.js';
import { prebuild } from '../prebuilds/build.js';
import { cacheDir, conda, findZig, root, run } from '../toolchain.js';
import { ensureTrixie } from '../trixie.js';

const NOT_SOURCES = ['.git', 'build', 'dist', 'node_modules', 'prebuilds'];
const PROBE = 'test/windows/fixtures/probe.c';

/** A folder with node.exe, npm.cmd and npx.cmd. */
function windowsNode() {
  return conda('node-win64', ['nodejs=22'], ['--platform', 'win-64', '--no-deps']);
}

/** A node_modules for Windows, shared by every checkout with the same lock file. */
async function windowsModules() {
  const cache = cacheDir(`wine/modules-${fingerprint(['package-lock.json'])}`);
  const installed = await cachedFolder(cache, async (folder) => {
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

/** Copies the sources to `folder` and adds their build. */
async function stageProject(folder) {
  cpSync(root, folder, { recursive: true, filter: (file) => !NOT_SOURCES.includes(relative(root, file)) });
  run(process.execPath, ['scripts/build-ts.js', join(folder, 'dist')]);
  const binaries = join(folder, 'prebuilds', 'win32-x64');
  await prebuild('win32-x64', binaries);
  run(process.execPath, ['scripts/embed.js', folder]);
  run(findZig(), [
    'cc',
    '-target',
    'x86_64-windows-gnu',
    '-Os',
    '-s',
    PROBE,
    '-lntdll',
    '-luser32',
    '-o',
    join(binaries, 'probe.exe'),
  ]);
}

/** Calls `use` with the options of `runInWine()` for a new copy of the checkout, which is deleted afterwards. */
export async function withProject(use) {
  ensureTrixie();
  mkdirSync(cacheDir('wine'), { recursive: true });
  const scratch = mkdtempSync(cacheDir('wine/run-'));
  // Ctrl+C reaches the command that is running, and we stay to clean up.
  process.on('SIGINT', () => {});
  try {
    const project = join(scratch, 'project');
    await stageProject(project);
    const folders = { [windowsNode()]: 'node', [project]: 'project', [await windowsModules()]: 'project/node_modules' };
    await use({ scratch, folders, cwd: 'project', env: { WINEPATH: 'C:\\node', NO_COLOR: '1' } });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
