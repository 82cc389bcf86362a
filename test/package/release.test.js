// Upgrades from the latest release, which is built from the checkout's history.
import { spawnSync } from 'node:child_process';
import { cpSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { cachedFolder } from '../../scripts/cache.js';
import { cacheDir, root } from '../../scripts/toolchain.js';
import { askerOf, newHome, servers } from '../configs/support.js';
import { fixture, INITIALIZE, isAlone, until } from '../connection/support.js';
import { linux, node, run, start, tempDir } from '../support/index.js';
import { exec } from './support.js';

const RELEASE = '03aa898';
const hasHistory = spawnSync('git', ['cat-file', '-e', RELEASE], { cwd: root }).status === 0;
let built;

/** Puts the package that was built in `source` at `folder`, in place of what was there. */
function installFrom(source, folder) {
  rmSync(folder, { recursive: true, force: true });
  const binaries = ['spawn_contained.node', 'spawn-contained-keeper'].map((name) => `build/Release/${name}`);
  for (const path of ['package.json', 'dist', ...binaries]) {
    cpSync(join(source, path), join(folder, path), { recursive: true });
  }
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
  return [join(folder, 'dist/cli/bin.cjs')];
}

/** Starts a server, and waits until it sleeps. The result wakes it. */
async function putToSleep({ command, args }, server) {
  const wrapper = start(command, args);
  const ask = askerOf(wrapper);
  await ask('initialize', INITIALIZE);
  await until(() => isAlone(wrapper.pid));
  return async () => {
    const before = server.pids().length;
    expect((await ask('describe')).pid).toBe(server.pids()[before]);
    wrapper.stdin.end();
    await until(() => wrapper.exitCode === 0);
  };
}

// A shallow clone or a tarball lacks the release's sources.
describe.runIf(linux && hasHistory)(`after an upgrade from ${RELEASE}`, () => {
  beforeAll(async () => {
    built = await cachedFolder(cacheDir(`release-${RELEASE}-${process.versions.node}`), async (folder) => {
      await exec(['sh', '-c', `git archive ${RELEASE} | tar -x -C "$1"`, 'sh', folder], root);
      symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
      await exec(['npm', 'run', 'build'], folder, { maxBuffer: 2 ** 26 });
    });
  });

  test('its entry runs, is moved over and unwraps to the original bytes, and its sleeping server wakes', async () => {
    const server = fixture();
    const original = servers({ a: server.command });
    const user = newHome({ '.claude.json': original });
    const entry = () => user.servers('.claude.json').a;
    const folder = join(tempDir(), 'spawn-contained');
    user.cli = installFrom(built, folder);
    await user.run('wrap', '--yes', '--idle-timeout=100ms', '--max-memory=2G', '--daemons=spare');
    const old = entry();
    const wakeOld = await putToSleep(old, server);

    installFrom(root, folder);
    expect((await user.status()).totals).toMatchObject({ protected: 1, broken: 0 });
    expect((await user.run('wrap', '--yes')).stdout).toContain('updated');
    const kept = old.args.filter((word) => !word.startsWith('--relay='));
    expect(entry()).toEqual({ command: user.wrapper, args: kept });
    await wakeOld();
    for (const each of [old, entry()]) await (await putToSleep(each, server))();

    await user.run('unwrap', '--yes');
    expect(user.read('.claude.json')).toBe(original);
  });

  test('a server that sleeps behind the wrapper in node_modules wakes', async () => {
    const server = fixture();
    const folder = join(tempDir(), 'spawn-contained');
    installFrom(built, folder);
    const code = `JSON.stringify(require('./dist').containCommand(${JSON.stringify(server.command)}, { idleTimeoutMs: 100 }))`;
    const wake = await putToSleep(JSON.parse((await run(node, ['-p', code], { cwd: folder })).stdout), server);
    installFrom(root, folder);
    await wake();
  });
});
