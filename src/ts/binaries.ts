import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const require = createRequire(import.meta.url);
let addon: unknown;
let keeper: string | undefined;

function addonPath(): string {
  return require('node-gyp-build').path(fileURLToPath(new URL('..', import.meta.url)));
}

export function loadAddon(): unknown {
  addon ??= require(addonPath());
  return addon;
}

/** The absolute path of the executable that is both keeper and wrapper. */
export function keeperPath(): string {
  keeper ??= join(dirname(addonPath()), `spawn-contained-keeper${process.platform === 'win32' ? '.exe' : ''}`);
  return keeper;
}
