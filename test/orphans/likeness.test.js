import { expect, test } from 'vitest';
import { likenessByName } from '../../dist/orphans/likeness.js';
import { programOf } from '../../dist/orphans/program.js';

const likeness = (line) => likenessByName(programOf({ argv: line.split(' '), name: '' }));

test.for([
  'node /home/a/.npm/_npx/1f/node_modules/.bin/mcp-server-everything',
  'node /app/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js /home/a',
  String.raw`C:\node\node.exe C:\a\node_modules\.bin\\..\@playwright\mcp\cli.js`,
  'node --require ./trace.js --max-old-space-size=4096 /srv/weather-mcp/build/index.js',
  '/usr/bin/python3.12 -u -m mcp_server_git',
  '/a/.venv/bin/python /a/.venv/bin/mcp-server-fetch',
  'deno run --allow-net jsr:@a/mcp',
  'java -jar /opt/jdbc-mcp-1.0.jar',
  '/usr/local/bin/github-mcp-server stdio',
  'mcp-server-db --port 5432 --transport stdio',
])('%s is clearly a server', (line) => {
  expect(likeness(line)).toBe('clear');
});

test.for(['claude mcp serve', 'docker mcp gateway run', 'tool mcp', 'tool --mcp'])('%s may be one', (line) => {
  expect(likeness(line)).toBe('faint');
});

test.for([
  'tail -f mcp-server.log',
  'vim mcp-server.js',
  'grep mcp',
  'claude mcp list',
  'claude --mcp-config mcp.json',
  'sh -c mcp-server-everything',
  'node -e mcp',
  'node --test mcp.js',
  'node /home/mcp/project/tools/build.js',
  'node /srv/weather-mcp/node_modules/vitest/vitest.mjs',
  'node /srv/weather-mcp/mcp.test.js',
  'node /a/node_modules/@modelcontextprotocol/inspector/cli/build/cli.js',
  'node /a/node_modules/.bin/mcp-server-everything streamableHttp',
  'weather-mcp --transport=http',
  '/srv/weather-mcp/chrome --headless',
  'memcpy-bench',
  '',
])('%j is not', (line) => {
  expect(likeness(line)).toBeUndefined();
});
