import { MCPServerStdio } from '@openai/agents';
import { containCommand } from 'spawn-contained';
import { everything, TIMER_TOOL } from './everything.js';

// For new Agent({ mcpServers: [server] }). The longer timeout gives npx time to start.
const server = new MCPServerStdio(
  containCommand({ ...everything, name: 'everything', clientSessionTimeoutSeconds: 60 }),
);
await server.connect();
try {
  const [{ text }] = await server.callTool(TIMER_TOOL, {});
  console.log(text);
} finally {
  await server.close();
}
