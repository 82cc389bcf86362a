import { MCPAdapter } from '@langchain/mcp-adapters';
import { containCommand } from 'spawn-contained';
import { everything, TIMER_TOOL } from './everything.js';

const adapter = new MCPAdapter({ servers: { everything: containCommand(everything) } });
try {
  const tools = await adapter.listTools(); // For createAgent({ tools }).
  console.log(await tools.find(({ name }) => name.endsWith(TIMER_TOOL)).invoke({}));
} finally {
  await adapter.close();
}
