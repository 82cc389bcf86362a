import { fileURLToPath } from 'node:url';
import { ContainedStdioClientTransport } from 'spawn-contained/mcp';
import { onTestFinished } from 'vitest';

const SERVER = fileURLToPath(new URL('fixtures/server.js', import.meta.url));

export const HASTY = { stdinGraceMs: 0, termGraceMs: 0 };

/** A transport for the fixture server with these vices, and a record of all that it reports. */
export function prepare(vices = [], parameters = {}) {
  const transport = new ContainedStdioClientTransport({
    command: process.execPath,
    args: [SERVER, ...vices],
    ...parameters,
  });
  onTestFinished(() => transport.close());
  const replies = new Map();
  const probe = {
    transport,
    events: [],
    errors: [],
    messages: [],
    /** Resolves with the whole reply. */
    request(method, params = {}) {
      const id = replies.size;
      return new Promise((resolve, reject) => {
        replies.set(id, resolve);
        transport.send({ jsonrpc: '2.0', id, method, params }).catch(reject);
      });
    },
    /** Sends a request that may never be answered. */
    tell: (method, params = {}) => transport.send({ jsonrpc: '2.0', id: 'told', method, params }),
  };
  transport.onmessage = (message) => {
    probe.messages.push(message);
    replies.get(message.id)?.(message);
  };
  transport.onerror = (error) => {
    probe.events.push('error');
    probe.errors.push(error);
  };
  probe.closed = new Promise((resolve) => {
    transport.onclose = () => resolve(probe.events.push('close'));
  });
  return probe;
}

/** The same, started, and answering unless it is deaf. */
export async function open(vices = [], parameters = {}) {
  const probe = prepare(vices, parameters);
  await probe.transport.start();
  probe.child = probe.transport._process;
  if (!vices.includes('deaf')) await probe.request('ping');
  return probe;
}

/** Picks the real server's own processes out from among its launchers. */
export function everythingServers(processes) {
  return processes.filter(({ argv }) => /server-everything(.dist.index\.js)?$/.test(argv[1] ?? ''));
}
