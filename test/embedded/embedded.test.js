// The package inside a bundle. test/package has the single executables.
import { chmodSync, chownSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { runHarness } from 'spawn-contained/testing';
import { describe, expect, test } from 'vitest';
import { node, projectRoot, run, superuser, tempDir, windows } from '../support/index.js';
import { failure, install } from '../support/install.js';
import { NOBODY } from '../support/nobody.js';

const EMBEDDED = "import 'spawn-contained/embedded';";
const FORMATS = { esm: 'mjs', cjs: 'cjs' };

/** Returns the bundle's path. Anything but ESM and CommonJS as they are would show as a warning. */
function bundle(contents, { format = 'esm', folder = tempDir() } = {}) {
  const outfile = join(folder, `app.${FORMATS[format]}`);
  const stdin = { contents, resolveDir: projectRoot };
  expect(buildSync({ stdin, outfile, format, bundle: true, platform: 'node' }).warnings).toEqual([]);
  return outfile;
}

const withCache = (cache = tempDir()) => ({
  ...process.env,
  XDG_CACHE_HOME: cache,
  LOCALAPPDATA: cache,
  TMPDIR: tempDir(),
});

const reporter = (between = '') => `
  import { containCommand, spawnContained } from 'spawn-contained';
  import { rmSync } from 'node:fs';
  const keeper = () => containCommand({ command: 'server' }).command;
  const run = async () => (await spawnContained(process.execPath, ['-e', 'process.exit(7)']).closed).exitCode;
  run().then(async () => { ${between}; return { exitCode: await run(), keeper: keeper() } })
    .catch(({ code, message }) => ({ code, message })).then((result) => console.log(JSON.stringify(result)));`;

async function report(file, env) {
  const { stdout, stderr } = await run(node, [file], { env, cwd: dirname(file) });
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

describe.each(Object.keys(FORMATS))('a bundle in the %s format', (format) => {
  function crash(imports, settleMs) {
    const options = '{ stdinGraceMs: 50, termGraceMs: 50, detached: true }';
    const file = bundle(`${imports} spawn(process.argv[2], process.argv.slice(3), ${options})`, { format });
    const env = withCache();
    const harness = ({ command, args }) => ({ command: node, args: [file, command, ...args], env, cwd: dirname(file) });
    return runHarness({ harness, server: 'detached-helper', ending: 'sigkill', settleMs });
  }

  test('leaves nothing after a crash, alone in an empty folder, where child_process leaks', async () => {
    const { started, survivors } = await crash(
      `import { spawn } from 'spawn-contained/child_process'; ${EMBEDDED}`,
      20_000,
    );
    expect([started.length > 1, survivors]).toEqual([true, []]);
    expect((await crash("import { spawn } from 'child_process';", 500)).survivors).not.toEqual([]);
  });

  test('without the import, finds the package beside it, and otherwise says what to do', async () => {
    const { app, keeper } = install();
    const file = bundle(reporter(), { format, folder: join(app, 'out') });
    expect(await report(file)).toEqual({ exitCode: 7, keeper });
    expect(await report(bundle(reporter(), { format }))).toEqual(failure('BINARY_MISSING', 'spawn-contained/embedded'));
    writeFileSync(file, readFileSync(file, 'utf8').replace(/(?<=\.version === )\w+/, '999'));
    expect(await report(file)).toEqual(failure('BINARY_UNUSABLE', 'another version than the one in this bundle'));
  });
});

test('the binaries are unpacked once, by any number of starts at the same time, and mended when damaged', async () => {
  const [file, cache] = [bundle(EMBEDDED + reporter()), tempDir()];
  const env = withCache(cache);
  const [first, ...others] = await Promise.all(Array.from({ length: 8 }, () => report(file, env)));
  expect(first).toEqual({ exitCode: 7, keeper: expect.stringContaining(cache) });
  expect(others).toEqual(Array(7).fill(first));
  expect(readdirSync(dirname(first.keeper))).toHaveLength(3);
  const { ino, mtimeMs } = statSync(first.keeper);
  await report(file, env);
  expect(statSync(first.keeper)).toMatchObject({ ino, mtimeMs });
  for (const name of readdirSync(dirname(first.keeper))) writeFileSync(join(dirname(first.keeper), name), 'damaged');
  expect(await report(file, env)).toEqual(first);
});

test('a server sleeps behind the wrapper that was unpacked', async () => {
  const code = `${EMBEDDED} import { containCommand } from 'spawn-contained';
    console.log(JSON.stringify(containCommand({ command: process.execPath, args: ['-p', '6 * 7'] }, { idleTimeoutMs: 1000 })))`;
  const { command, args } = await report(bundle(code), withCache());
  expect(await run(command, args)).toMatchObject({ stdout: '42\n', stderr: '' });
});

test('the import alone writes nothing, and no other entry point carries the binaries', async () => {
  const cache = tempDir();
  await report(bundle(`${EMBEDDED} console.log('{}')`), withCache(cache));
  expect(readdirSync(cache)).toEqual([]);
  const entries = ['', '/child_process', '/mcp', '/guard', '/orphans'].map(
    (path) => `import 'spawn-contained${path}';`,
  );
  expect(statSync(bundle(entries.join(''))).size).toBeLessThan(300_000);
});

test('a machine whose binaries are not inside is named', async () => {
  const file = bundle(`${EMBEDDED} Object.defineProperty(process, 'arch', { value: 'riscv64' }); ${reporter()}`);
  expect(await report(file, withCache())).toEqual(failure('UNSUPPORTED_PLATFORM', 'none that fit this .*riscv64'));
});

describe.skipIf(windows)('the folder', () => {
  test('is private, and is filled again when a cleaner empties it under the harness', async () => {
    const { exitCode, keeper } = await report(bundle(EMBEDDED + reporter('rmSync(keeper())')), withCache());
    const modes = [keeper, dirname(keeper), dirname(dirname(keeper))].map((path) => statSync(path).mode & 0o777);
    expect([exitCode, ...modes]).toEqual([7, 0o700, 0o700, 0o700]);
  });

  test.each([
    ['that anyone can write to', (cache) => chmodSync(cache, 0o777)],
    [
      'with a folder of ours that anyone can write to',
      (cache) => {
        mkdirSync(join(cache, `spawn-contained-${process.getuid()}`));
        chmodSync(join(cache, `spawn-contained-${process.getuid()}`), 0o777);
      },
    ],
    ...(superuser ? [["of another user's, as under sudo", (cache) => chownSync(cache, NOBODY, NOBODY)]] : []),
  ])('is never in a cache %s', async (_, spoil) => {
    const [file, env] = [bundle(EMBEDDED + reporter()), withCache()];
    spoil(env.XDG_CACHE_HOME);
    expect(await report(file, env)).toEqual({ exitCode: 7, keeper: expect.stringContaining(env.TMPDIR) });
    const nowhere = { ...env, TMPDIR: env.XDG_CACHE_HOME };
    expect(await report(file, nowhere)).toEqual(failure('BINARY_UNUSABLE', 'could not be unpacked.*XDG_CACHE_HOME'));
  });
});
