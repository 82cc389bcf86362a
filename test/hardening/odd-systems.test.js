// Each condition is made real with seccomp, mounts or users, inside a PID namespace of its own.
import { once } from 'node:events';
import { chmodSync, copyFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { containCommand } from 'spawn-contained';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isAlive, killAfterTest, linux, nextLine, node, quick, run, script, start } from '../support/index.js';
import { compile, isolated, printed, privileged } from '../support/native.js';
import { installForNobody, NOBODY } from '../support/nobody.js';

const { ENOSYS, EPERM } = constants.errno;
const CALLS = {
  pidfd: '424,434',
  close_range: '436',
  unshare: process.arch === 'x64' ? '272' : '97',
  prctl: process.arch === 'x64' ? '157' : '167',
};

const session = (options = {}, oddity = '') => ['test/hardening/fixtures/session.js', JSON.stringify(options), oddity];
const denying = async (calls, errno) => [await compile('deny'), String(errno), calls];
const clean = { members: 4, signalled: true, report: { endedBy: 'kill', terminated: 4, survivors: [] }, left: [] };

describe.runIf(privileged)('a tree is still ended', () => {
  test.each([
    ['no pidfd', CALLS.pidfd, ENOSYS],
    ['a filter that forbids pidfd and close_range', `${CALLS.pidfd},${CALLS.close_range}`, EPERM],
    ['no close_range', CALLS.close_range, ENOSYS],
  ])('with %s', async (_, calls, errno) => {
    expect(await printed(isolated([...(await denying(calls, errno)), node, ...session()]))).toMatchObject(clean);
  });

  test('with no children file', async () => {
    expect(await printed(isolated([node, ...session({}, 'no-children-file')]))).toMatchObject(clean);
  });

  test.each([{}, { isolation: 'namespace' }])(
    'by a harness that is pid 1, with no zombie left: %o',
    async (options) => {
      expect(await printed(isolated([node, ...session(options)], 'exec "$@"'))).toMatchObject(clean);
    },
  );

  test('by a harness that has closed its stdio', async () => {
    expect(await printed(isolated([node, ...session({}, 'closed-stdio')], '"$@" 3>&1; exit $?'))).toMatchObject(clean);
  });

  test('by a harness that ignores SIGCHLD', async () => {
    expect(await printed(isolated(['env', '--ignore-signal=CHLD', node, ...session()]))).toMatchObject(clean);
  });

  test('with hidepid, although its members are hidden', async () => {
    const { folder, runtime, remove } = installForNobody('test/hardening/fixtures');
    onTestFinished(remove);
    copyFileSync('/bin/sh', join(folder, 'hidden-sh'));
    chmodSync(join(folder, 'hidden-sh'), 0o711);
    const shell = `mount -t proc -o hidepid=2 proc /proc && setpriv --reuid ${NOBODY} --regid ${NOBODY} --clear-groups "$@"
      status=$?; pgrep 'sleep|hidden' && exit 9; exit $status`;
    const result = await printed(isolated([runtime, ...session({}, 'hidden')], shell, { cwd: folder }));
    expect(result).toMatchObject({ members: 1, report: { signal: 'SIGKILL', survivors: [] }, left: [] });
  });
});

describe.runIf(privileged)('the report names the cause', () => {
  test('of a member that we may not signal, whose child is still ended', async () => {
    const result = await printed(isolated(['setpriv', '--bounding-set', '-kill', node, ...session({}, 'foreign')]));
    expect(result).toMatchObject({ report: { endedBy: 'kill', survivors: [{ command: 'sleep 60' }] }, left: [] });
  });

  test('of a refused namespace, and nothing starts', async () => {
    const words = [...(await denying(CALLS.unshare, EPERM)), node, ...session({ isolation: 'namespace' })];
    const reason = expect.stringMatching(/unshare failed with EPERM/);
    expect(await printed(isolated(words))).toMatchObject({
      code: 'ERR_CONTAINED_ISOLATION_REFUSED',
      message: reason,
      capabilities: { guarantee: 'keeper', guarantees: { kernel: { available: false, reason } } },
      left: [],
    });
  });

  test('of a refused subreaper, and nothing starts', async () => {
    expect(await printed(isolated([...(await denying(CALLS.prctl, EPERM)), node, ...session()]))).toMatchObject({
      code: 'ERR_CONTAINED_SETUP_FAILED',
      message: expect.stringContaining('PR_SET_CHILD_SUBREAPER'),
      capabilities: { guarantee: null },
      left: [],
    });
  });

  test('of a /proc that belongs to another PID namespace', async () => {
    expect(await printed(isolated(['unshare', '--pid', '--fork', node, ...session()]))).toMatchObject({
      code: 'ERR_CONTAINED_SETUP_FAILED',
      message: expect.stringContaining('/proc'),
    });
  });
});

describe.runIf(linux)('without privileges', () => {
  test('with no pidfd, the wrapper still notices the death of a harness whose pipe lives on', async () => {
    const { command, args } = containCommand({ command: 'sh', args: ['-c', 'echo $$; exec sleep 60'] }, quick);
    const words = [...(await denying(CALLS.pidfd, ENOSYS)), command, ...args];
    const harness = start('sh', ['-c', `sh -c 'echo $$ >&2; exec sleep 60' | "$@"`, 'sh', ...words]);
    killAfterTest(Number(await nextLine(harness.stderr)));
    const root = killAfterTest(Number(await nextLine(harness.stdout)));
    harness.kill('SIGKILL');
    await expect.poll(() => isAlive(root)).toBe(false);
  });

  test('with no close_range, the root still gets only its own descriptors', async () => {
    // A descriptor that the addon's posix_spawn passes on, as it is not close-on-exec.
    const code = `require('spawn-contained').spawnContained('sh', ['-c', 'ls /proc/$$/fd'], { stdio: 'inherit' })`;
    const words = [...(await denying(CALLS.close_range, ENOSYS)), node, ...script(code)];
    expect((await run('bash', ['-c', '"$@" 200<package.json', 'bash', ...words])).stdout).toBe('0\n1\n2\n');
  });

  test('a lifeline that has leaked to another process does not keep the tree alive', async () => {
    const code = `const sockets = () => fs.readdirSync('/proc/self/fd').map(Number).filter((fd) => {
        try { return fs.fstatSync(fd).isSocket() } catch { return false } });
      const before = sockets();
      const child = require('spawn-contained').spawnContained('sleep', ['60'], { stdio: 'ignore', stdinGraceMs: 0 });
      const [lifeline] = sockets().filter((fd) => !before.includes(fd));
      const holder = child_process.spawn('sleep', ['60'], { stdio: ['ignore', 'ignore', 'ignore', lifeline] });
      console.log(child.pid, holder.pid);`;
    const harness = start(node, script(code));
    const [root, holder] = (await nextLine(harness.stdout)).split(' ').map((pid) => killAfterTest(Number(pid)));
    harness.kill('SIGKILL');
    await once(harness, 'exit');
    await expect.poll(() => isAlive(root)).toBe(false);
    expect(isAlive(holder)).toBe(true);
  });
});
