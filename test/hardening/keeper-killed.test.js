import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { capabilities, containCommand, spawnContained } from 'spawn-contained';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  childrenOf,
  isAlive,
  killAfterTest,
  linux,
  node,
  outcome,
  quick,
  record,
  script,
  start,
  superuser,
} from '../support/index.js';
import { isolated, printed, privileged } from '../support/native.js';
import { installForNobody, NOBODY } from '../support/nobody.js';

// A root with a job in the root's group, a daemon, and a daemon that has shed every mark of its tree.
const LONE = "(env -i setsid sh -c 'echo up; exec sleep 63' &)";
const tree = ['sh', ['-c', `sleep 61 & (setsid sh -c "${LONE}; exec sleep 62" &); exec sleep 60`]];

const INNER = `-e "require('spawn-contained').spawnContained('sleep', ['61'], { stdinGraceMs: 60000 }); process.exit()"`;

/** Waits for the whole shape. Returns the pids of the keeper, and of the root, the job and the two daemons. */
async function shapeBelow(owner) {
  const below = (pid) => childrenOf(pid).flatMap((child) => [child, ...below(child.pid)]);
  const find = (seconds) => below(owner).find(({ argv }) => argv.join(' ') === `sleep ${seconds}`)?.pid;
  await expect.poll(() => [60, 61, 62, 63].every(find)).toBe(true);
  const pids = [60, 61, 62, 63].map((seconds) => killAfterTest(find(seconds)));
  return { keeper: record(pids[0]).ppid, pids };
}

const harnessOf = (options) =>
  start(node, script(`require('spawn-contained').spawnContained(...${JSON.stringify([...tree, options])})`));

/** Stopped first, so that neither can act on the other's death. */
function killTogether(...pids) {
  for (const signal of ['SIGSTOP', 'SIGKILL']) for (const pid of pids) process.kill(pid, signal);
}

describe.runIf(linux)('a keeper that is killed', () => {
  test.each([{}, { shareTerminal: true }])(
    'under a live harness is noticed, and its tree swept: %o',
    async (options) => {
      const child = spawnContained(...tree, { ...quick, ...options });
      const { keeper, pids } = await shapeBelow(process.pid);
      const exited = once(child, 'exit');
      process.kill(keeper, 'SIGKILL');
      const report = await child.closed;
      expect(report).toMatchObject({ keeperLost: true, signal: 'SIGKILL', endedBy: 'kill' });
      expect(await exited).toEqual([null, 'SIGKILL']);
      // The documented limit: nothing ties the last one to the tree any more.
      expect(pids.map(isAlive)).toEqual([false, false, false, true]);
      // Other tests' orphans may be named too, since nothing proves that they are not ours.
      expect(report.survivors.map(({ pid }) => pid).filter((pid) => pids.includes(pid))).toEqual([pids[3]]);
      expect(childrenOf(process.pid)).toEqual([]);
    },
  );

  test("control: with its harness nothing sweeps, which leaves the kernel to kill the root's group", async () => {
    const harness = harnessOf({});
    const { keeper, pids } = await shapeBelow(harness.pid);
    killTogether(harness.pid, keeper);
    await expect.poll(() => pids.map(isAlive)).toEqual([false, false, true, true]);
  });

  // Alone in a namespace, since another test's orphan would be named too.
  test.runIf(privileged).for([
    ['nothing once all is ended', "setsid sh -c 'echo up; exec sleep 60' & wait", []],
    [
      'an inner keeper that is still closing its tree',
      `"$0" ${INNER}; echo up; sleep 60`,
      expect.arrayContaining(['sleep 61']),
    ],
  ])('leaves a report that names %s', async ([, command, named]) => {
    const code = `const child = require('spawn-contained').spawnContained('sh', ['-c', ${JSON.stringify(command)}, process.execPath]);
      child.stdout.once('data', async () => {
        process.kill((await child.processes()).find(({ pid }) => pid === child.pid).ppid, 'SIGKILL');
        const { keeperLost, survivors } = await child.closed;
        console.log(JSON.stringify({ keeperLost, named: survivors.map(({ command }) => command) }));
        process.exit();
      })`;
    expect(await printed(isolated([node, ...script(code)]))).toEqual({ keeperLost: true, named });
  });

  test('by SIGTERM runs the shutdown first', async () => {
    const child = spawnContained(...tree, quick);
    const { keeper, pids } = await shapeBelow(process.pid);
    process.kill(keeper, 'SIGTERM');
    expect(await child.closed).toMatchObject({ keeperLost: false, terminated: 4 });
    expect(pids.filter(isAlive)).toEqual([]);
  });

  test('or only stopped cannot hang close()', async () => {
    const child = spawnContained('sleep', ['60'], quick);
    process.kill(record(child.pid).ppid, 'SIGSTOP');
    const closed = child.close();
    expect(await closed).toMatchObject({ keeperLost: true, signal: 'SIGKILL' });
    expect(isAlive(child.pid)).toBe(false);
  });
});

describe.runIf(linux && capabilities().guarantees.kernel.available)("isolation: 'namespace'", () => {
  const isolation = 'namespace';

  test.each([
    ['spawnContained()', () => harnessOf({ isolation })],
    [
      'the wrapper',
      () => {
        const { command, args } = containCommand({ command: tree[0], args: tree[1] }, { isolation });
        return start(command, args);
      },
    ],
  ])('ends everything when owner and keeper are killed together: %s', async (_, begin) => {
    const owner = begin();
    const { keeper, pids } = await shapeBelow(owner.pid);
    killTogether(owner.pid, keeper);
    await expect.poll(() => pids.filter(isAlive)).toEqual([]);
  });

  test('gives host pids, and still runs the shutdown', async () => {
    const child = spawnContained(...tree, { isolation, stdinGraceMs: 0, termGraceMs: 600_000 });
    const { pids } = await shapeBelow(process.pid);
    expect([child.guarantee, child.pid]).toEqual(['kernel', pids[0]]);
    expect(readFileSync(`/proc/${child.pid}/status`, 'utf8')).toMatch(/^NSpid:.*\t2$/m);
    expect((await child.processes()).map(({ pid }) => pid).sort()).toEqual([...pids].sort());
    expect(await child.close()).toMatchObject({ signal: 'SIGTERM', endedBy: 'term', terminated: 4 });
  });

  test('has a /proc of its own, and passes on the exit code and a failure to start', async () => {
    const child = spawnContained('sh', ['-c', 'cat /proc/$$/comm; exit 3'], { isolation });
    expect(await outcome(child)).toMatchObject({ code: 3, stdout: 'sh\n' });
    expect((await once(spawnContained('no-such-command', { isolation }), 'error'))[0].code).toBe('ENOENT');
    await child.closed;
    expect(childrenOf(process.pid)).toEqual([]);
  });

  test.runIf(superuser)(
    "leaves an ordinary user's ids, files, network and capabilities as they were",
    async ({ skip }) => {
      const probe = 'id -u; id -g; pwd; cat package.json; readlink /proc/self/ns/net; grep CapEff /proc/self/status';
      const code = (options) =>
        `require('spawn-contained').spawnContained('sh', ['-c', '${probe}'], ${JSON.stringify(options)})`;
      const nobody = installForNobody();
      onTestFinished(nobody.remove);
      skip(!(await nobody.hasNamespaces()), 'user namespaces are refused here');
      const see = (options) => nobody.node('-e', code({ stdio: 'inherit', ...options }));
      const [inside, outside] = await Promise.all([see({ isolation }), see({})]);
      expect(inside).toMatch(new RegExp(`^${NOBODY}\n${NOBODY}\n`));
      expect(inside).toBe(outside);
    },
  );
});
