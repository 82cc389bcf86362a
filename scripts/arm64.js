// Debian 13's arm64 Node, unpacked into the cache, and the qemu that runs it. Older qemu lacks the subreaper.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from './toolchain.js';
import { ensureTrixie, runInTrixie, trixieDir } from './trixie.js';

// apt keeps its state apart, so that the chroot stays as it is.
const UNPACK = `
  mkdir -p apt/lists/partial apt/archives/partial
  touch apt/status
  options="-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root
    -o Dir::State=$PWD/apt -o Dir::State::status=$PWD/apt/status -o Dir::Cache=$PWD/apt"
  apt-get $options update
  apt-get $options install --download-only --no-install-recommends nodejs
  for package in apt/archives/*.deb; do dpkg-deb --extract "$package" .; done
  test -e lib || ln -s usr/lib lib
  rm -r apt`;

export function ensureArm64() {
  ensureTrixie();
  const sysroot = cached('node-arm64', (folder) => {
    mkdirSync(folder);
    runInTrixie(['sh', '-ec', UNPACK], { binds: { [folder]: '/mnt/arm64' }, cwd: '/mnt/arm64' });
  });
  return { qemu: join(trixieDir, 'usr/bin/qemu-aarch64'), sysroot };
}
