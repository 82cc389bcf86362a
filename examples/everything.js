import { fileURLToPath } from 'node:url';

/** The MCP project's reference server, `@modelcontextprotocol/server-everything`, from this repository's node_modules. */
export const everything = {
  command: 'npx',
  args: ['--offline', '--no', 'mcp-server-everything'],
  cwd: fileURLToPath(new URL('..', import.meta.url)),
};

/** This tool starts a timer, after which the server no longer exits when its stdin ends. */
export const TIMER_TOOL = 'toggle-subscriber-updates';
