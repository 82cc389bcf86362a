// What we ask of an engine, on every system. Node plays the client: under the engine's name, it runs a script for each verb.
import { copyFileSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { StdioClientTransport as SdkTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { containCommand, spawnContained } from 'spawn-contained';
import { StdioClientTransport } from 'spawn-contained/mcp';
import { expect, test } from 'vitest';
import { nextLine, node, outcome, script, start, tempDir, windows } from '../support/index.js';
import { atLeast } from '../support/tier.js';

const ID = '0123456789ab';
const GRACES = { stdinGraceMs: 20_000, termGraceMs: 1500 };

// Windows cannot delete a link to a program that is running.
const link = (program) => (windows ? copyFileSync : symlinkSync)(node, program);

function engine(name = 'docker', state = {}) {
  const cwd = tempDir();
  const command = join(cwd, windows ? `${name}.exe` : name);
  link(command);
  for (const verb of ['run', 'container', 'compose', 'ps', 'images', 'wait', 'stop', 'rm']) {
    copyFileSync(new URL('fixtures/engine.cjs', import.meta.url), join(cwd, verb));
  }
  writeFileSync(join(cwd, 'state.json'), JSON.stringify(state));
  const calls = () => readFileSync(join(cwd, 'journal'), 'utf8').trim().split('\n').map(JSON.parse);
  const options = { cwd, env: { ...process.env, SECRET: 'ours' } };
  /** `ENGINE` in a line stands for the client, which otherwise comes first. */
  const launch = (line, containment) => {
    const words = (line.includes('ENGINE') ? line : `ENGINE ${line}`).split(' ');
    const [file, ...args] = words.map((word) => word.replace('ENGINE', command));
    return spawnContained(file, args, { ...options, ...GRACES, ...containment });
  };
  return {
    command,
    cwd,
    calls,
    status: () => JSON.parse(readFileSync(join(cwd, 'state.json'), 'utf8')).status,
    start: launch,
    close: (line, containment) => launch(line, containment).close(),
    async serve(line) {
      const transport = new StdioClientTransport({ command, args: line.split(' '), cwd, ...GRACES });
      await transport.start();
      await transport.close();
    },
    wrap(line, containment) {
      const wrapped = containCommand({ command, args: line.split(' ') }, { ...GRACES, ...containment });
      const wrapper = start(wrapped.command, wrapped.args, options);
      wrapper.stdout.once('data', () => wrapper.stdin.end());
      return outcome(wrapper);
    },
  };
}

test.for([
  ['run -i --rm image', undefined],
  ['container run --rm -it -e A=b -v /a:/b image', undefined],
  ['run --detach=false -d=0 --rm=true image', undefined],
  ['run -ed --rm=1 image -d', undefined],
  ['run --pids-limit -1 --a-newer-switch --rm image', undefined],
  ['run -i image --rm', 'exited'],
  ['run --rm --rm=false image', 'exited'],
  ['run --entrypoint sh image server --rm -d', 'exited'],
])('after `%s` the container is left as %s', async ([line, status]) => {
  const docker = engine();
  expect(await docker.close(line)).toMatchObject({ exitCode: 0, cleanupError: null });
  expect(docker.status()).toBe(status);
});

test.for([
  ['docker', 'run -d --rm image'],
  ['docker', 'run -itd image'],
  ['docker', 'run --name a --detach image'],
  ['docker', 'run --a-newer-switch -d image'],
  ['docker', 'compose run --rm service'],
  ['docker', 'run --help'],
  ['dockerd', 'run --rm image'],
  ['docker', 'run --rm image', { daemons: 'spare' }],
])('`%s %s` with %j runs as it is, and nothing else does', async ([name, line, options]) => {
  const docker = engine(name);
  await docker.close(line, options);
  expect(docker.calls().map(({ words }) => words.join(' '))).toEqual([line]);
});

test.for(['docker', 'podman'])('%s is asked by our label alone, with the same flags and environment', async (name) => {
  const client = engine(name);
  await client.close('--title=a run -i --rm image -x', { label: 'a "label", of the user' });
  const [started, ...cleanup] = client.calls();
  const tree = `spawn-contained.tree=${started.marker.replace(/a "label.*/, '')}`;
  const cleanupProcess = expect.stringMatching(/^--label=spawn-contained\.janitor=[1-9]\d*:\d+:\d+$/);
  expect(started.words).toEqual(['run', `--label=${tree}`, cleanupProcess, '-i', '--rm', 'image', '-x']);
  const listing = (verb) => [verb, '--all', '--quiet', `--filter=label=${tree}`];
  expect(cleanup.map(({ words }) => words)).toEqual([
    listing('ps'),
    listing('images'),
    ['wait', ID],
    ['stop', '-t', '2', ID],
    ['rm', '--force', '--volumes', ID],
    listing('ps'),
  ]);
  for (const call of cleanup) expect(call).toEqual({ flags: ['--title=a'], words: call.words, secret: 'ours' });
});

test.for([
  ['podman', 'run --rmi image'],
  ['podman-remote', 'run --rm image'],
  ['podman', 'run --trace --rm image'],
  ...(windows ? [] : [['docker', 'env -u X SECRET=theirs ENGINE run --rm image', 'theirs']]),
])('`%s %s` is held', async ([name, line, secret = 'ours']) => {
  const client = engine(name);
  expect(await client.close(line)).toMatchObject({ exitCode: 0, cleanupError: null });
  expect(client.status()).toBeUndefined();
  expect(new Set(client.calls().map((call) => call.secret))).toEqual(new Set([secret]));
});

test.skipIf(windows).for([
  ['--trace run --rm image', '--trace'],
  ['run --root X --rm --runroot=Y -e A image --root Z', '--root X --runroot=Y'],
  ['--url U container --root X run image', '--url U --root X'],
])('the cleanup of `podman %s` has the flags `%s`', async ([line, flags]) => {
  const folder = tempDir();
  writeFileSync(join(folder, 'podman'), '#!/bin/sh\necho "$@" >>calls', { mode: 0o755 });
  await spawnContained(join(folder, 'podman'), line.split(' '), { cwd: folder }).closed;
  expect(readFileSync(join(folder, 'calls'), 'utf8').split('\n')[1]).toMatch(new RegExp(`^${flags} ps `));
});

test.for([
  ['image', undefined],
  ['image-snapshot', 'running'],
])('if the engine refuses `images`, a container of %s is left as %s', async ([image, status]) => {
  const docker = engine('docker', { refuses: 'images', image });
  expect(await docker.close('run --rm image')).toMatchObject({ cleanupError: null });
  expect(docker.status()).toBe(status);
});

test("limits go to the engine, and a command's own stand", async () => {
  const docker = engine();
  const options = { daemons: 'spare', limits: { memoryBytes: 2 ** 30, tasks: 9, cpuPercent: 50 } };
  await docker.close('run image', options);
  await docker.close('run -m1g --cpus 2 --pids-limit=5 image', options);
  expect(docker.calls().map(({ words }) => words.join(' '))).toEqual([
    'run --cpu-period=100000 --cpu-quota=50000 --pids-limit=9 --memory=1073741824 --memory-swap=1073741824 image',
    'run -m1g --cpus 2 --pids-limit=5 image',
  ]);
});

test("an engine's refusal is in the report, as text", async () => {
  expect(await engine('podman', { refuses: 'ps' }).close('run image')).toMatchObject({
    exitCode: 0,
    cleanupError: 'podman ps failed: permission ?[31mdenied',
  });
});

test.for([{}, { onServerExit: 'restart' }])('the wrapper with %j ends it, or says why not', async (options) => {
  const docker = engine();
  expect(await docker.wrap('run --rm image', options)).toMatchObject({ code: 0, stderr: '' });
  expect(docker.status()).toBeUndefined();
  expect(await engine('docker', { refuses: 'ps' }).wrap('run --rm image', options)).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/container may be left: docker ps failed: permission/),
  });
});

test.for(['transport', 'relay'])(
  "Podman's container is stopped through the %s, though it refuses `images`",
  async (way) => {
    const podman = engine('podman-remote', { refuses: 'images', image: 'image' });
    await (way === 'relay'
      ? podman.wrap('run --rmi image', { idleTimeoutMs: 60_000 })
      : podman.serve('run --rmi image'));
    expect(podman.calls().map(({ words }) => words[0])).toContain('stop');
    expect(podman.status()).toBeUndefined();
  },
);

test.for([
  ['is stopped behind the wrapper', containCommand, undefined],
  ['control: runs on without it', (server) => server, 'running'],
])("a container that ignores EOF, closed by the SDK's own transport, %s", async ([, wrap, status]) => {
  const { command, cwd, ...docker } = engine('docker', { ignoresEof: true });
  const transport = new SdkTransport(wrap({ command, args: ['run', '-i', '--rm', 'image'], cwd }));
  await transport.start();
  await expect.poll(docker.status).toBe('running');
  await transport.close();
  await expect.poll(docker.status).toBe(status);
});

test('a container is stopped after its harness has crashed', async () => {
  const { command, cwd, ...docker } = engine('docker', { ignoresEof: true });
  const call = JSON.stringify([command, ['run', '-i', '--rm', 'image'], { cwd, stdinGraceMs: 100 }]);
  const harness = start(
    node,
    script(`require('spawn-contained').spawnContained(...${call}).stdout.pipe(process.stdout)`),
  );
  await nextLine(harness.stdout);
  harness.kill('SIGKILL');
  await expect.poll(docker.status).toBeUndefined();
});

test.runIf(atLeast('ci') || windows)('a container that appears after its wrapper has exited is stopped', async () => {
  const docker = engine('docker', { ignoresEof: true, startsLate: true });
  await docker.wrap('run --rm image', { stdinGraceMs: 0 });
  await expect.poll(docker.status).toBeUndefined();
});

test.runIf(atLeast('ci'))('close() gives up on an engine that refuses to stop the container', async () => {
  const { cleanupError } = await engine('docker', { refuses: 'stop' }).close('run image');
  expect(cleanupError).toMatch(/^container 0123456789ab is still there\. docker stop failed: permission/);
});

test.runIf(atLeast('ci'))(
  'the owner is served while the engine hangs, and the container is stopped after the report',
  async () => {
    const docker = engine('docker', { hangs: true });
    const child = docker.start('run --rm image');
    const closed = child.close();
    await expect.poll(() => child.exitCode === 0 && docker.calls().length).toBe(2);
    expect(await Promise.race([child.processes(), closed])).toEqual([]);
    // Had the answer waited for the engine, the report would be here too.
    expect(await Promise.race([closed, sleep(500, 'open')])).toBe('open');
    expect((await closed).cleanupError).toBe('docker ps did not answer in time');
    await expect.poll(docker.status).toBeUndefined();
  },
);
