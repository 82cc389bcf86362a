// Helpers for the tests that need a C++ program or a PID namespace. Linux only.
import { execFile, spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { cachedFolder, fingerprint } from '../../scripts/cache.js';
import { linux, projectRoot, run, superuser, tempDir } from './index.js';

/** Compiles test/native/<name>.cc with these files of src/native, unless it has before. Any user can run the result. */
export async function compile(name, ...sources) {
  const files = [`test/native/${name}.cc`, ...sources.map((source) => `src/native/${source}`)];
  const flags = ['-std=c++17', '-O1', '-Wall', '-Wextra', '-Werror', '-Isrc/native'];
  const state = fingerprint([
    files[0],
    'test/native/history.h',
    'test/support/native.js',
    ...(sources.length > 0 ? ['src/native'] : []),
  ]);
  const built = await cachedFolder(join(projectRoot, 'build/test', `${name}-${state}`), (draft) =>
    promisify(execFile)('c++', [...flags, ...files, '-o', join(draft, name)], { cwd: projectRoot }),
  );
  const folder = tempDir();
  chmodSync(folder, 0o755);
  copyFileSync(join(built, name), join(folder, name));
  return join(folder, name);
}

const UNSHARE = ['--pid', '--fork', '--mount-proc', '--kill-child'];

/** Whether we may make PID namespaces, mount in them and change user. */
export const privileged = linux && superuser && spawnSync('unshare', [...UNSHARE, 'true']).status === 0;

/** Runs a shell script as pid 1 of a new PID namespace, with `words` as "$@". Nothing in it outlives the test. */
export function isolated(words, shell = '"$@"; exit $?', options = {}) {
  return run('unshare', [...UNSHARE, 'sh', '-c', shell, 'sh', ...words], options);
}

/** The JSON that a run printed. */
export async function printed(running) {
  const { code, signal, stdout, stderr } = await running;
  if (code !== 0) throw new Error(`The run ended with ${code ?? signal}:\n${stdout}\n${stderr}`);
  return JSON.parse(stdout);
}
