import { ContainedError } from '../core/errors.js';
import type { ProcessInfo } from '../core/reports.js';
import { waitUntil } from '../core/wait.js';
import { maskedCommand, maskSecrets } from '../orphans/mask.js';
import { spawnServer } from '../spawn/spawn.js';
import type { ContainedProcess } from '../spawn/types.js';
import { Client, type ToolCall } from './client.js';

interface Examination {
  command: string;
  args: string[];
  calls: ToolCall[];
  /** For the handshake and the calls together. */
  timeoutMs: number;
  /** After the end of stdin, and again after each signal. */
  graceMs: number;
}

/** `'exited'` by itself once stdin closed, `'forced'` out by the signals to the root, or `'left-behind'` by those too. */
export type Fate = 'exited' | 'forced' | 'left-behind';

export interface Findings {
  /** What it took to end the process that a client would have started. */
  rootEndedBy: 'stdin' | 'term' | 'kill';
  /** Whether anything outlived the signals, even a process that changed its pid too fast to be listed. */
  leftBehind: boolean;
  processes: { pid: number; command: string; fate: Fate }[];
}

const KEPT_STDERR_LENGTH = 2000;

const hasExited = (root: ContainedProcess): boolean => root.exitCode !== null || root.signalCode !== null;

async function putToWork(root: ContainedProcess, { calls, timeoutMs }: Examination): Promise<void> {
  let stderr = '';
  root.stderr?.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-KEPT_STDERR_LENGTH);
  });
  let step = 'the handshake';
  let timer: NodeJS.Timeout | undefined;
  const failed = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`did not answer ${step} within ${timeoutMs} ms`)), timeoutMs);
    root.on('error', (error) => reject(new Error(`could not be started: ${error.message}`)));
    // Not 'exit': a launcher may leave, and its server still answer.
    root.on('close', (code, signal) => reject(new Error(`ended with ${signal ?? `code ${code}`} during ${step}`)));
  });
  const work = async (): Promise<void> => {
    if (!root.stdin || !root.stdout) return failed;
    const client = new Client(root.stdin, root.stdout);
    await client.connect();
    for (const call of calls) {
      step = `the call to ${call.name}`;
      await client.callTool(call);
    }
  };
  try {
    await Promise.race([failed, work()]);
  } catch (error) {
    const tail = stderr.trim() && `\nIts stderr ended with:\n${stderr.trim()}`;
    const message = `The server ${(error as Error).message.slice(0, KEPT_STDERR_LENGTH)}${tail}`;
    throw new ContainedError('ERR_CONTAINED_HARNESS_FAILED', maskSecrets(message));
  } finally {
    clearTimeout(timer);
  }
}

/** Closes it as MCP clients do: the end of stdin, then signals to the one process that they started. */
async function closeLikeAClient(root: ContainedProcess, graceMs: number): Promise<Findings> {
  const seen = new Map<number, Findings['processes'][number]>();
  const note = (running: ProcessInfo[], fate: Fate): void => {
    for (const { pid, argv, command } of running) seen.set(pid, { pid, command: maskedCommand(argv) || command, fate });
  };
  let isEmpty = false;
  void root.closed.then(() => {
    isEmpty = true;
  });
  const settle = async (): Promise<ProcessInfo[]> => {
    await waitUntil(() => isEmpty, graceMs);
    let running: ProcessInfo[] = [];
    // A pass can miss a process that keeps changing its pid, so only `closed` proves that none is left.
    await waitUntil(async () => {
      running = isEmpty ? [] : await root.processes();
      return isEmpty || running.length > 0;
    }, 5000);
    return running;
  };

  note(await root.processes(), 'exited');
  root.stdin?.end();
  let running = await settle();
  let rootEndedBy: Findings['rootEndedBy'] = 'stdin';
  if (!hasExited(root)) {
    note(running, 'forced');
    rootEndedBy = 'term';
    const hasTerm = process.platform !== 'win32';
    if (hasTerm) root.kill('SIGTERM');
    if (!hasTerm || !(await waitUntil(() => hasExited(root), graceMs))) {
      rootEndedBy = 'kill';
      root.kill('SIGKILL');
      await waitUntil(() => hasExited(root), 5000);
    }
    running = await settle();
  }
  note(running, 'left-behind');
  return { rootEndedBy, leftBehind: !isEmpty, processes: [...seen.values()] };
}

/** Runs a server through one session and its close. Nothing of it is left afterwards. */
export async function examine(examination: Examination): Promise<Findings> {
  const root = spawnServer(examination.command, examination.args, {
    onRootExit: 'keep',
    stdinGraceMs: 0,
    termGraceMs: 500,
    label: 'spawn-contained check',
  });
  try {
    await putToWork(root, examination);
    return await closeLikeAClient(root, examination.graceMs);
  } finally {
    await root.close();
  }
}
