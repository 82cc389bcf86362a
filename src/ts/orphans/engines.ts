// Docker and Podman, through their own commands.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Container } from './types.js';

export type Engine = Container['engine'];

const ANSWER_MS = 10_000;

/**
 * The variables and paths that show each engine to be set up. We ask no other, since a client with no engine takes time
 * to fail, and Podman sets itself up when it is first asked anything.
 */
function signs({ DOCKER_CONFIG, XDG_DATA_HOME }: NodeJS.ProcessEnv): Record<Engine, [string[], string[]]> {
  const socket = process.platform === 'win32' ? '//./pipe/docker_engine' : '/var/run/docker.sock';
  const store = process.getuid?.() === 0 ? '/var/lib' : XDG_DATA_HOME || join(homedir(), '.local/share');
  return {
    docker: [['DOCKER_HOST'], [join(DOCKER_CONFIG || join(homedir(), '.docker'), 'contexts'), socket]],
    podman: [['CONTAINER_HOST', 'CONTAINER_CONNECTION'], [join(store, 'containers')]],
  };
}

export function findEngines(): Engine[] {
  return Object.entries(signs(process.env)).flatMap(([engine, [variables, paths]]) =>
    variables.some((name) => process.env[name]) || paths.some(existsSync) ? (engine as Engine) : [],
  );
}

export interface ProgramResult {
  stdout: string;
  /** Why the command failed, if it did. `'ENOENT'` for a program that is not installed. */
  complaint: string | undefined;
}

/** Not contained: Podman may start a process that all its containers share. A `timeout` of 0 is none. */
export function runProgram(file: string, args: string[], timeout: number = ANSWER_MS): Promise<ProgramResult> {
  // Windows looks for the program in the working folder first.
  const options = { cwd: dirname(process.execPath), timeout, maxBuffer: 2 ** 28, windowsHide: true };
  return new Promise((resolve) => {
    execFile(file, args, { ...options, killSignal: 'SIGKILL' }, (error, stdout, stderr) => {
      const cause = error?.killed ? 'no answer in time' : stderr.trim().split('\n').at(-1) || String(error?.code);
      resolve({ stdout, complaint: error ? cause : undefined });
    });
  });
}
