// What `doctor` tries on this machine. Each trial cleans up within the time that it is given.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { ContainmentOptions } from '../core/containment.js';
import { spawnContained } from '../spawn/spawn.js';
import { hostileServer, type RunHarnessOptions, runHarness } from '../testing/index.js';
import type { Finding } from './finding.js';
import type { TrialPlan } from './harness.js';
import { PING } from './ping.js';
import { trySparing } from './sparing.js';

type RunTrial = (timeoutMs: number) => Promise<Finding>;

const SHORT_GRACES: ContainmentOptions = { stdinGraceMs: 100, termGraceMs: 100 };
const CONTAINED: TrialPlan = { by: 'spawnContained', containment: SHORT_GRACES };
/** The control is meant to leak, so there is nothing to wait for. */
const CONTROL_SETTLE_MS = 500;

async function leaveNothing(
  timeoutMs: number,
  data: TrialPlan,
  more: Partial<RunHarnessOptions> = {},
): Promise<Finding> {
  const { started, survivors } = await runHarness({
    harness: new URL('./harness.js', import.meta.url),
    server: 'detached-helper',
    ending: 'sigkill',
    data,
    startTimeoutMs: Math.ceil(timeoutMs / 2),
    settleMs: Math.ceil(timeoutMs / 4),
    ...more,
  });
  const count = { started: started.length, survivors: survivors.length };
  return { ok: count.survivors === 0, detail: `${count.survivors} of ${count.started} processes left`, count };
}

async function control(timeoutMs: number): Promise<Finding> {
  const finding = await leaveNothing(timeoutMs, { by: 'child_process' }, { settleMs: CONTROL_SETTLE_MS });
  return { ...finding, ok: true };
}

function inNewFolder(run: (timeoutMs: number, folder: string) => Promise<Finding>): RunTrial {
  return async (timeoutMs) => {
    const folder = await mkdtemp(join(tmpdir(), 'contained-'));
    return run(timeoutMs, folder).finally(() => rm(folder, { recursive: true, force: true }));
  };
}

function serverAt(script: string, ...args: string[]): Pick<RunHarnessOptions, 'server'> {
  return { server: { command: process.execPath, args: [fileURLToPath(new URL(script, import.meta.url)), ...args] } };
}

async function graceAfterCrash(timeoutMs: number, folder: string): Promise<Finding> {
  const file = join(folder, 'saved');
  const { ok, detail } = await leaveNothing(
    timeoutMs,
    { by: 'spawnContained' },
    serverAt('./saving-server.js', String(timeoutMs), file),
  );
  const hasSaved = existsSync(file);
  return { ok: ok && hasSaved, detail: `the server ${hasSaved ? 'saved' : 'could not save'}, and ${detail}` };
}

async function politeClose(timeoutMs: number): Promise<Finding> {
  await using server = hostileServer('exits-on-eof', { lifetimeMs: timeoutMs });
  const child = spawnContained(server.command, server.args, { stdinGraceMs: Math.ceil(timeoutMs / 2) });
  child.stdin.write(PING);
  const [reply, { endedBy, terminated }] = await Promise.all([text(child.stdout), child.close()]);
  const replied = reply.includes('"result"');
  return {
    ok: replied && endedBy === 'stdin' && terminated === 0,
    detail: `ended by ${endedBy}, and its last reply ${replied ? 'arrived' : 'was lost'}`,
  };
}

/** These bystanders are as like members as can be: they start after the root, and one is an orphan in a new session. */
async function innocents(timeoutMs: number): Promise<Finding> {
  await using server = hostileServer('detached-helper', { lifetimeMs: timeoutMs });
  await using beside = hostileServer('daemon', { lifetimeMs: timeoutMs });
  const startTime = { timeoutMs: Math.ceil(timeoutMs / 4) };
  await using tree = spawnContained(server.command, server.args, SHORT_GRACES);
  await server.ready(startTime);
  spawn(beside.command, beside.args, { windowsHide: true });
  await beside.ready(startTime);
  const before = (await beside.processes()).length;
  await tree.close();
  const harmed = before - (await beside.processes()).length;
  return { ok: before > 0 && harmed === 0, detail: `${harmed} of ${before} processes harmed` };
}

function guard(timeoutMs: number): Promise<Finding> {
  return leaveNothing(timeoutMs, { by: 'child_process' }, serverAt('./guarded-server.js', String(timeoutMs)));
}

export type TrialName =
  'control' | 'crash' | 'namespace' | 'grace' | 'close' | 'helper' | 'wrapper' | 'guard' | 'innocents' | 'sparing';

export const TRIALS: Record<TrialName, { title: string; run: RunTrial }> = {
  control: { title: 'A crash without containment', run: control },
  crash: { title: 'A crash', run: (timeoutMs) => leaveNothing(timeoutMs, CONTAINED) },
  namespace: {
    title: 'A crash, in a PID namespace',
    run: (timeoutMs) =>
      leaveNothing(timeoutMs, { ...CONTAINED, containment: { ...SHORT_GRACES, isolation: 'namespace' } }),
  },
  grace: { title: 'The grace after a crash', run: inNewFolder(graceAfterCrash) },
  close: { title: 'A polite close', run: politeClose },
  helper: {
    title: 'A close with a detached helper',
    run: (timeoutMs) => leaveNothing(timeoutMs, CONTAINED, { ending: 'close' }),
  },
  wrapper: {
    title: 'A crash, with the wrapper',
    run: (timeoutMs) => leaveNothing(timeoutMs, { ...CONTAINED, by: 'wrapper' }),
  },
  guard: { title: 'A crash, with the guard', run: guard },
  innocents: { title: 'A close beside innocents', run: innocents },
  sparing: { title: "Sparing what is the user's", run: inNewFolder(trySparing) },
};
