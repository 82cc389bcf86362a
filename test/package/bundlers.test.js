import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { npmTool } from '../../scripts/toolchain.js';
import { exec, expectContained, installedApp } from './support.js';

let app;
let esbuild;
beforeAll(async () => {
  app = await installedApp();
  esbuild = npmTool('esbuild', '0.28');
});

describe.for([
  ['esm', 'mjs'],
  ['cjs', 'cjs'],
])('an app bundled as %s', ([format, extension]) => {
  async function bundle(name, ...flags) {
    const file = join(app, 'out', `${name}.${extension}`);
    await exec(
      [esbuild, 'import.mjs', '--bundle', '--platform=node', `--format=${format}`, `--outfile=${file}`, ...flags],
      app,
    );
    return file;
  }

  test('is contained with the package external', async () => {
    await expectContained([process.execPath, await bundle('external', '--external:spawn-contained')], app);
  });

  test('is told to mark the package external otherwise', async () => {
    const running = exec([process.execPath, await bundle('inlined'), 'true'], app);
    await expect(running).rejects.toThrow(/Mark 'spawn-contained' as external.*ERR_CONTAINED_BINARY_MISSING/s);
  });
});
