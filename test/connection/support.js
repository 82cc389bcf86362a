import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { containCommand } from 'spawn-contained';
import { ContainedStdioClientTransport } from 'spawn-contained/mcp';
import { onTestFinished, vi } from 'vitest';
import { childrenOf, isAlive, node, start, tempDir } from '../support/index.js';

export const WAYS = ['transport', 'wrapper'];
export const IDLE_MS = 100;
export const MODERN = { _meta: { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' } };
export const INITIALIZE = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 't', version: '1' } };

export const until = (condition) => vi.waitUntil(condition, { timeout: 40_000, interval: 10 });

/** Long enough for a server that was going to sleep to have been told so. */
export const severalTimeouts = () => sleep(5 * IDLE_MS);

/** Windows gives a program a console host, which it ends by itself, a moment after that program. */
const startedBy = (pid) => childrenOf(pid).filter(({ name }) => !/^conhost/i.test(name));

export const descendantsOf = (pid) => startedBy(pid).flatMap((child) => [child.pid, ...descendantsOf(child.pid)]);

/** Whether a wrapper has neither a relay nor a server. */
export const isAlone = (pid) => startedBy(pid).length === 0;

/** The fixture server's command, and a view of what its processes have been through. */
export function fixture(plan = {}) {
  const folder = tempDir();
  const journal = () => {
    const file = join(folder, 'journal');
    return existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1).map(JSON.parse) : [];
  };
  const server = {
    command: { command: node, args: [fileURLToPath(new URL('fixtures/server.js', import.meta.url)), folder] },
    journal,
    plan: (next) => writeFileSync(join(folder, 'plan.json'), JSON.stringify(next)),
    pids: () => journal().flatMap(({ pid, started }) => (started ? pid : [])),
    living: () => [...new Set(journal().map(({ pid }) => pid))].filter(isAlive),
    /** Whether the latest server has been told to end. */
    sawEof: () => journal().some(({ pid, sawEof }) => sawEof && pid === server.pids().at(-1)),
    /** What the server of that number was sent, or all of them. */
    lines: (index) =>
      journal().flatMap(({ pid, line }) => ((index === undefined || pid === server.pids()[index]) && line) || []),
    received: (index) => server.lines(index).map((line) => JSON.parse(line)),
  };
  server.plan(plan);
  return server;
}

async function throughTransport(client, command, options) {
  const transport = new ContainedStdioClientTransport({ ...command, stderr: 'pipe', ...options });
  onTestFinished(() => transport.close());
  transport.stderr.on('data', client.onStderr);
  transport.onmessage = client.onMessage;
  transport.onerror = (error) => client.errors.push(error);
  const closed = new Promise((resolve) => {
    transport.onclose = resolve;
  });
  await transport.start();
  return {
    transport,
    closed,
    write: (message) => transport.send(message),
    close: () => transport.close(),
    isAsleep: () => transport.pid === null,
  };
}

function throughWrapper(client, command, { env, ...options }) {
  const wrapped = containCommand(command, options);
  const wrapper = start(wrapped.command, wrapped.args, { env });
  const closed = new Promise((resolve) => wrapper.on('close', (code, signal) => resolve(signal ?? code)));
  wrapper.stdin.on('error', () => {});
  wrapper.stderr.on('data', client.onStderr);
  createInterface({ input: wrapper.stdout }).on('line', (line) => {
    client.lines.push(line);
    if (/^\{.*\}$/.test(line)) client.onMessage(JSON.parse(line));
  });
  return {
    wrapper,
    closed,
    write: async (message) => void wrapper.stdin.write(`${JSON.stringify(message)}\n`),
    close() {
      wrapper.stdin.end();
      return closed;
    },
    isAsleep: () => isAlone(wrapper.pid),
  };
}

/** A bare client that records everything. Unless `era` is given, it shakes hands. */
export async function connect(way, { plan, era = 'legacy', server = fixture(plan), ...options } = {}) {
  const waiting = new Map();
  const client = {
    server,
    messages: [],
    lines: [],
    errors: [],
    stderr: '',
    onStderr(chunk) {
      client.stderr += chunk;
    },
    onMessage(message) {
      client.messages.push(message);
      if (!message.method) waiting.get(message.id)?.(message);
    },
    send: (message) => client.write({ jsonrpc: '2.0', ...message }),
    /** Resolves with the whole reply, and has the request's `id`. */
    request(method, params = {}) {
      const id = waiting.size;
      const reply = new Promise((resolve, reject) => {
        waiting.set(id, resolve);
        client.send({ id, method, params: era === 'modern' ? { ...MODERN, ...params } : params }).catch(reject);
      });
      return Object.assign(reply, { id });
    },
    cancel: (requestId) => client.send({ method: 'notifications/cancelled', params: { requestId } }),
    /** Has the server write a message of its own. */
    say: (message) => client.request('say', { text: `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n` }),
    pid: async () => (await client.request('describe')).result.pid,
    notifications: () => client.messages.filter(({ id }) => id === undefined),
    asleep: () => until(() => client.isAsleep() && server.living().length === 0),
  };

  onTestFinished(() => until(() => server.living().length === 0));
  const settings = { idleTimeoutMs: IDLE_MS, stdinGraceMs: 5000, ...options };
  Object.assign(
    client,
    await (way === 'transport' ? throughTransport : throughWrapper)(client, server.command, settings),
  );
  if (era === 'legacy') {
    await client.request('initialize', INITIALIZE);
    await client.send({ method: 'notifications/initialized' });
  }
  return client;
}
