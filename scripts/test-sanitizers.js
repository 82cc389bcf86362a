// npm run test:sanitizers -- address|thread [TEST...]: runs tests against an instrumented addon and keeper.
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { machine } from 'node:os';
import { delimiter, join } from 'node:path';
import { inBuildFolder, nodeGyp } from './prebuilds/gyp.js';
import { apt, main, output, root, run } from './toolchain.js';

// The other tests spend their time in JavaScript, or take away the /proc and ptrace that the sanitizers need.
const NATIVE = [
  'spawn/',
  'core/options',
  'wrapper/contain-command',
  'guard/',
  'child_process/trees',
  'container/commands',
  'orphans/find',
  'relay/',
];
const LOAD = 'test/hardening/load';
const MATRICES = ['direct', 'tracker', 'namespace'].map((mode) => `test/matrix/${mode}`);
// `runs` holds the arguments of each run of vitest.
const KINDS = {
  address: {
    sanitize: 'address,undefined',
    runtime: 'asan',
    runs: [
      [...NATIVE.map((name) => `test/${name}`), LOAD, 'test/hardening/keeper-killed'],
      [...MATRICES, '-t', 'sigkill.?$'],
    ],
  },
  thread: { sanitize: 'thread', runtime: 'tsan', runs: [['test/guard/'], [LOAD, '-t', 'Workers']] },
};

function compileOptions(logs, ...flags) {
  const source = join(root, 'scripts/sanitizers/options.c');
  run('clang-19', [source, '-fPIC', `-DLOG_PATH="${join(logs, 'report')}"`, ...flags]);
}

/** A copy of Node that links the runtime. LD_PRELOAD would miss a Node with a clean environment, and burden `sh`. */
function instrumentedNode(folder, logs, runtime) {
  const [node, options] = [join(folder, 'bin/node'), join(folder, 'bin/options.so')];
  cpSync(process.execPath, node);
  compileOptions(logs, '-DIN_NODE', '-shared', '-o', options);
  const library = output('clang-19', [`-print-file-name=libclang_rt.${runtime}-${machine()}.so`]);
  // Each goes to the front of the list, and the options must be found before the runtime's own empty ones.
  for (const needed of [library, options]) run('patchelf', ['--add-needed', needed, node]);
  return node;
}

function showReports(logs) {
  const reports = readdirSync(logs);
  for (const name of reports.slice(0, 10)) console.error(`--- ${name}\n${readFileSync(join(logs, name), 'utf8')}`);
  return reports.length;
}

await main(async () => {
  const [kind, ...chosen] = process.argv.slice(2);
  if (!Object.hasOwn(KINDS, kind)) throw new Error('Usage: npm run test:sanitizers -- address|thread [TEST...]');
  const { sanitize, runtime, runs } = KINDS[kind];
  apt(['clang-19', 'libclang-rt-19-dev', 'llvm-19', 'patchelf']);

  await inBuildFolder({ sanitize }, (folder, gypEnv) => {
    // Some tests run as another user.
    const logs = join(folder, 'logs');
    mkdirSync(logs);
    chmodSync(folder, 0o755);
    chmodSync(logs, 0o1777);

    const options = join(folder, 'options.o');
    compileOptions(logs, '-c', '-o', options);
    const buildEnv = { ...process.env, ...gypEnv, CC: 'clang-19', CXX: 'clang++-19', CXXFLAGS: '-w', LDFLAGS: options };
    run(process.execPath, [nodeGyp, 'rebuild'], { cwd: folder, env: buildEnv });
    for (const name of ['dist', 'test', 'examples', 'scripts', 'vitest.config.js']) {
      if (existsSync(join(root, name))) cpSync(join(root, name), join(folder, name), { recursive: true });
    }

    const node = instrumentedNode(folder, logs, runtime);
    const env = { ...process.env, PATH: join(folder, 'bin') + delimiter + process.env.PATH, SANITIZER: kind };
    let reports;
    try {
      for (const args of chosen.length > 0 ? [chosen] : runs) {
        run(node, ['node_modules/vitest/vitest.mjs', 'run', '--no-cache', ...args], { cwd: folder, env });
      }
    } finally {
      reports = showReports(logs);
    }
    if (reports > 0) throw new Error(`The sanitizers wrote ${reports} reports.`);
  });
});
