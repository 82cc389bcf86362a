// npm run prebuilds [-- TARGET...]: fills prebuilds/<platform>-<arch>/, for every target or the named ones.
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildDarwin, buildLinux } from './prebuilds/posix.js';
import { chooseTargets } from './prebuilds/targets.js';
import { buildWindows } from './prebuilds/windows.js';
import { findZig, main, root } from './toolchain.js';

const BUILDERS = { linux: buildLinux, darwin: buildDarwin, win32: buildWindows };

await main(async () => {
  const targets = chooseTargets(process.argv.slice(2));
  if (process.platform !== 'linux') throw new Error('Prebuilds are made on Linux. "npm pack" builds for this machine.');
  const zig = findZig();
  for (const target of targets) {
    console.log(`Building ${target}`);
    const [platform, arch] = target.split('-');
    const outDir = join(root, 'prebuilds', target);
    rmSync(outDir, { recursive: true, force: true });
    mkdirSync(outDir, { recursive: true });
    try {
      await BUILDERS[platform]({ platform, arch, outDir, zig });
    } catch (error) {
      // Half a target must not be packed.
      rmSync(outDir, { recursive: true, force: true });
      throw error;
    }
  }
});
