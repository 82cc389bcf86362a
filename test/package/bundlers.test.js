// Bundles and single executables, made from the installed tarball.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { beforeAll, expect, test, vi } from 'vitest';
import { npmTool } from '../../scripts/toolchain.js';
import { exec, expectContained, expectLeak, installedApp, scratchFolder } from './support.js';

let app;
beforeAll(async () => {
  app = await installedApp();
  vi.stubEnv('XDG_CACHE_HOME', scratchFolder());
});

const bun = npmTool('bun', '1');
const postject = npmTool('postject', '1.0.0-alpha.6');

async function esbuild(entry, format, folder, options) {
  const outfile = join(folder, format === 'esm' ? 'app.mjs' : 'app.cjs');
  await build({ entryPoints: [join(app, entry)], outfile, format, bundle: true, platform: 'node', ...options });
  return [process.execPath, outfile];
}

/** Each puts one file in `folder`, and gives the command that runs it. */
const MAKERS = {
  'esbuild, as ESM': (entry, folder) => esbuild(entry, 'esm', folder, { minify: true }),
  'esbuild, as CommonJS': (entry, folder) => esbuild(entry, 'cjs', folder),
  async 'bun build --compile'(entry, folder) {
    await exec([bun, 'build', '--compile', entry, '--outfile', join(folder, 'app')], app);
    return [join(folder, 'app')];
  },
  async 'a Node single executable'(entry, folder) {
    const [, main] = await esbuild(entry, 'cjs', scratchFolder());
    const [config, blob, file] = [`${main}.json`, `${main}.blob`, join(folder, 'app')];
    writeFileSync(config, JSON.stringify({ main, output: blob, disableExperimentalSEAWarning: true }));
    await exec([process.execPath, '--experimental-sea-config', config], app);
    copyFileSync(process.execPath, file);
    const [fuse] = /NODE_SEA_FUSE_\w+/.exec(readFileSync(file, 'latin1'));
    await exec([postject, file, 'NODE_SEA_BLOB', blob, '--sentinel-fuse', fuse], app);
    return [file];
  },
};

test.for(Object.keys(MAKERS))('%s: alone in a folder, a crash leaves nothing, and the control leaks', async (name) => {
  const [alone, control] = [scratchFolder(), scratchFolder()];
  await expectContained(await MAKERS[name]('embedded.mjs', alone), alone);
  await expectLeak(await MAKERS[name]('control.mjs', control), control);
});

test.for(Object.keys(MAKERS))('%s: without the import, it needs the package beside it', async (name) => {
  const command = await MAKERS[name]('import.mjs', scratchFolder());
  const folder = dirname(command.at(-1));
  await expect(exec([...command, 'true'], folder)).rejects.toThrow(/Add import 'spawn-contained\/embedded'/);
  await exec(['cp', '-r', join(app, 'node_modules'), folder]);
  await expectContained(command, app);
});

test('the package can be left external', async () => {
  await expectContained(await esbuild('import.mjs', 'esm', join(app, 'out'), { external: ['spawn-contained'] }), app);
});
