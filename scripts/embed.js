// Writes the module that `spawn-contained/embedded` carries into a bundle: see src/ts/embedded/payload.d.ts.
// embed.js [PACKAGE] takes that folder's prebuilds. embed.js --local takes the checkout's own build, and is quick.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { brotliCompressSync, constants } from 'node:zlib';
import { binariesOf } from './prebuilds/targets.js';
import { main, root } from './toolchain.js';

const { values, positionals } = parseArgs({ options: { local: { type: 'boolean' } }, allowPositionals: true });
const [folder = root] = positionals;

function pack(...path) {
  const params = { [constants.BROTLI_PARAM_QUALITY]: values.local ? 1 : 10 };
  return brotliCompressSync(readFileSync(join(folder, ...path)), { params }).toString('base64');
}

function localBuild() {
  const target = `${process.platform}-${process.arch}`;
  const { keeper } = binariesOf(target);
  return {
    [target]: { 'local.node': pack('build/Release/spawn_contained.node'), [keeper]: pack('build/Release', keeper) },
  };
}

function prebuildsOf(target) {
  const { addons, keeper } = binariesOf(target);
  const names = readdirSync(join(folder, 'prebuilds', target)).filter((name) =>
    [...addons, 'local.node', keeper].includes(name),
  );
  return Object.fromEntries(names.map((name) => [name, pack('prebuilds', target, name)]));
}

function prebuilds() {
  const targets = readdirSync(join(folder, 'prebuilds'), { withFileTypes: true }).filter((entry) =>
    entry.isDirectory(),
  );
  return Object.fromEntries(targets.map(({ name }) => [name, prebuildsOf(name)]));
}

await main(() => {
  const payload = {
    relay: pack('dist/spawn-contained-relay.cjs'),
    binaries: values.local ? localBuild() : prebuilds(),
  };
  writeFileSync(join(folder, 'dist/embedded/payload.js'), `module.exports = ${JSON.stringify(payload)};\n`);
});
