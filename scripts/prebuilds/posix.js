// Cross-builds for Linux and macOS: prebuildify runs binding.gyp, with zig as the compiler.
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from '../toolchain.js';
import { inBuildFolder } from './gyp.js';
import { GLIBC_FLOOR, KEEPER, MACOS_FLOOR, ZIG_ARCH } from './targets.js';

const prebuildify = join(root, 'node_modules/prebuildify/bin.js');

function build({ platform, arch, outDir, zig }, { system, libc, withKeeper }) {
  const defines = { OS: platform === 'darwin' ? 'mac' : 'linux', zig: 1, werror: 1, with_keeper: Number(withKeeper) };
  return inBuildFolder(defines, (folder, gypEnv) => {
    // make splits CXX at spaces, which the path of zig may have.
    const compiler = join(folder, 'zig');
    symlinkSync(zig, compiler);
    const target = `-target ${ZIG_ARCH[arch]}-${system}`;
    const env = {
      ...process.env,
      ...gypEnv,
      CC: `${compiler} cc ${target}`,
      CXX: `${compiler} c++ ${target}`,
    };
    const flags = ['--napi', '--platform', platform, '--arch', arch, ...(libc ? ['--tag-libc', libc] : [])];
    run(process.execPath, [prebuildify, ...flags], { cwd: folder, env });
    cpSync(join(folder, 'prebuilds', `${platform}-${arch}`), outDir, { recursive: true });
    if (withKeeper) cpSync(join(folder, 'build/Release', KEEPER), join(outDir, KEEPER));
  });
}

/** One addon for each C library, and one static musl keeper, which runs beside either. */
export async function buildLinux(job) {
  await build(job, { system: `linux-gnu.${GLIBC_FLOOR}`, libc: 'glibc', withKeeper: false });
  await build(job, { system: 'linux-musl', libc: 'musl', withKeeper: true });
}

export async function buildDarwin(job) {
  await build(job, { system: `macos.${MACOS_FLOOR}`, withKeeper: true });
}
