import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { hostileServer, shapes } from 'spawn-contained/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { native } from '../../dist/native.js';
import { darwin, idle, isAlive, linux, node, record, script, start, windows } from '../support/index.js';

function prepare(shape, options) {
  const server = hostileServer(shape, options);
  onTestFinished(() => server.cleanUp());
  return server;
}

async function running(shape, options) {
  const server = prepare(shape, options);
  const root = start(server.command, server.args);
  await server.ready();
  return { server, root };
}

test.for(shapes)("%s serves the SDK's client, and is cleaned up", async (shape) => {
  const server = prepare(shape);
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command: server.command, args: server.args }));
  expect(await client.listTools()).toEqual({ tools: [] });
  await server.ready();
  const processes = await server.processes();
  expect(processes).not.toEqual([]);

  await server.cleanUp();
  expect(processes.filter(({ pid }) => isAlive(pid))).toEqual([]);
  expect(await server.processes()).toEqual([]);
});

test('cleanUp() waits for a process that has lost its command line but has not ended', async () => {
  const { server, root } = await running('ignores-eof');
  const dying = { ...record(root.pid), argv: [] };
  const { listProcesses } = native();
  let looksLeft = 10;
  const slowDeath = vi.spyOn(native(), 'listProcesses').mockImplementation((...args) => {
    const records = listProcesses(...args);
    const isIntact = records.some(({ pid, argv }) => pid === root.pid && argv.length > 0);
    return isIntact || looksLeft-- <= 0 ? records : [...records.filter(({ pid }) => pid !== root.pid), dying];
  });
  onTestFinished(() => slowDeath.mockRestore());
  await server.cleanUp();
  expect(isAlive(root.pid)).toBe(false);
});

test.concurrent.for(shapes)('%s ends itself after its lifetime', async (shape, { expect, onTestFinished }) => {
  // The tree must be built within its lifetime, while other test files keep every core busy.
  const server = hostileServer(shape, { lifetimeMs: windows ? 15_000 : 10_000 });
  onTestFinished(() => server.cleanUp());
  spawn(server.command, server.args);
  await server.ready();
  expect(await server.survivors({ settleMs: 50_000 })).toEqual([]);
});

test.for(['wide', 'deep'])('%s has its whole crowd once it is ready', async (shape) => {
  const { server } = await running(shape);
  const size = windows ? 7 : darwin ? 42 : 202;
  await expect.poll(async () => (await server.processes()).length).toBe(size);
  const parents = new Set((await server.processes()).map(({ ppid }) => ppid));
  const levels = { wide: windows ? 2 : 3, deep: size };
  expect(parents.size).toBe(levels[shape]);
});

test.skipIf(windows)('the daemon has no environment, and neither the parent nor the session of the root', async () => {
  const { server, root } = await running('daemon');
  const daemon = (await server.processes()).find(({ pid }) => pid !== root.pid);
  expect(native().readEnvironment(daemon.pid)).toEqual([]);
  expect(daemon.ppid).not.toBe(root.pid);
  expect(record(daemon.pid).sid).not.toBe(record(root.pid).sid);
});

test.runIf(linux)('the stopped root is stopped', async () => {
  const { root } = await running('stopped');
  await expect.poll(() => readFileSync(`/proc/${root.pid}/status`, 'utf8')).toMatch(/State:\s+T/);
});

test.skipIf(windows)('a signal makes forks-on-signal leave a new process', async () => {
  const { server, root } = await running('forks-on-signal');
  expect(await server.processes()).toHaveLength(1);
  root.kill();
  await expect.poll(() => root.exitCode).toBe(0);
  expect(await server.processes()).toHaveLength(1);
});

test('no look misses a process that keeps changing its pid', async () => {
  const { server, root } = await running('keeps-forking');
  root.kill('SIGKILL');
  await expect.poll(() => isAlive(root.pid)).toBe(false);
  const pids = new Set();
  while (pids.size < (windows ? 4 : 60)) {
    const processes = await server.processes();
    expect(processes).not.toEqual([]);
    for (const { pid } of processes) pids.add(pid);
  }
});

test('nor does a look that is far slower than the forks', async () => {
  const { server, root } = await running('keeps-forking');
  root.kill('SIGKILL');
  await expect.poll(() => isAlive(root.pid)).toBe(false);
  const { listProcesses } = native();
  const slow = vi.spyOn(native(), 'listProcesses').mockImplementation(() => {
    const pids = listProcesses().map(({ pid }) => pid);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
    return listProcesses(pids);
  });
  onTestFinished(() => slow.mockRestore());
  expect(await server.survivors({ settleMs: 0 })).not.toEqual([]);
});

test('it leaves alone another server, and a process that only mentions its command', async () => {
  const [mine, other] = [await running('ignores-eof'), await running('ignores-eof')];
  const mention = start(node, [...script(idle), ...mine.server.args]);
  expect((await mine.server.processes()).map(({ pid }) => pid)).toEqual([mine.root.pid]);
  await mine.server.cleanUp();
  expect([mine.root, other.root, mention].map(({ pid }) => isAlive(pid))).toEqual([false, true, true]);
});

test('ready() counts the copies that run, and says so when too few do', async () => {
  const { server } = await running('ignores-eof');
  await expect(server.ready({ trees: 2, timeoutMs: 100 })).rejects.toThrow(/'ignores-eof' server was not ready/);
  start(server.command, server.args);
  await server.ready({ trees: 2 });
  expect(await server.survivors({ settleMs: 0 })).toHaveLength(2);
});

test('a bad shape or option is named', async () => {
  expect(() => hostileServer('gentle')).toThrow(/shape must be "exits-on-eof" or .* Received 'gentle'/);
  expect(() => hostileServer()).toThrow(/shape must be/);
  expect(() => hostileServer('wide', { lifetimeMs: -1 })).toThrow(/lifetimeMs/);
  await expect(prepare('wide').ready({ trees: 0 })).rejects.toThrow(/trees must be a positive integer/);
});
