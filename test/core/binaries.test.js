import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync, mkdirSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { linux, node, run, script, tempDir } from '../support/index.js';
import { failure, install, KEEPER, use } from '../support/install.js';
import { NOBODY } from '../support/nobody.js';

test('an install runs its own prebuilds, from a path with spaces and accents', () => {
  // Renamed afterwards, since cpSync in Node 22 on Windows garbles such a path.
  const installed = install();
  const app = join(installed.base, 'my äpp #1');
  renameSync(installed.app, app);
  expect(use({ app })).toEqual({ exitCode: 7, keeper: installed.keeper.replace(installed.app, app) });
});

describe('importing works, and the first spawn says what to do', () => {
  test('without the prebuilds folder', () => {
    const installed = install();
    rmSync(installed.prebuilds, { recursive: true });
    expect(use(installed)).toEqual(failure('BINARY_MISSING', `${process.platform}-${process.arch}.*Reinstall`));
  });

  // Windows spawns without the keeper, so there it is containCommand() that says so.
  test('without the keeper', () => {
    const installed = install();
    rmSync(installed.keeper);
    expect(use(installed)).toEqual(failure('BINARY_MISSING', `${KEEPER} is missing. Reinstall`));
  });

  test('with a damaged addon', () => {
    const installed = install();
    writeFileSync(installed.addon, 'not a library');
    expect(use(installed)).toEqual(failure('BINARY_UNUSABLE', /Could not load .*spawn-contained\.node.*reinstall/s));
  });

  test('with addons turned off', () => {
    const env = { NODE_OPTIONS: '--no-addons' };
    expect(use(install(), { env })).toEqual(failure('BINARY_UNUSABLE', /allows native addons/));
  });

  // The words are those of macOS's loader, as modelcontextprotocol/mcpb#229 reports them.
  test('in a runtime that refuses addons which it has not signed', () => {
    const before = "process.dlopen = () => { throw new Error('code signature in <> not valid for use in process') };";
    expect(use(install(), { before })).toEqual(failure('BINARY_UNUSABLE', /has signed.*installed Node/));
  });

  test('under Smart App Control', () => {
    const before =
      "process.dlopen = () => { throw new Error('An Application Control policy has blocked this file.') };";
    expect(use(install(), { before })).toEqual(failure('BINARY_UNUSABLE', /Smart App Control.*will not help/));
  });

  test('unpacked into an app with library validation', () => {
    const before = `await import('spawn-contained/embedded');
      process.dlopen = () => { throw new Error('code signature in <> not valid for use in process') };`;
    const env = { XDG_CACHE_HOME: tempDir(), LOCALAPPDATA: tempDir() };
    const result = use(install(), { before, env });
    expect(result).toEqual(failure('BINARY_UNUSABLE', /embedded unpacks.*disable-library-validation/));
    expect(result.message).not.toContain('Claude Desktop');
  });

  test.runIf(linux).for([
    ['Apple M2', 'for arm64'],
    ['Intel(R) Core(TM) i7', 'for x64'],
  ])('an x64 Node on macOS and an %s copies the keeper %s', async ([model, content]) => {
    const { folder } = install();
    for (const arch of ['x64', 'arm64']) {
      const prebuilds = join(folder, `prebuilds/darwin-${arch}`);
      mkdirSync(prebuilds);
      for (const name of [KEEPER, 'spawn-contained.node'])
        writeFileSync(join(prebuilds, name), `for ${arch}`, { mode: 0o755 });
    }
    const code = `Object.defineProperties(process, { platform: { value: 'darwin' }, arch: { value: 'x64' } });
      os.cpus = () => [{ model: '${model}' }];
      const [keeper, addon] = require('./dist/binaries.js').wrapperFiles();
      console.log(\`\${keeper[1]}, \${addon[1]}\`)`;
    const env = { npm_config_platform: 'darwin', npm_config_arch: 'x64' };
    expect((await run(node, script(code), { cwd: folder, env })).stdout).toBe(`${content}, for x64\n`);
  });

  test('on another OS', () => {
    const before = "Object.defineProperty(process, 'platform', { value: 'freebsd' });";
    expect(use(install(), { before })).toEqual(failure('UNSUPPORTED_PLATFORM', /freebsd.*Linux, macOS and Windows/));
  });

  test('on another processor', () => {
    const before = "Object.defineProperty(process, 'arch', { value: 'riscv64' });";
    expect(use(install(), { before })).toEqual(failure('UNSUPPORTED_PLATFORM', /riscv64.*from source/));
  });
});

// A plain folder stands in for the archive, which is how Electron presents one.
describe('inside app.asar', () => {
  test('the binaries come from app.asar.unpacked', () => {
    const installed = install('app.asar');
    const unpacked = installed.prebuilds.replace('app.asar', 'app.asar.unpacked');
    cpSync(installed.prebuilds, unpacked, { recursive: true });
    for (const file of [installed.addon, installed.keeper]) writeFileSync(file, 'inside the archive');
    expect(use(installed)).toEqual({ exitCode: 7, keeper: join(unpacked, KEEPER) });
  });

  test('a keeper that was left packed is named, with the setting that unpacks it', () => {
    const installed = install('app.asar');
    cpSync(installed.addon, installed.addon.replace('app.asar', 'app.asar.unpacked'));
    expect(use(installed)).toEqual(failure('BINARY_MISSING', `${KEEPER} cannot run.*asarUnpack`));
  });
});

describe.skipIf(process.platform === 'win32')('a keeper without its executable bit', () => {
  function damagedInstall() {
    const installed = install();
    chmodSync(installed.keeper, 0o644);
    const [cache, temporary] = ['cache', 'tmp'].map((name) => join(installed.base, name));
    for (const folder of [cache, temporary]) {
      mkdirSync(folder);
      chmodSync(folder, 0o1777);
    }
    return { ...installed, cache, temporary, env: { XDG_CACHE_HOME: cache, TMPDIR: temporary } };
  }

  test('gets it back', () => {
    const installed = damagedInstall();
    expect(use(installed, installed)).toEqual({ exitCode: 7, keeper: installed.keeper });
    expect(statSync(installed.keeper).mode & 0o777).toBe(0o755);
  });

  describe.runIf(process.getuid?.() === 0)("in another user's install", () => {
    const before = `process.setgid(${NOBODY}); process.setuid(${NOBODY});`;
    const below = (folder) => ({
      exitCode: 7,
      keeper: expect.stringContaining(`${folder}/spawn-contained-${NOBODY}/`),
    });

    test('runs from a copy in the cache, at the same path each time', () => {
      const installed = damagedInstall();
      const first = use(installed, { before, env: installed.env });
      expect(first).toEqual(below(installed.cache));
      expect(basename(first.keeper)).toBe(KEEPER);
      writeFileSync(first.keeper, 'damaged');
      expect(use(installed, { before, env: installed.env })).toEqual(first);
    });

    test('is copied again when the cache is cleaned under the harness', () => {
      const installed = damagedInstall();
      const after = "(await import('node:fs')).rmSync(keeper());";
      expect(use(installed, { before, after, env: installed.env })).toEqual(below(installed.cache));
    });

    test.for([
      ['a folder of another user', (path) => mkdirSync(path)],
      ['a link', (path) => symlinkSync(dirname(path), path)],
    ])('is not copied into %s', ([, occupy]) => {
      const installed = damagedInstall();
      occupy(join(installed.cache, `spawn-contained-${NOBODY}`));
      expect(use(installed, { before, env: installed.env })).toEqual(below(installed.temporary));
    });

    test('is an error that names the remedy when nothing is writable', () => {
      const installed = damagedInstall();
      for (const folder of [installed.cache, installed.temporary]) chmodSync(folder, 0o555);
      expect(use(installed, { before, env: installed.env })).toEqual(failure('BINARY_UNUSABLE', /EACCES.*chmod \+x/));
    });
  });

  test.runIf(spawnSync('unshare', ['--mount', 'true']).status === 0)('on a read-only mount runs from a copy', () => {
    const installed = damagedInstall();
    const launcher = [
      'unshare',
      '--mount',
      'sh',
      '-c',
      'mount --bind -o ro node_modules node_modules && exec "$@"',
      'sh',
    ];
    const result = use(installed, { launcher, env: installed.env });
    expect(result).toEqual({ exitCode: 7, keeper: expect.stringContaining(installed.cache) });
  });
});
