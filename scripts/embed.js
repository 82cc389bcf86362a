// Writes the module that `spawn-contained/embedded` carries into a bundle: see src/ts/embedded/payload.d.ts.
// embed.js [PACKAGE] takes that folder's prebuilds. embed.js --local takes the checkout's own build, and is quick.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { brotliCompressSync, constants } from 'node:zlib';
import { binariesOf } from './prebuilds/targets.js';
import { main, root } from './toolchain.js';

const { values, positionals } = parseArgs({ options: { local: { type: 'boolean' } }, allowPositionals: true });
const [folder = root] = positionals;

/** The files of a target have most of their code in common, so they are compressed as one. */
function pack(paths) {
  const files = Object.entries(paths).map(([name, path]) => [name, readFileSync(join(folder, path))]);
  const params = { [constants.BROTLI_PARAM_QUALITY]: values.local ? 1 : 11 };
  return {
    sizes: Object.fromEntries(files.map(([name, content]) => [name, content.length])),
    packed: brotliCompressSync(Buffer.concat(files.map(([, content]) => content)), { params }).toString('base64'),
  };
}

function localBuild() {
  const target = `${process.platform}-${process.arch}`;
  const { keeper } = binariesOf(target);
  return {
    [target]: pack({ 'local.node': 'build/Release/spawn_contained.node', [keeper]: `build/Release/${keeper}` }),
  };
}

function prebuildsOf(target) {
  const { addons, keeper } = binariesOf(target);
  const paths = [...addons, 'local.node', keeper].map((name) => [name, `prebuilds/${target}/${name}`]);
  return pack(Object.fromEntries(paths.filter(([, path]) => existsSync(join(folder, path)))));
}

function prebuilds() {
  const targets = readdirSync(join(folder, 'prebuilds'), { withFileTypes: true }).filter((entry) =>
    entry.isDirectory(),
  );
  return Object.fromEntries(targets.map(({ name }) => [name, prebuildsOf(name)]));
}

await main(() => {
  const payload = {
    relay: pack({ 'spawn-contained-relay.cjs': 'dist/spawn-contained-relay.cjs' }),
    binaries: values.local ? localBuild() : prebuilds(),
  };
  writeFileSync(join(folder, 'dist/embedded/payload.js'), `module.exports = ${JSON.stringify(payload)};\n`);
});
