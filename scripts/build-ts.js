// Compiles src/ts into dist, or into the folder that is named. docs/architecture.md says why it is CommonJS.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'rolldown';
import { main, root, run } from './toolchain.js';

const dist = resolve(process.argv[2] ?? join(root, 'dist'));
const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const source = join(root, 'src/ts');

/** Every harness waits for these to load, and one file loads in a fraction of the time of its modules. */
const GROUPS = [
  { name: 'core', test: /src.ts.(binaries|native|core|backend|spawn|wrapper)/ },
  { name: 'transport', test: /src.ts.(mcp.(?!index)|connection)/ },
];

/** An app that is bundled in the ESM format has no require(). */
const builtinsWithoutRequire = {
  name: 'builtins-without-require',
  renderChunk: (code) => code.replaceAll('require("node:', 'process.getBuiltinModule("node:'),
};

function compile(input, output) {
  return build({
    input,
    platform: 'node',
    tsconfig: join(root, 'tsconfig.json'),
    external: [...Object.keys(dependencies), './payload.js'],
    preserveEntrySignatures: 'allow-extension',
    transform: { target: 'node20', define: { 'import.meta.filename': 'module.filename' } },
    plugins: [builtinsWithoutRequire],
    output: { format: 'cjs', strict: true, comments: false, ...output },
  });
}

await main(async () => {
  rmSync(dist, { recursive: true, force: true });
  run(process.execPath, ['node_modules/typescript/bin/tsc', '--outDir', dist]);
  const modules = readdirSync(source, { recursive: true }).filter((file) => /^(?!relay).*(?<!\.d)\.ts$/.test(file));
  const entries = modules.map((file) => [file.slice(0, -'.ts'.length).replaceAll('\\', '/'), join(source, file)]);
  await compile(Object.fromEntries(entries), {
    dir: dist,
    chunkFileNames: '[name].js',
    codeSplitting: { groups: GROUPS },
  });
  // `wrap` copies the relay, so that has all of its code in one file.
  await compile(join(source, 'relay/main.ts'), { file: join(dist, 'spawn-contained-relay.cjs') });
  rmSync(join(dist, 'relay'), { recursive: true });
  writeFileSync(join(dist, 'package.json'), '{ "type": "commonjs" }\n');
});
