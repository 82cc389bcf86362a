// Compiles the Darwin sources, and all that is above them, against the model.
import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { cachedFolder, fingerprint } from '../../scripts/cache.js';
import { root } from '../../scripts/toolchain.js';

const sourcesIn = (folder) =>
  readdirSync(join(root, folder)).flatMap((name) => (name.endsWith('.cc') ? [`${folder}/${name}`] : []));

export const DARWIN_SOURCES = ['src/native/os/darwin', 'src/native/keeper/darwin'].flatMap(sourcesIn);

const OTHER_SOURCES = [
  ...[
    'src/native/core',
    'src/native/container',
    'src/native/os/posix',
    'test/darwin/model',
    'test/darwin/scenes',
  ].flatMap(sourcesIn),
  ...[
    'keeper/resources',
    'keeper/closing',
    'keeper/subprocess',
    'keeper/exec',
    'keeper/backend',
    'keeper/cleanup_process',
    'keeper/limiter',
    'keeper/keeper',
    'keeper/tracker_backend',
    'keeper/watcher',
    'guard/posix',
    'protocol/lifeline',
    'protocol/message',
  ].map((name) => `src/native/${name}.cc`),
];

const FLAGS = [
  ...['-std=gnu++17', '-Wall', '-Wextra', '-Werror', '-include', 'darwin.h'],
  ...['src/native', 'test/native', 'test/darwin', 'test/darwin/include'].map((folder) => `-I${folder}`),
];

export const objectOf = (source) => `${source.replaceAll('/', '-')}.o`;

const compiler = (args) => promisify(execFile)('g++', args, { cwd: root });

/** The folder that holds the program `xnu`, and what gcov needs to know about it. */
export function buildModel() {
  const state = fingerprint([
    'src/native',
    'test/native/history.h',
    'test/darwin/build.js',
    ...['include', 'model', 'scenes'].map((name) => `test/darwin/${name}`),
  ]);
  return cachedFolder(join(root, 'build/test', `xnu-${state}`), async (folder) => {
    const sources = [...OTHER_SOURCES, ...DARWIN_SOURCES];
    const queue = sources.values();
    const worker = async () => {
      for (const source of queue) {
        const mode = DARWIN_SOURCES.includes(source) ? '--coverage' : '-O1';
        await compiler([...FLAGS, mode, '-c', source, '-o', join(folder, objectOf(source))]);
      }
    };
    await Promise.all(Array.from({ length: availableParallelism() }, worker));
    await compiler([
      '--coverage',
      ...sources.map((source) => join(folder, objectOf(source))),
      '-o',
      join(folder, 'xnu'),
    ]);
  });
}
