import { type ExecFileException, execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Finding } from './finding.js';
import type { TrialName } from './trials.js';

const SCRIPT = fileURLToPath(new URL('./trial-process.js', import.meta.url));
const KEPT_ERROR_LENGTH = 500;

/** Runs a trial in a process of its own, so that even a native call that hangs or crashes becomes a finding. */
export async function attempt(name: TrialName, timeoutMs: number): Promise<Finding> {
  const options = { timeout: timeoutMs, killSignal: 'SIGKILL', windowsHide: true } as const;
  try {
    const { stdout } = await promisify(execFile)(process.execPath, [SCRIPT, name, String(timeoutMs)], options);
    return JSON.parse(stdout);
  } catch (error) {
    const { killed, signal, code, stderr, message } = error as ExecFileException;
    if (killed) return { ok: false, detail: `not over within ${timeoutMs} ms` };
    const complaint = (stderr || message).trim().slice(0, KEPT_ERROR_LENGTH);
    return { ok: false, detail: `broke off with ${signal ?? code ?? 'an error'}: ${complaint}` };
  }
}
