// Compiles src/ts into dist, or into the folder that is named. docs/architecture.md says why it is CommonJS.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { build } from 'rolldown';
import { main, root, run } from './toolchain.js';

const dist = resolve(process.argv[2] ?? join(root, 'dist'));
const { dependencies, exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const source = join(root, 'src/ts');

/** Every harness waits for these to load, and one file loads in a fraction of the time of its modules. */
const GROUPS = [
  {
    name: 'core',
    test: /src.ts.(binaries|native|core.(?!run-flags|number-flags|marker|wait|lookup)|backend|spawn)/,
  },
  { name: 'transport', test: /src.ts.(mcp.(?!index)|sleep)/ },
  { name: 'stand-ins', test: /src.ts.child_process.(?!index)/ },
];

const GETTER =
  /^Object\.defineProperty\(exports, "([\w$]+)", \{\s+enumerable: true,\s+get: function\(\) \{\s+return ([\w$]+);\s+\}\s+\}\);/gm;

const rewrite = {
  name: 'rewrite',
  generateBundle(_, chunks) {
    for (const chunk of Object.values(chunks)) {
      // A bundle in the ESM format has no require().
      chunk.code = chunk.code.replaceAll('require("node:', 'process.getBuiltinModule("node:');
      // No export is ever reassigned, and a hundred getters take a millisecond to define.
      chunk.code = chunk.code.replace(GETTER, 'exports.$1 = $2;');
    }
  },
};

/** Node's `import` of a CommonJS file starts a lexer, which takes a third of our time. A bundler has to see an `import`. */
function writeFacades(chunks) {
  for (const entry of Object.values(exports).filter(({ module }) => module)) {
    const inDist = (path) => join(dist, relative('dist', path));
    const names = chunks.find(({ fileName }) => `./dist/${fileName}` === entry.default).exports;
    const rest = `export const { ${names.join(', ')} } = all;\nexport default all;\n`;
    const required = "process.getBuiltinModule('node:module').createRequire(import.meta.url)('./index.js')";
    writeFileSync(inDist(entry['module-sync'].import), `const all = ${required};\n${rest}`);
    writeFileSync(inDist(entry.module), `import all from './index.js';\n${rest}`);
  }
}

function compile(input, output) {
  return build({
    input,
    platform: 'node',
    tsconfig: join(root, 'tsconfig.json'),
    external: [...Object.keys(dependencies), './payload.js'],
    preserveEntrySignatures: 'allow-extension',
    transform: { target: 'node20', define: { 'import.meta.filename': 'module.filename' } },
    plugins: [rewrite],
    output: { format: 'cjs', strict: true, comments: false, ...output },
  });
}

await main(async () => {
  rmSync(dist, { recursive: true, force: true });
  run(process.execPath, ['node_modules/typescript/bin/tsc', '--outDir', dist]);
  const modules = readdirSync(source, { recursive: true }).filter((file) => /^(?!relay).*(?<!\.d)\.ts$/.test(file));
  const entries = modules.map((file) => [file.slice(0, -'.ts'.length).replaceAll('\\', '/'), join(source, file)]);
  const { output } = await compile(Object.fromEntries(entries), {
    dir: dist,
    chunkFileNames: '[name].js',
    codeSplitting: { groups: GROUPS },
  });
  writeFacades(output);
  // `wrap` copies the relay, so that has all of its code in one file.
  await compile(join(source, 'relay/main.ts'), { file: join(dist, 'spawn-contained-relay.cjs') });
  rmSync(join(dist, 'relay'), { recursive: true });
  writeFileSync(join(dist, 'package.json'), '{ "type": "commonjs" }\n');
});
