import { chmodSync, existsSync } from 'node:fs';
import { delimiter } from 'node:path';
import { describe, expect, test } from 'vitest';
import { harnessesOn } from '../../dist/configs/harnesses.js';
import { node, windows } from '../support/index.js';
import { APP_DATA, NPX, newHome, servers } from './support.js';

const one = servers({ a: NPX });
const EVERY_HARNESS = {
  '.claude.json': JSON.stringify({ mcpServers: { a: NPX }, projects: { '/p': { mcpServers: { b: NPX } } } }),
  [`${APP_DATA}/Claude/claude_desktop_config.json`]: one,
  '.codex/config.toml': '[mcp_servers.a]\ncommand = "npx"\n[mcp_servers.adjusted]\nenabled = false\n',
  '.gemini/settings.json': `// mine\n${one}`,
  '.config/opencode/opencode.jsonc': '{"mcp": {"a": {"command": ["npx"],}, "servers": {"b": {"command": ["npx"]}}}}',
  '.cursor/mcp.json': one,
  [`${APP_DATA}/Code/User/profiles/-1a/mcp.json`]: JSON.stringify({ servers: { a: NPX } }),
  '.cline/data/settings/cline_mcp_settings.json': servers({ a: { transport: { type: 'stdio', ...NPX } } }),
  [`${APP_DATA}/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json`]: one,
  '.kimi-code/mcp.json': one,
};
const contentsOf = (user, files) => Object.fromEntries(Object.keys(files).map((file) => [file, user.read(file)]));

test('every harness is shown, wrapped once, and unwrapped to the byte', async () => {
  const user = newHome(EVERY_HARNESS);
  const shown = await user.run('wrap');
  expect(shown).toMatchObject({ code: 0, stdout: expect.stringContaining('Would change 12 servers in 10 files') });
  expect([contentsOf(user, EVERY_HARNESS), existsSync(user.wrapper)]).toEqual([EVERY_HARNESS, false]);

  expect((await user.run('wrap', '--yes')).code).toBe(0);
  const { ok, totals, files } = await user.status();
  expect([ok, totals.protected, new Set(files.map(({ harness }) => harness)).size]).toEqual([true, 12, 10]);
  expect(user.servers('.cursor/mcp.json').a).toEqual({
    command: user.wrapper,
    args: ['run', '--', 'npx', ...NPX.args],
  });

  const wrapped = contentsOf(user, EVERY_HARNESS);
  expect((await user.run('wrap', '--yes')).stdout).toContain('No config was changed');
  await user.run('unwrap');
  expect(contentsOf(user, EVERY_HARNESS)).toEqual(wrapped);
  expect((await user.run('unwrap', '--yes')).code).toBe(0);
  expect(contentsOf(user, EVERY_HARNESS)).toEqual(EVERY_HARNESS);
});

test('a later run changes the options that it is given, and keeps the others', async () => {
  const user = newHome({ '.claude.json': one });
  const flagsAfter = async (...options) => {
    await user.run('wrap', '--yes', ...options);
    return user.servers('.claude.json').a.args.slice(1, -4);
  };
  const relay = [`--node=${node}`];
  expect(await flagsAfter('--idle-timeout', '30m')).toEqual(['--idle-timeout=30m', ...relay]);
  expect(await flagsAfter('--daemons', 'spare')).toEqual(['--idle-timeout=30m', '--daemons=spare', ...relay]);
  expect(await flagsAfter('--idle-timeout', '0')).toEqual(['--daemons=spare']);
  const limited = ['--max-memory=2G', '--max-tasks=500', '--daemons=spare'];
  expect(await flagsAfter('--max-tasks', '500', '--max-memory', '2G', '--daemons=spare')).toEqual(limited);
  expect(await flagsAfter('--max-memory', '0', '--daemons=spare')).toEqual(limited.slice(1));
  const spares = ['--spare=a', '--spare=b'];
  expect(await flagsAfter('--max-tasks=0', '--daemons=auto', '--spare', 'a', '--spare', 'b')).toEqual(spares);
  expect(await flagsAfter('--term-grace-ms=2000')).toEqual(['--term-grace-ms=2000', ...spares]);
});

test.skipIf(windows)(
  'a limit that cannot be enforced here would stop every server, so nothing is changed',
  async () => {
    const user = newHome({ '.claude.json': one });
    expect(await user.run('wrap', '--yes', '--max-cpu', '50', '--daemons', 'spare')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/limit cannot be enforced/),
    });
    expect(user.read('.claude.json')).toBe(one);
  },
);

test('it keeps to the harnesses and servers that are named', async () => {
  const two = servers({ a: NPX, b: NPX });
  const user = newHome({ '.claude.json': two, '.cursor/mcp.json': two, '.kimi/mcp.json': two });
  await user.run('wrap', '--yes', '--harness', 'cursor,kimi', '--server', 'b');
  const statuses = (await user.status()).files.map((file) => file.servers.map(({ status }) => status === 'protected'));
  expect(statuses.flat()).toEqual([false, false, false, true, false, true]);
});

test.for([
  [['--harness', 'emacs'], /--harness must be one of claude-code.*'emacs'/],
  [['--server', 'a', '--server', 'typo'], /--server must be .*'typo'/],
  [['--idle-timeout', '30'], /--idle-timeout must be/],
  [['--max-memory', '512'], /--max-memory must be/],
  [['missing.json'], /missing.json does not exist/],
  [['.git'], /--harness/],
])('wrap %j is refused, and changes nothing', async ([args, message]) => {
  const user = newHome({ '.claude.json': one });
  expect(await user.run('wrap', '--yes', ...args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(user.read('.claude.json')).toBe(one);
});

test('what is shown holds no secret, and nothing that a terminal obeys', async () => {
  const args = ['--api-key', 'hunter2', 'postgres://me:hunter2@db', '\x1b[2J'];
  const entries = {
    'a\x1b[2J': { command: 'x', args, env: { A: 'hunter2' } },
    b: { url: 'https://example.com/hunter2' },
  };
  const user = newHome({ '.claude.json': servers(entries), '.codex/config.toml': 'token = hunter2' });
  for (const command of [['wrap'], ['wrap', '--yes'], ['status'], ['status', '--json'], ['unwrap']]) {
    const { stdout } = await user.run(...command);
    expect([stdout.includes('[2J'), stdout.includes('\x1b'), stdout.includes('hunter2')]).toEqual([true, false, false]);
  }
});

describe("a project's file", () => {
  test('is listed, and left alone', async () => {
    const user = newHome({ 'project/.mcp.json': one });
    expect((await user.run('wrap', '--yes')).stdout).toMatch(/\.mcp\.json \(a project's file\)\s+a +not wrapped/);
    expect(user.read('project/.mcp.json')).toBe(one);
  });

  test('gets no personal path when it is named, and so needs the command on the PATH', async () => {
    const command = `bin/spawn-contained${windows ? '.cmd' : ''}`;
    const user = newHome({ 'project/.mcp.json': one, '.claude.json': one, [command]: '' });
    chmodSync(user.path(command), 0o755);
    user.env.PATH = user.path('project');
    expect(await user.run('wrap', '--yes', '.mcp.json')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('not on the PATH'),
    });
    user.env.PATH += delimiter + user.path('bin');
    await user.run('wrap', '--yes', '--idle-timeout=1h', '--harness=kimi', '.mcp.json');
    const args = ['run', '--idle-timeout=1h', '--', 'npx', ...NPX.args];
    expect(user.servers('project/.mcp.json').a).toEqual({ command: 'spawn-contained', args });
    await user.run('unwrap', '--yes', '.mcp.json');
    expect([user.read('project/.mcp.json'), user.read('.claude.json')]).toEqual([one, one]);
  });
});

test('any other file is wrapped when it is named with its harness', async () => {
  const user = newHome({ 'project/mine.json': one });
  await user.run('wrap', '--yes', '--harness', 'claude-code', 'mine.json');
  expect(user.servers('project/mine.json').a.command).toBe(user.wrapper);
});

test('an entry that would not work as before is skipped with the reason, and the others are done', async () => {
  const user = newHome({
    '.claude.json': servers({
      line: { command: 'npx -y x' },
      tilde: { command: '~/x' },
      odd: { command: 'x', args: [1] },
      a: NPX,
    }),
    '.codex/config.toml': '[mcp_servers]\nfar = { command = "x", environment_id = "box" }\n',
    '.config/opencode/opencode.json': '{"mcp": {"self": {"command": ["opencode", "x"]}}}',
    [`${APP_DATA}/Code/User/mcp.json`]: '{"servers": {"dev": {"command": "node", "dev": {"debug": {"type": "node"}}}}}',
  });
  const { code, stdout } = await user.run('wrap', '--yes');
  const reasons = {
    line: 'hold arguments',
    tilde: '~',
    odd: 'strings',
    far: 'another machine',
    self: 'of its own',
    dev: 'debugger',
  };
  for (const [name, reason] of Object.entries(reasons))
    expect(stdout).toMatch(new RegExp(`${name} +skipped .*${reason}`));
  expect([code, (await user.status()).totals.protected]).toEqual([1, 1]);
});

test.for(['command = "y"', 'args = ["y"]'])('a server whose project overrides only %s is left alone', async (half) => {
  const files = { '.codex/config.toml': '[mcp_servers.a]\ncommand = "x"\nargs = ["s.js"]\n' };
  const override = `[mcp_servers.a]\n${half}\n`;
  const user = newHome({ ...files, 'project/.codex/config.toml': override });
  expect((await user.run('wrap', '--yes')).stdout).toMatch(/a +skipped .*different files/);
  expect(contentsOf(user, files)).toEqual(files);

  user.write('project/.codex/config.toml', '[mcp_servers.a]\nenabled = true\n');
  expect((await user.run('wrap', '--yes')).code).toBe(0);
  user.write('project/.codex/config.toml', override);
  expect((await user.status()).files[0].servers[0].status).toBe('broken');
});

test('a list of denied commands is not got round', async () => {
  const denied = '{"deniedMcpServers": [{"serverCommand": ["npx", "-y", "some-server"]}]}';
  const user = newHome({ '.claude.json': one, '.claude/settings.json': denied });
  expect((await user.run('wrap', '--yes')).stdout).toMatch(/skipped .*settings.json allows or denies/);
  expect(user.read('.claude.json')).toBe(one);
});

test('a home folder that a harness would misread is not written into its file', async () => {
  const user = newHome({ '.claude.json': one, '.gemini/settings.json': one, '.cursor/mcp.json': one }, 'é $USER');
  expect((await user.run('wrap', '--yes')).stdout.match(/as plain text/g)).toHaveLength(2);
  expect(user.servers('.claude.json').a.command).toBe(user.wrapper);
  expect([user.read('.gemini/settings.json'), user.read('.cursor/mcp.json')]).toEqual([one, one]);
});

describe('an entry that was written by hand', () => {
  const BY_HAND = {
    recipe: { command: 'spawn-contained', args: ['run', '--', 'npx', ...NPX.args] },
    options: { command: 'spawn-contained', args: ['run', '--daemons', 'spare', '--', 'npx', ...NPX.args] },
    'no divider': { command: 'spawn-contained', args: ['run', 'npx', ...NPX.args] },
    npx: { command: 'npx', args: ['-y', 'spawn-contained@0.1', 'run', '--', 'npx', ...NPX.args] },
    printed: {
      command: '/old/prebuilds/linux-x64/spawn-contained-keeper',
      args: ['run', '--stdin-grace-ms=2000', '--daemons=kill', '--', 'npx', ...NPX.args],
    },
  };

  test('is undone', async () => {
    const user = newHome({ '.claude.json': servers(BY_HAND) });
    await user.run('unwrap', '--yes');
    expect(user.read('.claude.json')).toBe(
      servers(Object.fromEntries(Object.keys(BY_HAND).map((name) => [name, NPX]))),
    );
  });

  test('is moved to the stable path, with its options', async () => {
    const user = newHome({ '.claude.json': servers(BY_HAND) });
    await user.run('wrap', '--yes');
    for (const [name, entry] of Object.entries(user.servers('.claude.json'))) {
      const flags = { options: ['--daemons=spare'], printed: ['--stdin-grace-ms=2000', '--daemons=kill'] }[name] ?? [];
      expect(entry).toEqual({ command: user.wrapper, args: ['run', ...flags, '--', 'npx', ...NPX.args] });
    }
  });

  test('is left alone if a mistyped flag hides where its command begins', async () => {
    const typo = servers({ a: { command: 'spawn-contained', args: ['run', '--idle-timout', '5m', '--', 'x'] } });
    const user = newHome({ '.claude.json': typo });
    expect([(await user.run('unwrap', '--yes')).code, user.read('.claude.json')]).toEqual([1, typo]);
  });

  test('keeps its comments', async () => {
    const toml =
      '[mcp_servers.a]\ncommand = "spawn-contained"\nargs = [\n"run", # why, then\n"--" # more, here\n, "x",\n]\n';
    const user = newHome({ '.codex/config.toml': toml });
    await user.run('unwrap', '--yes');
    expect(user.read('.codex/config.toml')).toBe(
      '[mcp_servers.a]\ncommand = "x"\nargs = [\n # why, then\n # more, here\n \n]\n',
    );
  });
});

test('version 1 of what wrap writes is unwrapped, wherever a harness has since moved its args', async () => {
  const args = ['run', '--idle-timeout=30m', '--node=/n', '--relay=/r', '--added-args', '--', 'x'];
  const command = '/home/.spawn-contained/spawn-contained-keeper';
  const user = newHome({ '.claude.json': servers({ a: { command, args }, b: { args, command } }) });
  await user.run('unwrap', '--yes');
  expect(user.read('.claude.json')).toBe(servers({ a: { command: 'x' }, b: { args: [], command: 'x' } }));
});

test('the variables that move a file are followed', async () => {
  const moved = {
    CLAUDE_CONFIG_DIR: '.claude.json',
    CODEX_HOME: 'config.toml',
    GEMINI_CLI_HOME: '.gemini/settings.json',
    XDG_CONFIG_HOME: 'opencode/opencode.json',
    VSCODE_PORTABLE: 'user-data/User/mcp.json',
    CLINE_DIR: 'data/settings/cline_mcp_settings.json',
    KIMI_CODE_HOME: 'mcp.json',
  };
  const user = newHome({ '.claude.json': one });
  for (const [name, file] of Object.entries(moved)) {
    user.env[name] = user.path(name);
    user.write(`${name}/${file}`, '!');
  }
  const paths = Object.entries(moved).map(([name, file]) => user.path(`${name}/${file}`));
  expect((await user.status()).files.map(({ path }) => path)).toEqual(paths);
});

test.for([
  ['linux', '/h/.config'],
  ['darwin', '/h/Library/Application Support'],
  ['win32', '/roaming'],
])("on %s a desktop app's files are in %s", ([platform, folder]) => {
  const harnesses = harnessesOn({ platform, env: { APPDATA: '/roaming' }, home: '/h' });
  const firstOf = (wanted) => harnesses.find(({ id }) => id === wanted).userFiles[0].join('/');
  expect(firstOf('claude-desktop')).toBe(`${folder}/Claude/claude_desktop_config.json`);
  expect(firstOf('vscode')).toBe(`${folder}/Code/User/mcp.json`);
});
