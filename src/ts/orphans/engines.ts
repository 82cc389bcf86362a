// Docker and Podman, through their own commands.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isFound } from '../core/lookup.js';
import type { Container } from './types.js';

export type Engine = Container['engine'];

const ANSWER_MS = 10_000;

/** A client with no engine takes time to fail, and Podman sets itself up when it is first asked anything. */
function signsOf(engine: Engine): (string | boolean | undefined)[] {
  const { env } = process;
  if (engine === 'docker') {
    const contexts = join(env.DOCKER_CONFIG || join(homedir(), '.docker'), 'contexts');
    const socket = process.platform === 'win32' ? '//./pipe/docker_engine' : '/var/run/docker.sock';
    return [env.DOCKER_HOST, existsSync(contexts), existsSync(socket)];
  }
  const store = process.getuid?.() === 0 ? '/var/lib' : env.XDG_DATA_HOME || join(homedir(), '.local/share');
  return [env.CONTAINER_HOST, env.CONTAINER_CONNECTION, existsSync(join(store, 'containers'))];
}

export function findEngines(): Engine[] {
  return (['docker', 'podman'] as const).filter((engine) => signsOf(engine).some(Boolean) && isFound(engine));
}

export interface Answer {
  stdout: string;
  /** Why the command failed, if it did. */
  complaint: string | undefined;
}

/** Not contained: Podman may start a process that all its containers share. */
export function ask(engine: Engine, args: string[], graceMs = 0): Promise<Answer> {
  const { execFile } = process.getBuiltinModule('node:child_process');
  // Windows looks for the program in the working folder first.
  const options = {
    cwd: dirname(process.execPath),
    timeout: ANSWER_MS + graceMs,
    killSignal: 'SIGKILL',
    maxBuffer: 2 ** 28,
  } as const;
  return new Promise((resolve) => {
    execFile(engine, args, { ...options, windowsHide: true }, (error, stdout, stderr) => {
      const cause = error?.killed
        ? 'did not answer in time'
        : `failed: ${stderr.trim().split('\n').at(-1) || error?.code}`;
      resolve({ stdout, complaint: error ? `${engine} ${args[0]} ${cause}` : undefined });
    });
  });
}
