import { checkDuration } from '../containment.js';

/** The value of a flag that takes a duration, or undefined if it was not given. */
export function millisecondsFlag(flag: string, text: string | undefined): number | undefined {
  return text === undefined ? undefined : checkDuration(flag, /^\d+$/.test(text) ? Number(text) : text, 0);
}
