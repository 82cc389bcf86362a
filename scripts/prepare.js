// Builds the checkout for `npm ci`, `npm pack` and an install from a git URL. It runs as "postprepare" and "prepack":
// npm counts a "prepare" script in a tarball as an install script, and warns whoever installs it.
import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { binariesOf } from './prebuilds/targets.js';
import { main, root, run } from './toolchain.js';

// Callers read the tarball's name from the stdout of `npm pack`.
const npm = (args) => run(`npm ${args}`, [], { shell: true, stdio: ['ignore', 2, 2] });

await main(() => {
  if (!existsSync(join(root, 'node_modules'))) npm('ci --ignore-scripts --include=dev --no-dry-run');
  npm('run build');

  // Without a real prebuild, this machine's build takes its place, so that the tarball works here.
  const target = `${process.platform}-${process.arch}`;
  const folder = join(root, 'prebuilds', target);
  const { addons, keeper } = binariesOf(target);
  if (!addons.some((name) => existsSync(join(folder, name)))) {
    mkdirSync(folder, { recursive: true });
    copyFileSync(join(root, 'build/Release/spawn_contained.node'), join(folder, 'local.node'));
    copyFileSync(join(root, 'build/Release', keeper), join(folder, keeper));
  }
  run(process.execPath, ['scripts/embed.js']);
});
