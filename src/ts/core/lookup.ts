import { delimiter, isAbsolute, join } from 'node:path';
import { isRunnable } from './private-copy.js';

/** Whether a harness would find this program, with our PATH. Undefined for a relative path, or one with a placeholder. */
export function isFound(command: string): boolean | undefined {
  if (/[${]/.test(command) || (/[\\/]/.test(command) && !isAbsolute(command))) return undefined;
  // npx and `npm run` add these for us alone.
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => !/node_modules[\\/]\.bin$/.test(folder));
  const paths = isAbsolute(command) ? [command] : folders.map((folder) => join(folder, command));
  const endings = process.platform === 'win32' ? ['', '.com', '.exe', '.bat', '.cmd'] : [''];
  return paths.some((path) => endings.some((ending) => isRunnable(path + ending)));
}
