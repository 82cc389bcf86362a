// The harness that the demo kills. Its two runs differ in one import.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { TIMER_TOOL } from './everything.js';

export default async function (server, { data: transportModule }) {
  const { StdioClientTransport } = await import(transportModule);
  const client = new Client({ name: 'demo', version: '1.0.0' });
  await client.connect(new StdioClientTransport(server));
  await client.callTool({ name: TIMER_TOOL, arguments: {} });
}
