import { delimiter, isAbsolute } from 'node:path';
import which from 'which';

/** Whether a harness would find this program, with our PATH. Undefined for a relative path, or one with a placeholder. */
export function isFound(command: string): boolean | undefined {
  if (/[${]/.test(command) || (/[\\/]/.test(command) && !isAbsolute(command))) return undefined;
  // npx and `npm run` add these for us alone.
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => !/node_modules[\\/]\.bin$/.test(folder));
  return which.sync(command, { path: folders.join(delimiter) || delimiter, nothrow: true }) !== null;
}
