// What agents really type, through Node and through us. It behaves the same while its owner lives, and leaves nothing after that.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { native } from '../../dist/native.js';
import { linux, nextLine, node, projectRoot, start, tempDir } from '../support/index.js';
import { perTier } from '../support/tier.js';

const hasTools = linux && ['git', 'gpg', 'gpg-agent'].every((name) => spawnSync('which', [name]).status === 0);
const awaits = (file) => `until [ -s ${file} ]; do sleep 0.02; done`;
const GIT = 'git -c user.name=a -c user.email=a@example.org';

/** Each is a few calls of the tool, of which a later one needs what an earlier one left running. `n` keeps their files apart. */
const TASKS = {
  'a server': (n) => [
    `mkfifo in${n}; (while read word <in${n}; do echo "got $word" >reply${n}.txt; done) >log${n}.txt 2>&1 & sleep 120 >&- 2>&- &`,
    `echo hello >in${n}; ${awaits(`reply${n}.txt`)}; cat reply${n}.txt`,
  ],
  'late output': () => ['(sleep .2; echo late) & echo early'],
  'late errors': () => ['(sleep .1; echo late >&2; exit 5) & echo early; exit 2'],
  nohup: (n) => [
    `nohup sh -c 'sleep .2; echo done >nohup${n}.txt; exec sleep 120' >/dev/null 2>&1 &`,
    awaits(`nohup${n}.txt`),
  ],
  setsid: () => ['setsid sh -c "sleep .1; echo hi; exit 3"'],
  'a daemon': (n) => [
    `setsid -f sh -c 'sleep .1; echo up >daemon${n}.txt; exec sleep 120' >/dev/null 2>&1`,
    awaits(`daemon${n}.txt`),
  ],
  'a subshell': (n) => [
    `( (sleep .1; seq 5 >sub${n}; mv sub${n} sub${n}.txt) >/dev/null 2>&1 & ); echo left`,
    awaits(`sub${n}.txt`),
  ],
  'a pipeline': () => ['seq 20000 | sort -r | uniq | tail -n 3; yes | head -n 2'],
  'a background pipeline': (n) => [
    `(seq 200000 | gzip -n | gzip -d | cksum >sum${n}.txt) >/dev/null 2>&1 &`,
    awaits(`sum${n}.txt`),
  ],
  'a FIFO between two calls': (n) => [
    `mkfifo fifo${n}; (seq 1000 >fifo${n}) >/dev/null 2>&1 &`,
    `sort -rn fifo${n} | head -n 2`,
  ],
  "git's automatic gc": (n) => [
    `git init -q repo${n}; cd repo${n}; for i in 1 2 3; do ${GIT} -c gc.auto=0 commit -q --allow-empty -m $i; git repack -q; done`,
    `cd repo${n}; ${GIT} -c gc.autoPackLimit=1 commit -q --allow-empty -m last`,
    `cd repo${n}; while [ -e .git/gc.pid ] || [ $(ls .git/objects/pack/*.pack | wc -l) -gt 2 ]; do sleep 0.02; done 2>/dev/null; git log --format=%s`,
  ],
  'gpg-agent': (n) => [
    `gpg -q --batch --passphrase '' --quick-gen-key user${n} ed25519 2>/dev/null; gpg-connect-agent 'getinfo pid' /bye >agent${n}`,
    `echo text | gpg -q -u user${n} --clearsign | gpg -q --verify 2>/dev/null; gpg-connect-agent --no-autostart 'getinfo pid' /bye | cmp - agent${n}`,
  ],
};

/** Every task once, and more of them at random, in a random order and by random means. */
function commandsFor(seed) {
  const names = Object.keys(TASKS);
  const tasks = fc.tuple(
    fc.shuffledSubarray(names, { minLength: names.length }),
    fc.array(fc.constantFrom(...names), { maxLength: 4 }),
  );
  const lines = fc
    .sample(tasks, { seed, numRuns: 1 })[0]
    .flat()
    .flatMap((name, n) => TASKS[name](n));
  const means = fc.record({
    way: fc.constantFrom('exec', 'spawn', 'spawnSync'),
    shell: fc.constantFrom('/bin/sh', '/bin/bash'),
  });
  return fc.sample(means, { seed, numRuns: lines.length }).map((one, index) => ({ ...one, line: lines[index] }));
}

async function runTool(module, commands) {
  const cwd = tempDir();
  mkdirSync(join(cwd, 'gnupg'), { mode: 0o700 });
  const env = { PATH: process.env.PATH, HOME: cwd, GNUPGHOME: join(cwd, 'gnupg') };
  const fixture = join(projectRoot, 'test/child_process/fixtures/shell-tool.js');
  const harness = start(node, [fixture, JSON.stringify({ module, commands })], {
    cwd,
    env,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  // All that the commands start has this HOME, and nothing else does. gpg-agent hides its environment, and names the folder.
  const isStarted = ({ pid, argv }) =>
    argv.includes(env.GNUPGHOME) || native().readEnvironment(pid).includes(`HOME=${cwd}`);
  const left = () =>
    native()
      .listProcesses()
      .filter((one) => !one.zombie && one.pid !== harness.pid && isStarted(one));
  onTestFinished(() => {
    for (const one of left()) native().signalProcess(one, 9);
  });
  const results = JSON.parse(await nextLine(harness.stdout));
  const files = readdirSync(cwd).filter((name) => name.endsWith('.txt'));
  return { harness, left, results, files: files.map((name) => [name, readFileSync(join(cwd, name), 'utf8')]) };
}

const ENDINGS = {
  'its scope closes': async ({ harness }) => {
    harness.stdin.end();
    await nextLine(harness.stdout);
  },
  'its harness is killed': async ({ harness, left }) => {
    harness.kill('SIGKILL');
    await expect.poll(left).toEqual([]);
  },
};

describe.runIf(hasTools)('a seeded mix of commands', () => {
  const first = Number(process.env.SEED ?? 1);
  const cases = Array.from({ length: perTier(2, 8, 100) }, (_, index) => [
    first + index,
    Object.keys(ENDINGS)[index % 2],
  ]);

  test.for(cases)('with seed %i is as in Node, and leaves nothing once %s', async ([seed, ending]) => {
    const commands = commandsFor(seed);
    const [theirs, ours] = await Promise.all(
      ['node:child_process', 'spawn-contained/child_process'].map((module) => runTool(module, commands)),
    );
    expect([ours.results, ours.files]).toEqual([theirs.results, theirs.files]);
    const programs = ({ left }) => [...new Set(left().map(({ name }) => name))];
    expect(programs(ours)).toEqual(expect.arrayContaining(['gpg-agent', 'sleep']));

    theirs.harness.kill('SIGKILL');
    await ENDINGS[ending](ours);
    expect(ours.left()).toEqual([]);
    expect(programs(theirs)).toEqual(expect.arrayContaining(['gpg-agent', 'sleep']));
  });
});
