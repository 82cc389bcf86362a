// Runs after `npm run build` on `npm ci`, `npm pack` and an install from a git URL. It puts this machine's build where
// the tarball takes it from, so that the tarball works here with no install script. A real prebuild is left alone.
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { binariesOf } from './prebuilds/targets.js';
import { root } from './toolchain.js';

const target = `${process.platform}-${process.arch}`;
const folder = join(root, 'prebuilds', target);
const { addons, keeper } = binariesOf(target);

if (!addons.some((name) => existsSync(join(folder, name)))) {
  cpSync(join(root, 'build/Release/spawn_contained.node'), join(folder, 'local.node'));
  cpSync(join(root, 'build/Release', keeper), join(folder, keeper));
}
