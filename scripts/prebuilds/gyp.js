// Runs binding.gyp away from the checkout's own build folder, against the Node-API headers alone.
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from '../toolchain.js';

export const nodeGyp = join(root, 'node_modules/node-gyp/bin/node-gyp.js');

/** Calls `body` with a temporary folder that holds what node-gyp needs, and the environment to run it in. */
export async function inBuildFolder(defines, body) {
  const folder = mkdtempSync(join(tmpdir(), 'spawn-contained-build-'));
  try {
    for (const name of ['binding.gyp', 'package.json', 'src']) {
      cpSync(join(root, name), join(folder, name), { recursive: true });
    }
    symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));

    const nodedir = join(folder, 'nodedir');
    const headers = join(nodedir, 'include/node');
    mkdirSync(headers, { recursive: true });
    cpSync(join(root, 'node_modules/node-api-headers/include'), headers, { recursive: true });
    cpSync(join(root, 'scripts/prebuilds/common.gypi'), join(headers, 'common.gypi'));
    for (const name of ['exports.map', 'no-demangler.c'])
      cpSync(join(root, 'scripts/prebuilds', name), join(nodedir, name));
    writeFileSync(join(headers, 'config.gypi'), '{"variables": {}}');

    return await body(folder, {
      npm_config_nodedir: nodedir,
      npm_config_loglevel: 'error',
      JOBS: 'max',
      MAKEFLAGS: '--silent --keep-going',
      GYP_DEFINES: Object.entries({ zig: 0, with_keeper: 1, ...defines })
        .map((pair) => pair.join('='))
        .join(' '),
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
