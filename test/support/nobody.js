import { execFile, execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { keeperPath } from '../../dist/binaries.js';
import { node, projectRoot } from './index.js';
import { DEPENDENCIES } from './install.js';

export const NOBODY = 65534;

/** A copy of the package, of Node and of `fixtures` for an ordinary user, who may not be able to read the checkout. */
export function installForNobody(...fixtures) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'spawn-contained-')));
  for (const path of ['package.json', 'dist', ...DEPENDENCIES.map((name) => `node_modules/${name}`), ...fixtures]) {
    cpSync(join(projectRoot, path), join(folder, path), { recursive: true, dereference: true });
  }
  const binaries = dirname(keeperPath());
  const isBinary = (path) => path === binaries || /(\.node|spawn-contained-keeper)$/.test(path);
  cpSync(binaries, join(folder, 'build/Release'), { recursive: true, filter: isBinary });
  const options = { cwd: folder, uid: NOBODY, gid: NOBODY, env: { ...process.env, HOME: folder, TMPDIR: '/tmp' } };
  execFileSync('chmod', ['-R', 'a+rX', folder]);

  let runtime = node;
  try {
    execFileSync(node, ['--version'], options);
  } catch {
    runtime = join(folder, 'node');
    cpSync(node, runtime);
  }
  const runNode = async (...args) => (await promisify(execFile)(runtime, args, options)).stdout;
  return {
    folder,
    runtime,
    node: runNode,
    /** Ubuntu 24.04 refuses them to an ordinary user, even in a privileged container. */
    hasNamespaces: async () =>
      (await runNode('-p', "String(require('spawn-contained').capabilities().guarantees.kernel.available)")) ===
      'true\n',
    remove: () => rmSync(folder, { recursive: true, force: true }),
  };
}
