import { MARKER_NAME } from '../core/marker.js';
import { wrongValue } from '../core/node-errors.js';
import { withRestrictions } from '../core/permission.js';

const COVERAGE = 'NODE_V8_COVERAGE';

/** The root's `NAME=value` pairs, by Node's rules. The marker of a tree that we ourselves are in is left out. */
export function environmentPairs(env: NodeJS.ProcessEnv | undefined, argv: readonly string[]): string[] {
  const source = env || process.env;
  const pairs: string[] = [];
  for (const name in source) {
    const value = source[name];
    if (value === undefined || name === MARKER_NAME) continue;
    const pair = `${name}=${value}`;
    // The value may be a secret, so the error shows only the name.
    if (pair.includes('\0')) throw wrongValue('options.env', 'has a NUL character in a variable', name);
    pairs.push(pair);
  }
  if (env && process.env[COVERAGE] && !Object.hasOwn(env, COVERAGE)) pairs.push(`${COVERAGE}=${process.env[COVERAGE]}`);
  const nodeOptions = withRestrictions(source.NODE_OPTIONS, argv);
  if (nodeOptions === source.NODE_OPTIONS) return pairs;
  return [...pairs.filter((pair) => !pair.startsWith('NODE_OPTIONS=')), `NODE_OPTIONS=${nodeOptions}`];
}
