import { createMCPClient } from '@ai-sdk/mcp';
import { StdioClientTransport } from 'spawn-contained/mcp';
import { everything, TIMER_TOOL } from './everything.js';

const client = await createMCPClient({ transport: new StdioClientTransport(everything) });
try {
  const tools = await client.tools(); // For generateText({ tools }).
  const { content } = await tools[TIMER_TOOL].execute({}, { toolCallId: 'example', messages: [] });
  console.log(content[0].text);
} finally {
  await client.close();
}
