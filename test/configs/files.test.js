// These are people's files.
import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  chownSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
} from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { superuser, windows } from '../support/index.js';
import { perTier } from '../support/tier.js';
import { NPX, newHome, servers } from './support.js';

const one = servers({ a: NPX });
const interrupt = ['--require', fileURLToPath(new URL('fixtures/interrupt.cjs', import.meta.url))];

test.skipIf(windows)('a link, the mode and the owner survive', async () => {
  const user = newHome({ 'dotfiles/claude.json': one });
  const target = user.path('dotfiles/claude.json');
  symlinkSync('dotfiles/claude.json', user.path('.claude.json'));
  chmodSync(target, 0o660);
  if (superuser) chownSync(target, 1234, 5678);
  const { mode, uid, gid } = statSync(target);
  await user.run('wrap', '--yes');
  expect(user.servers('dotfiles/claude.json').a.command).toBe(user.wrapper);
  expect(readlinkSync(user.path('.claude.json'))).toBe('dotfiles/claude.json');
  expect(statSync(target)).toMatchObject({ mode, uid, gid });
  expect(readdirSync(user.path('dotfiles'))).toEqual(['claude.json']);
});

describe('a file is named and left whole, and the others are done', () => {
  const FILE = '.claude.json';
  const another = (make) => (path) => {
    rmSync(path);
    make(path);
  };
  test.for([
    ['cut short', one.slice(0, -1), /not valid JSON: close brace expected at line 11/],
    ['in UTF-16', Buffer.from(`\ufeff${one}`, 'utf16le'), /not UTF-8/],
    ['a list', '[]', /does not hold an object/],
    ['nested without end', '['.repeat(100_000), /nested more than 1000/],
    ['read-only', one, /read-only/, (path) => chmodSync(path, 0o444)],
    ['a hard link', one, /hard links/, (path) => linkSync(path, `${path}.twin`)],
  ])('if it is %s', async ([, content, message, prepare]) => {
    const user = newHome({ [FILE]: content, '.cursor/mcp.json': one });
    prepare?.(user.path(FILE));
    expect(await user.run('wrap', '--yes')).toMatchObject({ code: 1, stdout: expect.stringMatching(message) });
    expect(readFileSync(user.path(FILE)).equals(Buffer.from(content))).toBe(true);
    expect(user.servers('.cursor/mcp.json').a.command).toBe(user.wrapper);
  });

  test.skipIf(windows).for([
    ['huge', /larger than 256 MB/, (path) => truncateSync(path, 2 ** 30)],
    ['a pipe', /not a regular file/, another((path) => execFileSync('mkfifo', [path]))],
    ['a link to nothing', /links to nothing/, another((path) => symlinkSync('gone', path))],
  ])('if it is %s', async ([, message, prepare]) => {
    const user = newHome({ [FILE]: one });
    prepare(user.path(FILE));
    expect(await user.run('wrap', '--yes')).toMatchObject({ code: 1, stdout: expect.stringMatching(message) });
  });
});

describe('a file that another program is writing', () => {
  const live = JSON.stringify({ count: 0, mcpServers: { a: NPX } }, null, 2);
  async function meddledWith(times) {
    const user = newHome({ '.claude.json': live });
    await user.run('wrap', '--yes');
    user.write('.claude.json', live);
    user.cli.unshift(...interrupt);
    Object.assign(user.env, { MEDDLE: user.path('.claude.json'), MEDDLE_TIMES: times });
    return { user, ...(await user.run('wrap', '--yes')), ...JSON.parse(user.read('.claude.json')) };
  }

  test('is read again, and keeps both changes', async () => {
    const { user, code, count, mcpServers } = await meddledWith(2);
    expect([code, count, mcpServers.a.command]).toEqual([0, 2, user.wrapper]);
  });

  test('is given up on if that never stops', async () => {
    const expected = { code: 1, count: 5, mcpServers: { a: NPX }, stdout: expect.stringContaining('keeps changing') };
    expect(await meddledWith(100)).toMatchObject(expected);
  });

  test("is not replaced under the harness's lock, unless that is stale", async () => {
    const user = newHome({ '.claude.json': one });
    const lock = user.path('.claude.json.lock');
    mkdirSync(lock);
    const wrapping = user.run('wrap', '--yes');
    await expect.poll(() => existsSync(user.wrapper)).toBe(true);
    await sleep(1500);
    expect(user.read('.claude.json')).toBe(one);
    rmdirSync(lock);
    expect([(await wrapping).code, existsSync(lock)]).toEqual([0, false]);

    mkdirSync(lock);
    utimesSync(lock, 0, 0);
    await user.run('unwrap', '--yes');
    expect([user.read('.claude.json'), existsSync(lock)]).toEqual([one, true]);
  });
});

test('a SIGKILL at any write leaves every file whole, and the next run clears up', { timeout: 300_000 }, async () => {
  const files = { '.claude.json': one, '.codex/config.toml': '[mcp_servers.a]\ncommand = "x"\n' };
  const user = newHome(files);
  await user.run('wrap', '--yes');
  const whole = Object.entries(files).map(([file, before]) => [file, [before, user.read(file)]]);
  const wrapper = readFileSync(user.wrapper);
  user.cli.unshift(...interrupt);

  const seen = new Set();
  for (let call = 1, isKilled = true; isKilled; call += perTier(windows ? 5 : 1, 1, 1)) {
    for (const [file, content] of Object.entries(files)) user.write(file, content);
    for (const folder of ['.spawn-contained', '.claude.json.lock'])
      rmSync(user.path(folder), { recursive: true, force: true });
    user.env.KILL_AT = call;
    isKilled = (await user.run('wrap', '--yes')).code !== 0;
    const versions = whole.map(([file, texts]) => texts.indexOf(user.read(file)));
    expect(versions).not.toContain(-1);
    if (versions.includes(1)) expect(readFileSync(user.wrapper).equals(wrapper)).toBe(true);
    seen.add(versions.join());
  }
  expect([...seen]).toEqual(['0,0', '1,0', '1,1']);
  expect([...readdirSync(user.path('')), ...readdirSync(user.path('.codex'))].sort()).toEqual([
    '.claude.json',
    '.codex',
    '.spawn-contained',
    'config.toml',
    'project',
  ]);
});
