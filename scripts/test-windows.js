// npm run test:windows [-- vitest arguments]: runs the tests with a real node.exe under Wine, setting up what is missing.
import { mkdtempSync, statSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { main } from './toolchain.js';
import { withProject } from './wine/project.js';
import { runInWine, SERVER_CRASHED } from './wine/wine.js';

const SHARDS = 6;
const PARTS = Array.from({ length: SHARDS }, (_, index) => [`--shard=${index + 1}/${SHARDS}`]);
const VITEST = ['node_modules/vitest/vitest.mjs', 'run', '--config=scripts/wine/vitest.config.js', '--no-cache'];
const TRIES_PER_FILE = 6;

/** Wine 10's server sometimes crashes under tests that end processes as they start. A file that has ended never runs again. */
async function runPastCrashes(args, { scratch, cwd, folders, env }) {
  const folder = mkdtempSync(join(scratch, 'progress-'));
  const progress = join(folder, 'files');
  writeFileSync(progress, '');
  const options = {
    scratch,
    cwd,
    folders: { ...folders, [folder]: 'progress' },
    env: { ...env, SPAWN_CONTAINED_TEST_PROGRESS: 'C:\\progress\\files' },
  };
  let status = SERVER_CRASHED;
  for (let tries = 0; tries < TRIES_PER_FILE && status === SERVER_CRASHED; tries++) {
    const before = statSync(progress).size;
    status = await runInWine(['C:\\node\\node.exe', ...VITEST, '--maxWorkers=1', ...args], options);
    if (statSync(progress).size > before) tries = 0;
  }
  return status;
}

await main(() =>
  withProject(async (project) => {
    const settings = Object.entries(process.env).filter(([name]) =>
      /^(SEED|RUNS|TIER|SPAWN_CONTAINED_\w+)$/.test(name),
    );
    const env = {
      ...Object.fromEntries(settings),
      ...project.env,
      SPAWN_CONTAINED_TEST_WINE: '1',
      SPAWN_CONTAINED_TEST_PROBE: 'C:\\project\\prebuilds\\win32-x64\\probe.exe',
    };
    const parts = (process.argv.length > 2 ? [process.argv.slice(2)] : PARTS).values();
    const lane = async () => {
      for (const args of parts) {
        const status = await runPastCrashes(args, { ...project, env });
        if (status !== 0) process.exitCode = status;
        if (status > 128) break;
      }
    };
    // Wine's server has one thread, so each core gets a Windows of its own.
    await Promise.all(Array.from({ length: availableParallelism() }, lane));
  }),
);
