// From Node 22, an `import` of node:util opens process.stderr, for which libuv keeps a spare descriptor. `run` could not
// tell that from one which it has inherited, and would pass it on.
import { createRequire } from 'node:module';

export const util: typeof import('node:util') = createRequire(process.execPath)('node:util');
