import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

// Types are the same on every platform.
test.skipIf(process.platform === 'win32').each([['--strict'], ['--exactOptionalPropertyTypes']])(
  'the three clients accept the transport under tsc %s',
  (flag) => {
    const flags = '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target esnext --types node';
    const args = [
      path('../../node_modules/typescript/bin/tsc'),
      ...flags.split(' '),
      flag,
      path('fixtures/clients.ts'),
    ];
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
    expect({ status, output: stdout + stderr }).toEqual({ status: 0, output: '' });
  },
);
