// The demo's second half: a harness that lives on, and forgets its servers.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { Scope } from 'spawn-contained';
import { StdioClientTransport } from 'spawn-contained/mcp';
import { everything } from './everything.js';

const SERVERS = 3;

/** `show` is given a title and the processes of that moment. */
export async function forgetServers(show) {
  const scope = new Scope();
  const showAll = async (title) =>
    show(title, (await Promise.all(scope.trees().map((tree) => tree.processes()))).flat());
  const connect = async () => {
    const client = new Client({ name: 'demo', version: '1.0.0' });
    await client.connect(new StdioClientTransport({ ...everything, stderr: 'ignore', scope, idleTimeoutMs: 3000 }));
    return client;
  };
  const echo = (client) => client.callTool({ name: 'echo', arguments: { message: 'still here' } });

  console.log('new StdioClientTransport({ ...server, idleTimeoutMs: 3000 })');
  const clients = await Promise.all(Array.from({ length: SERVERS }, connect));
  await Promise.all(clients.map(echo));
  await showAll(`A live harness uses ${SERVERS} servers, and forgets them`);
  while (scope.trees().length > 0) await sleep(100);
  await showAll('Once they have been idle');
  const { content } = await echo(clients[0]);
  await showAll(`One more call gets "${content[0].text}"`);
  await scope.close();
}
