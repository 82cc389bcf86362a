// Where the package is installed. Inside a bundle this file's folder is the app's, whose addons must not be taken for ours.
import { readFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ContainedError } from './errors.js';

const NAME = 'spawn-contained';

function isOurs(folder: string): boolean {
  try {
    return isAbsolute(folder) && JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')).name === NAME;
  } catch (error) {
    // With no descriptor free the file says nothing. This has the shape of the addon's errors, so a spawn reports it as those.
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === 'EMFILE' || code === 'ENFILE') throw Object.assign(error as Error, { call: syscall });
    return false;
  }
}

/** A bundler drops `__filename`, or fills in its value on the machine that built the bundle. The stack has the truth. */
function bundleFile(): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = 1;
    Error.prepareStackTrace = (_, [site]) => site?.getFileName();
    const file = new Error().stack ?? '';
    return file.startsWith('file:') ? fileURLToPath(file) : file;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** Not by `require.resolve()`, with which Bun would download a package that it does not find. */
function installedAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [join(parent, 'node_modules', NAME), ...installedAbove(parent)];
}

/** Any other executable is an app, or another runtime. */
export function runsOnNode(): boolean {
  return /^node(js)?(\.exe)?$/i.test(basename(process.execPath));
}

export function findPackage(): { folder: string; isBesideBundle: boolean } {
  // The build makes this `module.filename`, which only a file that is loaded by itself has.
  const own = dirname(dirname(import.meta.filename ?? ''));
  if (isOurs(own)) return { folder: own, isBesideBundle: false };
  const folder = [bundleFile(), ...(runsOnNode() ? [] : [process.execPath])].flatMap(installedAbove).find(isOurs);
  if (folder) return { folder, isBesideBundle: true };
  throw new ContainedError(
    'ERR_CONTAINED_BINARY_MISSING',
    "spawn-contained has been bundled, which leaves its native binaries behind. Add import 'spawn-contained/embedded' " +
      'to carry them inside, or ship the package in a node_modules beside the bundle.',
  );
}
