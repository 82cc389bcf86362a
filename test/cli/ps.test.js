import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { describe, expect, test } from 'vitest';
import { widthOf } from '../../dist/cli/columns.js';
import { child, orphan, scriptNamed } from '../orphans/scene.js';
import { cli, isAlive, killAfterTest, linux, node, outcome, record, run, start } from '../support/index.js';

const ps = (args, env) => run(node, [cli, 'ps', ...args], { env: { ...process.env, COLUMNS: '', ...env } });
const server = (...args) => [node, scriptNamed('weather-mcp.js'), ...args];

test('it prints the totals, then orphans first, and signals nothing', async () => {
  const [attached, leaked] = [await child(server()), await orphan(server())];
  const { code, stdout } = await ps(['--pid', `${attached.pid},${leaked.pid}`]);
  expect(code).toBe(0);
  expect(stdout.trimEnd().split('\n')).toEqual([
    expect.stringMatching(/^mcp 2 {2}orphaned 1 {2}\d+ MB$/),
    expect.stringMatching(/PID +STATUS +MEMORY +CPU +AGE +HARNESS +REASON +COMMAND$/),
    expect.stringMatching(
      `${leaked.pid} +orphaned +\\d+ MB +\\d+% +\\d+s +- +(spinning; )?the other end of its stdin is gone +node`,
    ),
    expect.stringMatching(`${attached.pid} +attached .* parent.js +its stdin is connected +node.*weather-mcp.js$`),
  ]);
  expect([attached.pid, leaked.pid].every(isAlive)).toBe(true);
});

test('--json has the documented fields', async () => {
  const { pid, harness } = await child(server());
  const [number, string] = [expect.any(Number), expect.any(String)];
  expect(JSON.parse((await ps(['--json', '--pid', String(pid)])).stdout)).toEqual({
    schemaVersion: 1,
    containers: [],
    engineErrors: [],
    totals: { servers: 1, orphaned: 0, suspected: 0, asleep: 0, spared: 0, rssBytes: number, orphanedRssBytes: 0 },
    servers: [
      {
        pid,
        status: 'attached',
        asleep: false,
        spared: null,
        reason: string,
        command: expect.stringContaining('weather-mcp.js'),
        label: null,
        harness: { pid: harness.pid, name: 'parent.js' },
        pids: expect.arrayContaining([pid]),
        rssBytes: number,
        cpuPercent: number,
        startedAt: string,
        orphanedAt: null,
        warnings: [],
      },
    ],
  });
});

test.for([[], ['--json']])('ps %s shows no control character and no secret', async (flags) => {
  const argv = server('--token', 'hunter2', '\x1b]0;title\x07\x9b\u202e');
  const { pid } = await child(argv, { marker: { label: '\x1b[2J' } });
  const { stdout } = await ps([...flags, '--pid', String(pid)]);
  expect(stdout).toContain('--token ***');
  expect(stdout).toContain('title');
  expect(stdout.replaceAll('\n', '')).not.toMatch(/hunter2|[\p{Cc}\u202e]/u);
});

test.for([30, 80, 200])('no line is wider than %i columns', async (columns) => {
  const { pid } = await orphan(server('天気'.repeat(200)));
  const { stdout } = await ps(['--pid', String(pid)], { COLUMNS: String(columns) });
  const widest = Math.max(...stdout.split('\n').map(widthOf));
  expect(widthOf('天気')).toBe(4);
  expect(widest).toBeLessThanOrEqual(columns);
  expect(widest).toBeGreaterThan(columns - 3);
  if (columns >= 80) expect(stdout).toContain('the other end of its stdin is gone');
});

test('--watch --json prints a line for each look, and ends when its reader does', async () => {
  const scene = await child(server());
  const watch = start(node, [cli, 'ps', '--watch', '--json', '--interval-ms', '50', '--pid', String(scene.pid)]);
  for await (const line of createInterface({ input: watch.stdout })) {
    const [row] = JSON.parse(line).servers;
    expect(row.harness.name).toBe('parent.js');
    if (row.status === 'orphaned') break;
    if (scene.harness.signalCode === null) await scene.orphan();
  }
  watch.stdout.destroy();
  expect(await once(watch, 'exit')).toEqual([0, null]);
});

describe.runIf(linux)('in a terminal', () => {
  const inTerminal = (args, env) =>
    start('script', ['-qec', `stty cols 100 rows 20; exec "$NODE" "$CLI" ps ${args}`, '/dev/null'], {
      env: { PATH: process.env.PATH, SHELL: '/bin/sh', NODE: node, CLI: cli, TERM: 'xterm', ...env },
    });

  test('orphans are red, unless NO_COLOR is set', async () => {
    const { pid } = await orphan(server());
    expect((await outcome(inTerminal(`--pid ${pid}`))).stdout).toMatch(new RegExp(`\x1b\\[31m *${pid} +orphaned`));
    const { stdout } = await outcome(inTerminal(`--pid ${pid}`, { NO_COLOR: '1' }));
    expect(stdout).toMatch(new RegExp(`${pid} +orphaned`));
    expect(stdout).not.toContain('\x1b');
  });

  test('--watch says when it came too late, and Ctrl+C gives the screen back', async () => {
    const terminal = inTerminal(`--watch --pid ${(await orphan(server())).pid}`);
    let screen = '';
    terminal.stdout.on('data', (chunk) => {
      screen += chunk;
    });
    await expect.poll(() => screen).toContain('orphaned before this watch began');
    terminal.stdin.write('\x03');
    expect(await once(terminal, 'close')).toEqual([0, null]);
    expect(screen.endsWith('\x1b[?25h\x1b[?1049l')).toBe(true);
  });
});

test.for([
  [['--pid', '0'], /--pid must be a process id/],
  [['--pid', ''], /--pid must be a process id/],
  [['--watch', '--interval-ms', 'soon'], /--interval-ms must be a number/],
  [['--growth-mib', '5'], /--growth-mib needs --watch/],
  [['everything'], /Unexpected argument/],
])('ps %j is refused', async ([args, message]) => {
  expect(await ps(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});

test.runIf(linux)('only --all lists a job that has lost its parent and its session, and shows no harness', async () => {
  const options = { detached: true, env: { PATH: '/usr/bin:/bin', LANG: 'C' } };
  const { stdout } = await run('sh', ['-c', 'sleep 60 >&- 2>&- & echo $!'], options);
  const pid = killAfterTest(Number(stdout));
  await expect.poll(() => record(pid).argv[0]).toBe('sleep');
  const rows = async (...flags) => JSON.parse((await ps(['--json', '--pid', String(pid), ...flags])).stdout).servers;
  expect(await Promise.all([rows(), rows('--all')])).toMatchObject([[], [{ pid, status: 'suspected' }]]);
});
