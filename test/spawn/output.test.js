// No byte is lost: whatever child_process delivers, a contained tree delivers too.
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { containCommand, spawnContained } from 'spawn-contained';
import { describe, expect, test } from 'vitest';
import {
  endless,
  isAlive,
  killAfterTest,
  linux,
  nextLine,
  outcome,
  start,
  tempDir,
  trackerOnly,
  windows,
} from '../support/index.js';
import { perTier } from '../support/tier.js';

// Shorter than the delays of the readers and filters below, and longer than a filter's pauses.
const graces = { stdinGraceMs: 400, termGraceMs: 50 };
const DELAY_S = 0.7;

const SPAWNERS = {
  child_process: spawn,
  'spawnContained()': (command, args, options) => spawnContained(command, args, { ...options, ...graces }),
  'the wrapper': (command, args, options) => {
    const wrapped = containCommand({ command, args }, graces);
    return spawn(wrapped.command, wrapped.args, options);
  },
  ...(linux && {
    'the tracker': (command, args, options) => spawnContained(command, args, { ...options, ...graces, ...trackerOnly }),
  }),
};

const FILTERS = [
  'cat',
  'sort -r',
  'tee /dev/null',
  'gzip | gzip -d',
  'tail -c 300000',
  `{ sleep ${DELAY_S}; cat; }`,
  '{ sort; sleep 0.05; echo end; }',
  ...(linux ? ['{ cat; for i in 1 2 3 4 5 6 7 8 9; do echo $i; sleep 0.1; done; }'] : []),
];

/** Ways to run `source` so that it is the root, and exits before `filter` has done. */
const PLUMBING = {
  'a pipeline': (source, filter) => `${source} | ${filter}`,
  'a substitution': (source, filter) => `exec ${source} > >(${filter})`,
  ...(linux && {
    'a FIFO': (source, filter) => `mkfifo p; { ${filter}; } <p & exec ${source} >p`,
    'a FIFO that is opened by name': (source) => `mkfifo p; cat p & exec ${source} >p`,
  }),
};

async function digest(stream, pauseMs = 0) {
  const hash = createHash('sha256');
  let bytes = 0;
  for await (const chunk of stream) {
    if (bytes === 0) await sleep(pauseMs);
    bytes += chunk.length;
    hash.update(chunk);
  }
  return `${bytes} bytes, ${hash.digest('hex')}`;
}

const lentTo = (spawner) => (stdout) =>
  digest(SPAWNERS[spawner]('sh', ['-c', `sleep ${DELAY_S}; exec cat`], { stdio: [stdout] }).stdout).finally(() =>
    stdout.destroy(),
  );

const READERS = {
  prompt: digest,
  slow: (stdout) => digest(stdout, 1000 * DELAY_S),
  'a blocked event loop': (stdout) => {
    execFileSync('sleep', [String(DELAY_S)]);
    return digest(stdout);
  },
  'lent to a plain child': lentTo('child_process'),
  'lent to a contained child': lentTo('spawnContained()'),
};

async function deliver(spawner, { lines, filters, plumbing, reader }) {
  const code = PLUMBING[plumbing](`seq ${lines}`, filters.join(' | '));
  const child = SPAWNERS[spawner]('bash', ['-c', code], { cwd: tempDir() });
  const [output, [exitCode]] = await Promise.all([READERS[reader](child.stdout), once(child, 'exit')]);
  return { output, exitCode };
}

const keyOf = (object) => fc.constantFrom(...Object.keys(object));
const SIZES = [1, 1000, 12_000, 40_000, 45_000, 200_000];

describe.skipIf(windows)('against child_process, byte for byte', () => {
  const numRuns = perTier(3, 20, 300);

  test.for(
    Object.keys(SPAWNERS)
      .slice(1)
      .map((name, i) => [name, i]),
  )(`%s delivers the same in ${numRuns} seeded cases`, { timeout: 1_800_000 }, async ([spawner, offset]) => {
    const cases = fc.record({
      lines: fc.oneof(fc.constantFrom(...SIZES), fc.integer({ min: 1, max: 100_000 })),
      filters: fc.array(fc.constantFrom(...FILTERS), { minLength: 1, maxLength: 2 }),
      plumbing: keyOf(PLUMBING),
      reader: keyOf(READERS),
    });
    const agrees = fc.asyncProperty(cases, async (one) => {
      const [ours, theirs] = await Promise.all([deliver(spawner, one), deliver('child_process', one)]);
      expect(ours).toEqual(theirs);
    });
    await fc.assert(agrees, { numRuns, seed: Number(process.env.SEED ?? 1) + offset, endOnFailure: true });
  });

  const PAIRS = [spawn, spawnContained].flatMap((a) => [spawn, spawnContained].map((b) => [a.name, b.name, a, b]));

  test.concurrent.for(PAIRS)('%s lends all of its output to %s', async ([, , lender, borrower], { expect }) => {
    const a = lender('head', ['-c', '100000', '/dev/zero']);
    const b = borrower('sh', ['-c', 'sleep .5; wc -c'], { stdio: [a.stdout] });
    expect(Number(await text(b.stdout))).toBe(100_000);
    a.stdout.destroy();
  });

  test.concurrent.for(PAIRS)(
    'what %s lent to %s can be read afterwards',
    async ([, , lender, borrower], { expect }) => {
      const a = lender('sh', ['-c', 'echo one; read go; echo two']);
      expect((await outcome(borrower('head', ['-n1'], { stdio: [a.stdout] }))).stdout).toBe('one\n');
      a.stdin.end('\n');
      expect(await text(a.stdout)).toBe('two\n');
    },
  );

  test('a filter that is only just starting needs no stdin grace', async () => {
    for (let i = 0; i < 20; i++) {
      const child = spawnContained('bash', ['-c', 'exec > >(cat); echo last'], { stdinGraceMs: 0 });
      expect((await outcome(child)).stdout).toBe('last\n');
    }
  });

  // As `tail` does, which closes its input before its last write.
  test.for(Object.keys(SPAWNERS).slice(1))('%s waits for a filter that has closed its input', async (spawner) => {
    const code = ': > >(exec seq 200000 <&-); sleep 0.2';
    const output = (name) => READERS['lent to a plain child'](SPAWNERS[name]('bash', ['-c', code]).stdout);
    const [ours, theirs] = await Promise.all([output(spawner), output('child_process')]);
    expect(ours).toBe(theirs);
  });

  test('a filter outlasts a blocked event loop', async () => {
    const child = spawnContained('bash', ['-c', 'exec head -c 260000 /dev/zero > >(cat)'], graces);
    execFileSync('sleep', ['1']);
    expect((await outcome(child)).stdout).toHaveLength(260_000);
    expect(await child.closed).toMatchObject({ endedBy: 'itself', terminated: 0 });
  });
});

// These roots fail, since after a success whatever is working is left to finish.
describe.skipIf(windows)('patience with filters leaks nothing', () => {
  const bash = (code, options) => spawnContained('bash', ['-c', `${code}\nexit 1`], { ...graces, ...options });
  const leakedBy = async (code) => killAfterTest(Number(await nextLine(start('bash', ['-c', code]).stderr)));

  test("a job that holds a filter's input is ended first, and the filter then finishes", async () => {
    const code = "exec > >(sort); trap '' TERM; sleep 60 & echo $! >&2; echo b; echo a";
    const control = await leakedBy(code);
    const child = bash(code);
    expect((await outcome(child)).stdout).toBe('a\nb\n');
    expect(await child.closed).toMatchObject({ endedBy: 'kill', terminated: 1, survivors: [] });
    expect(isAlive(control)).toBe(true);
  });

  test('a job that feeds a filter for ever is ended', async () => {
    const child = bash('yes | cat &');
    child.stdout.resume();
    expect(await child.closed).toMatchObject({ endedBy: 'term', terminated: 1 });
  });

  test.for([
    ['an idle one', 'exec sleep 60'],
    ['a busy one that writes nowhere', 'exec >/dev/null; while ((SECONDS < 60)); do :; done'],
    ['an idle one with no input', 'exec sleep 60 <&-'],
  ])('a helper that only looks like a filter is ended, and stays without containment: %s', async ([, helper]) => {
    // The bash of macOS has no BASHPID.
    const code = `: > >(sh -c 'echo $PPID' >&2; ${helper})`;
    const control = await leakedBy(code);
    const child = bash(code);
    const pid = killAfterTest(Number((await outcome(child)).stderr));
    expect([(await child.closed).endedBy, isAlive(pid), isAlive(control)]).toEqual(['term', false, true]);
  });

  test('a job that closed its stdin and keeps a log is ended, and stays without containment', async () => {
    const job = 'while ((SECONDS < 60)); do echo; sleep 0.05; done';
    const code = `{ exec <&- >'${tempDir()}/log'; ${job}; } & echo $! >&2; sleep 0.2`;
    const control = await leakedBy(code);
    const child = bash(code);
    const pid = killAfterTest(Number((await outcome(child)).stderr));
    expect([(await child.closed).endedBy, isAlive(pid), isAlive(control)]).toEqual(['term', false, true]);
  });

  test('close() ends a filter that is stuck', async () => {
    const child = bash('exec seq 1000 > >(exec sleep 60)', { termGraceMs: endless.termGraceMs });
    await once(child, 'exit');
    await sleep(3 * graces.stdinGraceMs);
    expect(await child.processes()).toMatchObject([{ command: 'sleep 60' }]);
    expect(await child.close()).toMatchObject({ endedBy: 'term', terminated: 1 });
  });
});
