// A CommonJS project, with its usual tools.
import { beforeAll, expect, test } from 'vitest';
import { npmTool } from '../../scripts/toolchain.js';
import { exec, installedApp } from './support.js';

let app;
beforeAll(async () => {
  app = await installedApp();
});

test.for(['29', '30'])('Jest %s runs it under fake timers', async (version) => {
  const { stderr } = await exec([npmTool('jest', version), '--testRegex', 'harness.spec.cjs'], app);
  expect(stderr).toMatch(/Tests: +6 passed/);
});

test.for(['20', '24'])('TypeScript 5 checks it under module: node16, with the types of Node %s', async (version) => {
  const project = await installedApp(`@types/node@${version}`);
  const flags = '--noEmit --strict --module node16 --target es2022'.split(' ');
  expect((await exec([npmTool('typescript', '5', 'tsc'), ...flags, 'types.cts'], project)).stdout).toBe('');
});

test('import and require() share their scopes and keys', async () => {
  const script = `
    const required = require('spawn-contained');
    import('spawn-contained/child_process').then(async ({ spawn }) => {
      const idle = [process.execPath, ['-e', 'setTimeout(() => {}, 60000)']];
      const first = required.spawnContained(...idle, { key: 'a', stdinGraceMs: 0 });
      const second = spawn(...idle, { key: 'a', stdinGraceMs: 0 });
      await first.closed;
      const scope = new required.Scope();
      spawn(...idle, { scope, stdinGraceMs: 0 });
      console.log((await scope.close()).length, (await second.processes()).length);
      await second.close();
    })`;
  expect((await exec([process.execPath, '-e', script], app, { timeout: 30_000 })).stdout).toBe('1 1\n');
});
