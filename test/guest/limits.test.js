import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawnContained } from 'spawn-contained';
import { findServers, reapOrphans } from 'spawn-contained/orphans';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { HOG, LIMITS, limitCases, startHog } from '../keeper/limits/cases.js';
import { cli, idle, isAlive, nextLine, node, quick, record, run, script, start } from '../support/index.js';

const cgroupOf = (pid) => readFileSync(`/proc/${pid}/cgroup`, 'utf8').trim();
const printed = (command) => execFileSync('sh', ['-c', command], { encoding: 'utf8' });
const leftovers = () =>
  printed(`find /sys/fs/cgroup -name 'spawn-contained-*'
    for manager in --user --system; do systemctl $manager list-units --all --plain --no-legend 'spawn-contained-*'; done`);

/** A harness that prints its tree's `enforcement` and `limitHit`. */
const hogHarness = script(`const child = require('spawn-contained').spawnContained(process.execPath,
    [${JSON.stringify(HOG)}, 'memory'], { limits: ${JSON.stringify(LIMITS)} });
  child.closed.then(({ limitHit }) => console.log(child.enforcement, limitHit))`);

afterAll(async () => {
  for (let tries = 0; tries < 50 && leftovers() !== ''; tries++) await sleep(200);
  if (leftovers() !== '') throw new Error(`Scopes or cgroups are left:\n${leftovers()}`);
});

test('the tests run as an ordinary user, in a login session', () => {
  expect(process.getuid()).not.toBe(0);
  expect(cgroupOf(process.pid)).toMatch(/\/session-\w+\.scope$/);
});

limitCases('kernel');

test('a tree has a scope while it lives, and none afterwards', async () => {
  const child = spawnContained('cat', { limits: LIMITS, env: { PATH: '/bin' } });
  expect(cgroupOf(child.pid)).toMatch(/\/spawn-contained-[\d-]+\.scope\/tree$/);
  expect(cgroupOf(record(child.pid).ppid)).toMatch(/\.scope\/keeper$/);
  expect(cgroupOf(process.pid)).toMatch(/\/session-/);
  expect(leftovers()).toMatch(/spawn-contained-/);
  await child.close();
  await expect.poll(leftovers).toBe('');
});

test('a fork bomb is stopped', async () => {
  const child = spawnContained('bash', ['-c', 'f() { f | f & }; f; sleep 100'], { limits: LIMITS, stdio: 'ignore' });
  expect(await child.closed).toMatchObject({ limitHit: 'tasks', survivors: [] });
});

test('a tree that spins is throttled, and lives', async () => {
  const child = spawnContained('timeout', ['100', 'sh', '-c', 'while :; do :; done'], {
    ...quick,
    limits: { cpuPercent: 10 },
  });
  const stat = `/sys/fs/cgroup${cgroupOf(child.pid).slice('0::'.length)}/cpu`;
  expect(readFileSync(`${stat}.max`, 'utf8')).toBe('10000 100000\n');
  await expect.poll(() => readFileSync(`${stat}.stat`, 'utf8')).toMatch(/nr_throttled [1-9]/);
  expect(await child.close()).toMatchObject({ limitHit: null, endedBy: 'term' });
});

test('the keeper of an idle tree does not wake', async () => {
  const child = spawnContained('cat', { limits: LIMITS });
  onTestFinished(() => child.close());
  const switches = () => readFileSync(`/proc/${record(child.pid).ppid}/status`, 'utf8').match(/^voluntary.*/m)[0];
  await sleep(500);
  const before = switches();
  await sleep(1000);
  expect(switches()).toBe(before);
});

test('it works with a PID namespace', async () => {
  const child = startHog('memory', { isolation: 'namespace', limits: LIMITS });
  expect(child.enforcement).toBe('kernel');
  expect(await child.closed).toMatchObject({ limitHit: 'memory', survivors: [] });
});

test.for([
  ['in a desktop app', ['systemd-run', '--user', '--scope', '--quiet'], 'kernel'],
  ['as root', ['sudo'], 'kernel'],
  ['in a PID namespace, whose pids systemd would misread', ['unshare', '-cpf', '--mount-proc'], 'sampled'],
])('for a harness %s', async ([, [command, ...args], enforcement]) => {
  expect(await run(command, [...args, node, ...hogHarness])).toMatchObject({ stdout: `${enforcement} memory\n` });
});

test('after a killed keeper, the sweep finds a daemon in the cgroup', async () => {
  const bystander = start(node, script(idle));
  const child = spawnContained('sh', ['-c', 'setsid sh -c "echo \\$\\$; exec sleep 100" & wait'], { limits: LIMITS });
  const daemon = Number(await nextLine(child.stdout));
  process.kill(record(child.pid).ppid, 'SIGKILL');
  expect(await child.closed).toMatchObject({ keeperLost: true, survivors: [] });
  expect([daemon, bystander.pid].map(isAlive)).toEqual([false, true]);
});

test('after harness and keeper are both killed, `reap` can prove such a daemon', async () => {
  const harness = start(
    node,
    script(`require('spawn-contained').spawnContained('sh',
    ['-c', 'setsid sh -c "echo \\\\$\\\\$; exec sleep 100" & wait'], { limits: ${JSON.stringify(LIMITS)}, stdio: 'inherit' });`),
  );
  const daemon = Number(await nextLine(harness.stdout));
  const keeper = record(record(daemon).ppid).ppid;
  harness.kill('SIGSTOP');
  process.kill(keeper, 'SIGKILL');
  harness.kill('SIGKILL');
  await expect.poll(async () => (await findServers({ pids: [daemon] })).servers[0]?.status).toBe('orphaned');
  await reapOrphans({ pids: [daemon] });
  expect(isAlive(daemon)).toBe(false);
});

test('doctor says that the kernel enforces all three', async () => {
  const { stdout } = await run(node, [cli, 'doctor', '--timeout-ms=1', '--json']);
  const kernel = { enforcement: 'kernel' };
  expect(JSON.parse(stdout).limits).toMatchObject({ memory: kernel, tasks: kernel, cpu: kernel });
});
