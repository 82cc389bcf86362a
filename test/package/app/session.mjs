// An MCP session with the real SDK and the real server. Prints what the test checks.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from 'spawn-contained/mcp';

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const [command, ...args] = process.argv.slice(2);
const transport = new StdioClientTransport({ command, args, stderr: 'ignore', stdinGraceMs: 50 });
const client = new Client({ name: 'package-test', version: '1.0.0' });
await client.connect(transport);
const { pid } = transport;
// Larger than a socket's buffer, so that both directions have to wait.
const message = 'x'.repeat(1_000_000);
const { content } = await client.callTool({ name: 'echo', arguments: { message } });
// From here on the server outlives the end of its stdin.
await client.callTool({ name: 'toggle-subscriber-updates', arguments: {} });
const aliveBefore = isAlive(pid);
await client.close();
const aliveAfter = isAlive(pid);
// This takes a C++ exception through the addon's own runtime, in a host that has another.
const missing = await new StdioClientTransport({ command: 'no-such-command' }).start().catch(({ code }) => code);
console.log(JSON.stringify({ echoed: content[0].text.endsWith(message), aliveBefore, aliveAfter, missing }));
