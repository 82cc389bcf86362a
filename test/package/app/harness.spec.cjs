// Runs in Jest with no configuration. A fake clock is on before the package loads.
jest.useFakeTimers();

const { promisify } = require('node:util');
const { Scope, spawnContained } = require('spawn-contained');
const { execFile, fork } = require('spawn-contained/child_process');
const { StdioClientTransport } = require('spawn-contained/mcp');

const node = process.execPath;
const idle = ['-e', 'setTimeout(() => {}, 60000)'];

test('every entry point loads', () => {
  expect(require('spawn-contained/guard').exitWithHarness).toBeDefined();
  expect(require('spawn-contained/orphans').findServers).toBeDefined();
  expect(require('spawn-contained/testing').runHarness).toBeDefined();
});

test('a tree starts and closes', async () => {
  const scope = new Scope();
  const child = spawnContained(node, idle, { scope, stdinGraceMs: 0 });
  await new Promise((resolve) => child.on('spawn', resolve));
  expect(await scope.close()).toMatchObject([{ survivors: [] }]);
});

test('a timeout comes, and so does a failure to start', async () => {
  await expect(promisify(execFile)(node, idle, { timeout: 50 })).rejects.toMatchObject({ killed: true });
  await expect(promisify(execFile)('no-such-command')).rejects.toMatchObject({ code: 'ENOENT' });
});

test('a fork answers', async () => {
  const child = fork('unused', { execArgv: ['-e', 'process.send(7, () => process.exit())'] });
  expect(await new Promise((resolve) => child.on('message', resolve))).toBe(7);
  await child.closed;
});

test.each([0, 1000])('a transport closes, with an idle timeout of %i', async (idleTimeoutMs) => {
  const transport = new StdioClientTransport({ command: node, args: idle, stdinGraceMs: 0, idleTimeoutMs });
  transport.onclose = jest.fn();
  await transport.start();
  await transport.close();
  expect(transport.onclose).toHaveBeenCalledTimes(1);
});
