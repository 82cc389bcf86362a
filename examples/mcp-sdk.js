import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from 'spawn-contained/mcp';
import { everything, TIMER_TOOL } from './everything.js';

const client = new Client({ name: 'example', version: '1.0.0' });
await client.connect(new StdioClientTransport(everything));
try {
  const { content } = await client.callTool({ name: TIMER_TOOL, arguments: {} });
  console.log(content[0].text);
} finally {
  await client.close();
}
