import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Builds fixtures/probe.c before the tests, unless it has been built for Wine. */
export function setup() {
  if (process.platform !== 'win32' || process.env.SPAWN_CONTAINED_TEST_PROBE) return;
  const cwd = fileURLToPath(new URL('fixtures', import.meta.url));
  const nodeGyp = createRequire(import.meta.url).resolve('node-gyp/bin/node-gyp.js');
  execFileSync(process.execPath, [nodeGyp, 'configure', 'build', '--loglevel', 'warn'], { cwd, stdio: 'inherit' });
  process.env.SPAWN_CONTAINED_TEST_PROBE = join(cwd, 'build', 'Release', 'probe.exe');
}
