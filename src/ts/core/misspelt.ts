// Options go along with Node's and the caller's own, so an unknown name is no error. But one that is nearly ours would
// silently leave a tree without its limits, or end its jobs.
import { ContainedError, show } from './errors.js';

/** Shorter names are one slip away from ordinary words, as `spare` is from `share`. */
const LEAST_LENGTH_FOR_SLIPS = 7;

/** Without case, separators, a plural or a unit. */
function stemOf(name: string): string {
  return name.toLowerCase().replace(/[-_]|m?s$/g, '');
}

/** Whether one letter is added, left out or changed, or two are swapped. */
function isOneSlipFrom(word: string, target: string): boolean {
  let at = 0;
  while (at < word.length && word[at] === target[at]) at++;
  const [a, b] = [word.slice(at), target.slice(at)];
  return a.slice(1) === b || a === b.slice(1) || a.slice(1) === b.slice(1) || `${a[1]}${a[0]}${a.slice(2)}` === b;
}

function isNear(given: string, name: string): boolean {
  // This runs on every spawn, and few options start as one of ours does.
  if (given[0]?.toLowerCase() !== name[0]) return false;
  const [word, target] = [stemOf(given), stemOf(name)];
  if (word === target) return true;
  return (
    name.length >= LEAST_LENGTH_FOR_SLIPS && Math.abs(word.length - target.length) <= 1 && isOneSlipFrom(word, target)
  );
}

export function refuseMisspelt(options: object, names: readonly string[]): void {
  for (const [given, value] of Object.entries(options)) {
    const meant = value === undefined || names.includes(given) ? undefined : names.find((name) => isNear(given, name));
    if (!meant) continue;
    throw new ContainedError(
      'ERR_CONTAINED_INVALID_OPTION',
      `There is no option ${show(given)}. Did you mean '${meant}'?`,
    );
  }
}
