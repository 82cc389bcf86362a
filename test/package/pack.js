// Packs the checkout once for all the test files, unless $TARBALL names the tarball to test.
import { mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { output } from '../../scripts/toolchain.js';

function pack(folder) {
  output('npm', ['pack', '--silent', '--pack-destination', folder]);
  return join(folder, readdirSync(folder)[0]);
}

export default function setup({ provide }) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'spawn-contained-package-')));
  provide('scratch', scratch);
  provide('tarball', process.env.TARBALL ? resolve(process.env.TARBALL) : pack(scratch));
  return () => rmSync(scratch, { recursive: true, force: true });
}
