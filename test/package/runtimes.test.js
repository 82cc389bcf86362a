import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { conda, npmTool, root } from '../../scripts/toolchain.js';
import { exec, expectContained, expectLeak, installedApp } from './support.js';

const node = (major) => () => [join(conda(`node-${major}`, [`nodejs=${major}`]), 'bin/node')];
const RUNTIMES = {
  'Node 20': node(20),
  'Node 22': node(22),
  'Node 24': node(24),
  'Node 26': node(26),
  Bun: () => [npmTool('bun', '1')],
  Deno: () => [npmTool('deno', '2'), 'run', '--allow-all'],
};
const SDK = '@modelcontextprotocol/sdk';
const server = join(root, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js');

let app;
beforeAll(async () => {
  const { version } = JSON.parse(readFileSync(join(root, 'node_modules', SDK, 'package.json'), 'utf8'));
  app = await installedApp(`${SDK}@${version}`);
});

describe.for(Object.keys(RUNTIMES))('%s', (name) => {
  let runtime;
  beforeAll(() => {
    runtime = RUNTIMES[name]();
  });

  test.for(['import.mjs', 'require.cjs'])('a crash leaves nothing through %s', async (harness) => {
    await expectContained([...runtime, harness], app);
  });

  test('exec() and execSync() work, and fork() works or says that it cannot', async () => {
    const { stdout } = await exec([...runtime, 'stand-ins.mjs'], app, { timeout: 60_000 });
    expect(JSON.parse(stdout)).toEqual([
      'a\n',
      'b\n',
      name.startsWith('Node') ? 7 : 'ERR_CONTAINED_UNSUPPORTED_OPTION',
    ]);
  });

  test('control: child_process leaks', async () => {
    await expectLeak([...runtime, 'control.mjs'], app);
  });

  test('an MCP session works, and its close ends the server', async () => {
    const { stdout } = await exec([...runtime, 'session.mjs', process.execPath, server], app, { timeout: 60_000 });
    expect(JSON.parse(stdout)).toEqual({ echoed: true, aliveBefore: true, aliveAfter: false, missing: 'ENOENT' });
  });
});

test('the differential tests pass on Node 26 too', async () => {
  const vitest = [...RUNTIMES['Node 26'](), 'node_modules/vitest/vitest.mjs', 'run', '--no-cache'];
  expect((await exec([...vitest, 'test/spawn/spawn.', 'test/child_process/'], root)).stdout).toMatch(
    /Tests .*\d+ passed/,
  );
});
