// `spawn-contained ps` on a crowded machine, against the system's ps plus the start of Node.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { spawnContained } from 'spawn-contained';
import { interleave, ratio, timed } from './support/measure.js';

const CROWD = 5000;
const CLI = fileURLToPath(new URL('../dist/cli/bin.cjs', import.meta.url));
const SERVER = fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-everything/dist/index.js'));

// Extra certificates would slow both starts of Node, and so flatter the ratio.
const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;
const run = (command, ...args) => promisify(execFile)(command, args, { env, maxBuffer: 2 ** 28 });

export default async function () {
  if (process.platform === 'win32') return [];
  // The crowd is contained so that it cannot outlive us. It drops the marker, so that it is not one huge row.
  const source = `n=${CROWD}; while [ $n -gt 0 ]; do sleep 600 & n=$((n - 1)); done; echo up; wait`;
  const crowd = spawnContained('env', ['-u', 'SPAWN_CONTAINED', 'sh', '-c', source], { stdinGraceMs: 0 });
  const servers = Array.from({ length: 4 }, () => spawnContained(process.execPath, [SERVER]));
  try {
    await Promise.all([once(crowd.stdout, 'data'), ...servers.map(({ stderr }) => once(stderr, 'data'))]);
    const { ours, system, node } = await interleave(15, {
      ours: () => timed(() => run(process.execPath, CLI, 'ps')),
      system: () => timed(() => run('ps', '-eo', 'pid,ppid,rss,args')),
      node: () => timed(() => run(process.execPath, '-e', '')),
    });
    const work = `ps among ${CROWD} processes`;
    return [ratio({ work, peer: "ps -eo plus Node's start-up", ours, theirs: system + node, atMost: 2 })];
  } finally {
    await Promise.all([crowd, ...servers].map((tree) => tree.close()));
  }
}
