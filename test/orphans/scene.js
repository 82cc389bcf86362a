// Builds the processes that the finder is to judge. All are killed when the test ends, and exit by themselves later.
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findServers } from 'spawn-contained/orphans';
import { expect } from 'vitest';
import { childrenOf, killAfterTest, nextLine, node, projectRoot, start, tempDir, windows } from '../support/index.js';

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

const EVERYTHING = join(projectRoot, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js');

/** The real server-everything: through npx, except on Windows, where that takes ten seconds under Wine. */
export function everything() {
  if (windows) return { command: node, args: [EVERYTHING] };
  // In a project of its own, because npx takes seconds to read all that this one has installed.
  const project = tempDir();
  mkdirSync(join(project, 'node_modules/.bin'), { recursive: true });
  symlinkSync(EVERYTHING, join(project, 'node_modules/.bin/mcp-server-everything'));
  return { command: 'npx', args: ['--prefix', project, '--offline', '--no', 'mcp-server-everything'] };
}

/** Writes a script that runs this code, says that it is up, and then stays. */
export function scriptNamed(name, code = '') {
  const path = join(tempDir(), name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `setTimeout(() => process.exit(), 120000); ${code}\nconsole.log('up');`);
  return path;
}

export function treeOf(pid) {
  return [pid, ...childrenOf(pid).flatMap((child) => (child.name === 'conhost.exe' ? [] : treeOf(child.pid)))];
}

async function under(harnessFile, plan) {
  const harness = start(node, [fixture(harnessFile), JSON.stringify(plan)], { stdio: ['ignore', 'pipe', 'inherit'] });
  const tops = (await nextLine(harness.stdout)).split(',').map(Number);
  const pids = tops.flatMap(treeOf).map(killAfterTest);
  const scene = {
    harness,
    pid: tops[0],
    pids,
    async orphan() {
      harness.kill('SIGKILL');
      await once(harness, 'exit');
      return scene;
    },
  };
  return scene;
}

/** A command under a parent of its own: see fixtures/parent.js. */
export const child = (argv, plan) => under('parent.js', { argv, ...plan });
export const orphan = async (argv, plan) => (await child(argv, plan)).orphan();

export function realServer() {
  // On Windows, Node ends its direct children as it dies, so it takes a launcher in between to leak.
  const launch = `require('child_process').spawn(process.execPath, process.argv.slice(1), { stdio: 'inherit', detached: true })`;
  return under('sdk-harness.js', windows ? { command: node, args: ['-e', launch, EVERYTHING] } : everything());
}

export async function rowsOf({ pids }) {
  return (await findServers({ pids })).servers;
}

export async function rowOf(scene) {
  const rows = await rowsOf(scene);
  expect(rows).toHaveLength(1);
  return rows[0];
}
