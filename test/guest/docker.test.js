import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { spawnContained } from 'spawn-contained';
import { expect, onTestFinished, test } from 'vitest';
import { nextLine, tempDir } from '../support/index.js';
import { engineCases, engineTools, SHORT, STUBBORN, watchOurProcesses } from './engine-cases.js';

const { container, harness } = engineTools('docker');

engineCases('docker');

/** Stands between a client and the guest's engine. `hold` may return a promise, for which a request then waits. */
async function slowEngine(hold) {
  const path = `${tempDir()}/engine.sock`;
  const proxy = createServer({ allowHalfOpen: true }, (client) => {
    const engine = connect('/var/run/docker.sock');
    let queue = Promise.resolve();
    client.on('data', (chunk) => {
      queue = queue.then(() => hold(String(chunk))).then(() => engine.write(chunk));
    });
    engine.pipe(client);
    for (const socket of [client, engine]) socket.on('error', () => {});
    onTestFinished(() => [client, engine].forEach((socket) => void socket.destroy()));
  });
  await once(proxy.listen(path), 'listening');
  onTestFinished(() => void proxy.close());
  return `--host=unix://${path}`;
}

test.for([
  ['create', /^POST \S*\/containers\/create/, ['--rm'], []],
  ['start', /^POST \S*\/start/, [], [expect.stringMatching(/^exited/)]],
])('a %s that the engine gets to only after the first look is undone', async ([, request, flags, left]) => {
  const [server, ours] = [container(STUBBORN, flags), watchOurProcesses()];
  let owner;
  let onLook;
  let wasHeld = false;
  const host = await slowEngine((text) => {
    if (/^GET \S*\/containers\/json/.test(text)) setTimeout(onLook, 500);
    if (!request.test(text)) return undefined;
    wasHeld = owner.kill('SIGKILL');
    return new Promise((resolve) => {
      onLook = resolve;
    });
  });
  owner = harness([host, ...server.args], { stdinGraceMs: 0, termGraceMs: 0 });
  await once(owner, 'exit');
  await expect.poll(server.state).not.toBe('');
  await expect.poll(ours).toEqual([]);
  expect(wasHeld).toBe(true);
  expect(await server.left()).toEqual(left);
});

test('an engine that hangs does not hang close(), and the report says so', async () => {
  let hangs = false;
  const host = await slowEngine(() => hangs && new Promise(() => {}));
  const child = spawnContained('docker', [host, ...container(STUBBORN).args], SHORT);
  await nextLine(child.stdout);
  hangs = true;
  expect(await child.close()).toMatchObject({ keeperLost: false, cleanupError: 'docker ps did not answer in time' });
});

test('a container whose client is killed still gets its SIGTERM', async () => {
  const server = container("trap 'sleep 1; exit 42' TERM; echo up; sleep 900 & wait", []);
  const child = spawnContained('docker', server.args, { stdinGraceMs: 500, termGraceMs: 30_000 });
  await nextLine(child.stdout);
  child.kill('SIGKILL');
  await child.closed;
  expect(await engineTools('docker').ask('inspect', '--format={{.State.ExitCode}}', server.name)).toBe('42');
});

test('one that is run with -d is not ours', async () => {
  const server = container(STUBBORN, ['--rm', '-d']);
  await spawnContained('docker', server.args, SHORT).closed;
  expect(await server.state()).toBe('running');
});

test('it is ended from a tree in a PID namespace', async () => {
  const server = container(STUBBORN);
  const child = spawnContained('docker', server.args, { ...SHORT, isolation: 'namespace' });
  await nextLine(child.stdout);
  expect(await child.close()).toMatchObject({ cleanupError: null });
  expect(await server.left()).toEqual([]);
});

// Its pid 1 outlives the leak, since Docker often records nothing of one that dies at once: see docs/containers.md.
test.for([
  ['runs out of memory', '(text=x; while :; do text=$text$text; done); code=$?; sleep 2; exit $code', 'memory'],
  ['only exits as if it had', 'exit 137', null],
])('the report of a container that %s', async ([, code, limitHit]) => {
  const child = spawnContained('docker', container(code).args, { limits: { memoryBytes: 2 ** 25 } });
  expect(await child.closed).toMatchObject({ exitCode: 137, limitHit });
});
