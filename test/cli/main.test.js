import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { cli, node, run } from '../support/index.js';

const command = (...args) => run(node, [cli, ...args]);

test('--version prints the package version', async () => {
  const { version } = createRequire(import.meta.url)('../../package.json');
  expect(await command('--version')).toMatchObject({ code: 0, stdout: `${version}\n` });
});

test.each(['wrap', 'unwrap', 'status', 'run', 'ps', 'reap', 'check', 'doctor'])(
  '--help lists %s, which has help of its own',
  async (name) => {
    expect((await command('--help')).stdout).toContain(`\n  ${name} `);
    const { code, stdout } = await command(name, '--help');
    expect([code, stdout]).toEqual([0, expect.stringContaining(`spawn-contained ${name}`)]);
  },
);

test.each([
  [[], /^Usage/],
  [['nope\x1b[2J'], /unknown command 'nope\\x1b\[2J'/],
  [['run'], /name a command/],
  [['run', '--'], /name a command/],
  [['run', '--', ''], /empty/],
  [['run', '--nope', '--', 'x'], /--nope.*run --help/],
  [['run', '--stdin-grace-ms', '2s', '--', 'x'], /--stdin-grace-ms must be .* '2s'/],
  [['run', '--daemons', 'keep', '--', 'x'], /"kill" or "spare"/],
  [['doctor', 'extra'], /'extra'/],
])('%j exits 2 and says why on stderr', async (args, message) => {
  expect(await command(...args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});

test('a Node without getBuiltinModule, such as 18, is named', async () => {
  const { code, stderr } = await run(node, [
    '--import=data:text/javascript,delete process.getBuiltinModule',
    cli,
    'run',
    '--',
    node,
  ]);
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(`^spawn-contained: this needs Node .*20.19.*is ${process.version}`),
  ]);
});
