import { containCommand, spawnContained } from 'spawn-contained';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { keeperPath } from '../../../dist/binaries.js';
import { open } from '../../mcp/support.js';
import { cli, idle, node, outcome, run, script, thrownBy, windows, wine } from '../../support/index.js';

test.for([
  [5, /limits must be an object/],
  [{ memory: 2 ** 30 }, /memoryBytes or tasks or cpuPercent.*'memory'/],
  [{ memoryBytes: 512 }, /limits\.memoryBytes must be a number from 1048576/],
  [{ memoryBytes: '2G' }, /limits\.memoryBytes/],
  [{ tasks: -1 }, /limits\.tasks/],
  [{ tasks: 2 ** 22 + 1 }, /limits\.tasks/],
  [{ cpuPercent: 0.5 }, /limits\.cpuPercent/],
  [{ cpuPercent: Number.NaN }, /limits\.cpuPercent/],
])('limits: %j is refused by name', ([limits, message]) => {
  expect(thrownBy(() => spawnContained(node, ['-v'], { limits }))).toMatchObject({
    code: 'ERR_CONTAINED_INVALID_OPTION',
    message: expect.stringMatching(message),
  });
});

test.for([{}, { memoryBytes: 0, tasks: undefined }])('limits: %j sets none', async (limits) => {
  const child = spawnContained(node, ['-v'], { limits });
  expect(child.enforcement).toBeUndefined();
  expect(await child.closed).toMatchObject({ exitCode: 0, limitHit: null });
  expect(containCommand({ command: 'x' }, { limits })).toEqual(containCommand({ command: 'x' }));
});

test.for(['512', '1.5G', '2GB', '-1M', '', '1025T', '99999999999999999999'])(
  '--max-memory=%s is refused by `run` and by the native wrapper alike',
  async (size) => {
    const words = ['run', `--max-memory=${size}`, '--', node, '-v'];
    const refusal = { stdout: '', stderr: expect.stringContaining('--max-memory') };
    expect(await run(node, [cli, ...words])).toMatchObject({ code: 2, ...refusal });
    expect(await run(keeperPath(), words)).toMatchObject({ code: 125, ...refusal });
  },
);

test.for([{ maxTokens: 5 }, 'strict', { tasks: 'many' }])(
  "the transport starts with a harness's own limits: %j, and warns once",
  async (limits) => {
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    expect((await open([], { limits })).child.enforcement).toBeUndefined();
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/limits.*ignores/)]]);
  },
);

test.for([{ task: 500 }, { tasks: 'many' }])('the transport keeps a good limit beside %j', async (bad) => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { child } = await open([], { daemons: 'spare', limits: { memoryBytes: 2 ** 30, ...bad } });
  expect(child.enforcement).toBe(windows ? 'kernel' : 'sampled');
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/task.*ignores/)]]);
});

describe.runIf(windows)('a job', () => {
  test('takes limits, and a tree within them runs to its end', async () => {
    const limits = { memoryBytes: 2 ** 30, tasks: 10 };
    const child = spawnContained(node, script("setTimeout(() => console.log('done'), 300)"), { limits });
    expect(child.enforcement).toBe('kernel');
    expect(await outcome(child)).toMatchObject({ code: 0, stdout: 'done\n' });
    expect(await child.closed).toMatchObject({ limitHit: null });
  });

  // Wine accepts the limits, and does not enforce them.
  test.skipIf(wine).for([
    ['memory', 'const kept = []; setInterval(() => kept.push(Buffer.alloc(2 ** 22, 1)), 5)'],
    [
      'tasks',
      `setInterval(() => require('child_process').spawn(process.execPath, ${JSON.stringify(script(idle))}), 200)`,
    ],
  ])('is ended when it passes its limit on %s', async ([limitHit, code]) => {
    const limits = limitHit === 'memory' ? { memoryBytes: 2 ** 28 } : { tasks: 5 };
    const child = spawnContained(node, script(`process.on('uncaughtException', () => {}); ${code}`), { limits });
    expect(await child.closed).toMatchObject({ limitHit, survivors: [] });
  });
});
