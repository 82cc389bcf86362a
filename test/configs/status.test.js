import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { node } from '../support/index.js';
import { NPX, newHome, servers } from './support.js';

test('each server has a status and a reason', async () => {
  const user = newHome({ '.claude.json': servers({ safe: { command: node, args: ['s.js'] } }) });
  await user.run('wrap', '--yes', '--idle-timeout=1h');
  const { safe } = user.servers('.claude.json');
  const cases = {
    safe: [safe, 'protected', /--idle-timeout=1h/],
    plain: [NPX, 'unprotected', /not wrapped/],
    web: [{ type: 'http', url: 'https://example.com' }, 'remote', /no process/],
    empty: [{}, 'broken', /neither a command nor a URL/],
    gone: [{ command: user.path('gone') }, 'broken', /command is missing/],
    bare: [{ command: 'spawn-contained', args: ['run', 'x'] }, 'broken', /spawn-contained is not found/],
    typo: [{ ...safe, args: ['run', '--nope', '--', 'x'] }, 'broken', /bad option.*--nope/],
    apart: [{ ...safe, args: ['run', '--daemons', 'spare', '--', 'x'] }, 'broken', /after an '='/],
    sleepless: [{ ...safe, args: ['run', '--idle-timeout=1h', '--relay=gone', '--', 'x'] }, 'broken', /cannot sleep/],
    docker: [{ ...safe, args: ['run', '--', 'docker', 'run', 'x'] }, 'protected', /PATH$/],
    compose: [{ ...safe, args: ['run', '--', 'docker', 'compose', 'run'] }, 'protected', /container is outside/],
    detached: [{ ...safe, args: ['run', '--', 'docker', 'run', '-d', 'x'] }, 'protected', /container is outside/],
    gateway: [{ ...safe, args: ['run', '--', 'docker', 'mcp', 'gateway', 'run'] }, 'protected', /container is outside/],
    alike: [{ command: 'npm', args: ['--prefix', '/src/spawn-contained', 'run', 'x'] }, 'unprotected', /not wrapped/],
  };
  user.write(
    '.claude.json',
    servers(Object.fromEntries(Object.entries(cases).map(([name, [entry]]) => [name, entry]))),
  );
  user.env.PATH = user.path('project');
  const report = await user.status();
  expect(report).toMatchObject({
    schemaVersion: 1,
    ok: false,
    totals: { protected: 5, unprotected: 2, remote: 1, broken: 6 },
  });
  expect(report.files).toMatchObject([
    { harness: 'claude-code', path: user.path('.claude.json'), scope: 'user', problem: null },
  ]);
  expect(report.files[0].servers).toMatchObject(
    Object.entries(cases).map(([name, [, status, reason]]) => ({
      name,
      status,
      reason: expect.stringMatching(reason),
    })),
  );
});

test('it exits with 1 unless all is well', async () => {
  const user = newHome();
  const code = async () => (await user.run('status')).code;
  expect(await code()).toBe(0);
  user.write('.kimi-code/mcp.json', servers({ off: { ...NPX, enabled: false }, web: { url: 'https://example.com' } }));
  expect(await code()).toBe(0);
  user.write('.claude.json', servers({ a: NPX }));
  expect(await code()).toBe(1);
  await user.run('wrap', '--yes');
  expect(await code()).toBe(0);
  rmSync(user.wrapper);
  expect(await code()).toBe(1);
  await user.run('wrap', '--yes');
  expect(await code()).toBe(0);
  user.write('project/.mcp.json', '// Claude Code refuses this\n{}');
  expect(await code()).toBe(1);
});
