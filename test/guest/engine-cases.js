// What must hold with either engine.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { containCommand, spawnContained } from 'spawn-contained';
import { ContainedStdioClientTransport } from 'spawn-contained/mcp';
import { findServers } from 'spawn-contained/orphans';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { native } from '../../dist/native.js';
import { cli, nextLine, node, outcome, record, run, start } from '../support/index.js';
import { perTier } from '../support/tier.js';

export const IMAGE = 'localhost/busybox';
export const SHORT = { stdinGraceMs: 500, termGraceMs: 500 };
const AMPLE = { stdinGraceMs: 60_000, termGraceMs: 60_000 };
const LINGER = 'sleep 900 & wait';

/** Each says "up", and needs the graces and the stage beside it. A container's pid 1 ignores what it does not trap. */
export const SERVERS = {
  'exits on EOF': ['echo up; cat; echo bye', AMPLE, 'stdin'],
  'ignores EOF': [`trap 'echo bye; exit' TERM; echo up; ${LINGER}`, { ...AMPLE, stdinGraceMs: 500 }, 'term'],
  'ignores SIGTERM too': [`trap '' TERM; echo up; ${LINGER}`, SHORT, 'kill'],
};
export const [STUBBORN] = SERVERS['ignores SIGTERM too'];

let count = 0;

export function engineTools(engine) {
  const ask = async (...args) => (await promisify(execFile)(engine, args)).stdout.trim();
  return {
    ask,
    /** A command, and a view of what it has left. Its name is also its shell's, which shows in the process table. */
    container(code, flags = ['--rm'], name = `server-${++count}-x`) {
      const processes = () =>
        native()
          .listProcesses()
          .filter(({ argv }) => argv.includes(name));
      const state = () => ask('ps', '--all', `--filter=name=${name}`, '--format={{.State}}');
      onTestFinished(() => ask('rm', '--force', ...(engine === 'podman' ? ['--time=0'] : []), name).catch(() => {}));
      return {
        name,
        args: ['run', '-i', ...flags, '--name', name, IMAGE, 'sh', '-c', code, name],
        state,
        /** The engine is slow to ask, so its record comes last. */
        async left() {
          const running = processes().map(({ argv }) => argv.join(' '));
          return running.length > 0 ? running : [await state()].filter(Boolean);
        },
      };
    },
    /** A process that starts the command, with `spawnContained()` unless there are no options. */
    harness(args, options) {
      const spawn = options ? "require('spawn-contained').spawnContained" : "require('child_process').spawn";
      const settings = JSON.stringify({ ...options, stdio: ['pipe', 'inherit', 'ignore'] });
      return start(
        node,
        [
          '-e',
          `setTimeout(() => process.exit(99), 200000);
        console.error(${spawn}(process.env.ENGINE, JSON.parse(process.env.ARGS), ${settings}).pid)`,
        ],
        { env: { ...process.env, ENGINE: engine, ARGS: JSON.stringify(args) } },
      );
    },
  };
}

/** Keepers and cleanup processes that have started since. */
export function watchOurProcesses() {
  const list = () =>
    native()
      .listProcesses()
      .filter(({ argv }) => argv[0] === 'spawn-contained-keeper');
  const before = new Set(list().map(({ pid }) => pid));
  return () => list().filter(({ pid }) => !before.has(pid));
}

export function engineCases(engine) {
  const { ask, container, harness } = engineTools(engine);
  const bystander = () => ask('inspect', '--format={{.State.Running}}', 'bystander');

  beforeAll(async () => {
    const importing = `cd $(mktemp -d) && mkdir bin && cp /bin/busybox bin && for name in sh cat sleep sed; do
      ln -s busybox bin/$name; done && tar -c . | ${engine} import - ${IMAGE}`;
    await promisify(execFile)('sh', ['-c', importing]);
    await ask('run', '--detach', '--rm', '--name=bystander', IMAGE, 'sleep', '3000');
  });

  const ourProcesses = watchOurProcesses();
  afterAll(async () => {
    await vi.waitUntil(() => ourProcesses().length === 0, { timeout: 60_000, interval: 250 });
    if ((await bystander()) !== 'true') throw new Error('The bystander, of the same image, has been stopped');
  });

  describe.for(Object.entries(SERVERS))('a container that %s', ([, [code, graces, endedBy]]) => {
    test('gets its graces, and has gone when close() resolves', async () => {
      const server = container(code);
      const child = spawnContained(engine, server.args, graces);
      const ending = outcome(child);
      await nextLine(child.stdout);
      expect(await child.close()).toMatchObject({
        survivors: [],
        cleanupError: null,
        ...(endedBy === 'kill' && { endedBy }),
      });
      expect(await server.left()).toEqual([]);
      expect((await ending).stdout).toBe(endedBy === 'kill' ? 'up\n' : 'up\nbye\n');
      expect(await bystander()).toBe('true');
    });

    test('goes when its harness is killed', async () => {
      const server = container(code);
      const owner = harness(server.args, graces);
      await nextLine(owner.stdout);
      owner.kill('SIGKILL');
      await expect.poll(server.left).toEqual([]);
      expect(await bystander()).toBe('true');
    });
  });

  test("without containment, or with daemons: 'spare', it outlives a killed harness", async () => {
    const servers = [undefined, { ...SHORT, daemons: 'spare' }, SHORT].map((options) => ({
      ...container(STUBBORN),
      options,
    }));
    const owners = servers.map(({ args, options }) => harness(args, options));
    await Promise.all(owners.map(({ stdout }) => nextLine(stdout)));
    for (const owner of owners) owner.kill('SIGKILL');
    await expect.poll(servers.pop().left).toEqual([]);
    for (const { state } of servers) expect(await state()).toMatch(/^(running|Up)/);
  });

  test('a harness that is killed at any moment of the start leaves nothing', async () => {
    const timed = harness(container(STUBBORN).args, SHORT);
    await nextLine(timed.stderr);
    const began = performance.now();
    await nextLine(timed.stdout);
    const startMs = performance.now() - began;
    timed.kill('SIGKILL');

    const ours = watchOurProcesses();
    const moments = perTier(4, 4, 16);
    const servers = Array.from({ length: moments }, () => container(STUBBORN));
    for (const [index, { args }] of servers.entries()) {
      const owner = harness(args, { stdinGraceMs: 0, termGraceMs: 0 });
      await nextLine(owner.stderr);
      await sleep((startMs * (index + 1)) / (moments + 1));
      owner.kill('SIGKILL');
      await sleep(startMs);
    }
    await expect.poll(ours).toEqual([]);
    for (const { left } of servers) expect(await left()).toEqual([]);
  });

  test('one without --rm is stopped, and kept', async () => {
    const server = container(STUBBORN, []);
    const child = spawnContained(engine, server.args, SHORT);
    await nextLine(child.stdout);
    expect(await child.close()).toMatchObject({ cleanupError: null });
    expect(await server.left()).toEqual([expect.stringMatching(/^exited/i)]);
  });

  test("a name that is taken fails the start, and that name's container lives", async () => {
    const child = spawnContained(engine, ['run', '-i', '--rm', '--name=bystander', IMAGE, 'cat'], SHORT);
    expect(await child.closed).toMatchObject({ exitCode: 125, cleanupError: null });
    expect(await bystander()).toBe('true');
  });

  test('it goes when the wrapper is killed, and when the keeper is', async () => {
    const [wrapped, held] = [container(STUBBORN), container(STUBBORN)];
    const { command, args } = containCommand({ command: engine, args: wrapped.args }, SHORT);
    const wrapper = start(command, args);
    const child = spawnContained(engine, held.args, SHORT);
    await Promise.all([wrapper, child].map(({ stdout }) => nextLine(stdout)));
    wrapper.kill('SIGKILL');
    process.kill(record(child.pid).ppid, 'SIGKILL');
    for (const { left } of [wrapped, held]) await expect.poll(left).toEqual([]);
  });

  test('it goes when its server sleeps, and the wake can use its name again', async () => {
    const answers = `sed -n 's/.*"id":\\([^,}]*\\).*/{"jsonrpc":"2.0","id":\\1,"result":{"protocolVersion":"2025-11-25"}}/p'`;
    const server = container(`while read -r line; do echo "$line" | ${answers}; done; ${LINGER}`);
    const transport = new ContainedStdioClientTransport({
      command: engine,
      args: server.args,
      ...SHORT,
      idleTimeoutMs: 500,
    });
    onTestFinished(() => transport.close());
    const request = (id, method) =>
      new Promise((resolve) => {
        transport.onmessage = resolve;
        transport.send({ jsonrpc: '2.0', id, method, params: {} });
      });
    await transport.start();
    await request(1, 'initialize');
    await transport.send({ jsonrpc: '2.0', method: 'notifications/initialized' });
    await expect.poll(() => transport.pid).toBeNull();
    expect(await server.left()).toEqual([]);
    expect(await request(2, 'tools/call')).toMatchObject({ id: 2, result: {} });
  });

  test('its limits go to the engine, but for one that the command sets itself', async () => {
    const server = container('cd /sys/fs/cgroup; cat memory.max memory.swap.max cpu.max pids.max', [
      '--rm',
      '--pids-limit',
      '77',
    ]);
    const child = spawnContained(engine, server.args, { limits: { memoryBytes: 2 ** 26, cpuPercent: 250, tasks: 50 } });
    expect(child.enforcement).toBe('kernel');
    expect((await outcome(child)).stdout).toBe(`${2 ** 26}\n0\n250000 100000\n77\n`);
    await child.closed;
  });

  test("`ps` lists what nobody is left to end, and `reap` ends that, and not a live harness's or a copy", async () => {
    const live = container(STUBBORN);
    const child = spawnContained(engine, live.args, SHORT);
    onTestFinished(() => child.close());
    await nextLine(child.stdout);

    const [removed, kept, ours] = [container(STUBBORN), container(STUBBORN, []), watchOurProcesses()];
    const owners = [removed, kept].map(({ args }) => harness(args, SHORT));
    await Promise.all(owners.map(({ stdout }) => nextLine(stdout)));
    const doomed = [...ours(), ...owners.map(({ pid }) => record(pid))];
    for (const signal of [19, 9]) for (const one of doomed) native().signalProcess(one, signal);
    await Promise.all(owners.map((owner) => once(owner, 'exit')));
    await ask('commit', '--pause=false', removed.name, 'localhost/snapshot');
    const copy = container(STUBBORN);
    await ask('run', '--detach', '--rm', `--name=${copy.name}`, 'localhost/snapshot', 'sleep', '900');

    const { containers } = await findServers();
    expect(containers.toSorted((a, b) => b.autoRemove - a.autoRemove)).toMatchObject([
      { engine, name: removed.name, status: 'orphaned', autoRemove: true },
      { engine, name: kept.name, status: 'orphaned', autoRemove: false },
    ]);
    expect((await run(node, [cli, 'ps'])).stdout).toMatch(new RegExp(`${engine} \\w{12}  orphaned .* ${kept.name}`));
    expect((await run(node, [cli, 'reap'])).stdout).toMatch(/Would end .*2 orphaned containers/);
    expect(await run(node, [cli, 'reap', '--yes', '--term-grace-ms=500'])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Ended .*2 orphaned containers/),
    });
    expect(await removed.left()).toEqual([]);
    expect(await kept.left()).toEqual([expect.stringMatching(/^exited/i)]);
    for (const { state } of [live, copy]) expect(await state()).toMatch(/^(running|Up)/);
  });

  test('a container of an image that was committed from ours has our label, and lives', async () => {
    // Telling the two apart takes ten commands, which in a guest can outlast the deadline that short graces give.
    const [code, graces] = SERVERS['ignores EOF'];
    const [server, copy] = [container(code), container(code)];
    const child = spawnContained(engine, server.args, graces);
    await nextLine(child.stdout);
    await ask('commit', '--pause=false', server.name, 'localhost/committed');
    await ask('run', '--detach', '--rm', `--name=${copy.name}`, 'localhost/committed', 'sleep', '900');
    expect(await ask('inspect', '--format={{.Config.Labels}}', copy.name)).toMatch(/spawn-contained\.tree/);
    // With no client to pass SIGTERM on, only the cleanup can end ours.
    child.kill('SIGKILL');
    expect(await child.closed).toMatchObject({ cleanupError: null });
    expect(await server.left()).toEqual([]);
    expect(await copy.state()).toMatch(/^(running|Up)/);
  });
}
