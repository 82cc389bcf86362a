import { invalidOption } from '../core/errors.js';
import { native } from '../native.js';

/** The value of `--name`, which must be a plain decimal number. */
export function numberFlag(name: string, text: string | undefined, least = 0): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d{1,9}(\.\d+)?$/.test(text) && Number(text) >= least) return Number(text);
  throw invalidOption(`--${name}`, `a number from ${least} to 999999999`, text);
}

/** The milliseconds in a value such as `30m`. */
export function timeFlag(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const ms = native().parseDuration(text);
  if (ms !== undefined) return ms;
  throw invalidOption(`--${name}`, 'a whole number with ms, s, m or h, such as 30m, and at most 596h', text);
}

/** The bytes in a value such as `2G`. */
export function sizeFlag(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const bytes = native().parseSize(text);
  if (bytes !== undefined) return bytes;
  throw invalidOption(`--${name}`, 'a whole number with K, M, G or T, such as 512M, from 1M to 1024T', text);
}

/** The values of `--pid`, which can be repeated and can hold commas. */
export function pidFlags(texts: string[] | undefined): number[] | undefined {
  return texts?.flatMap((text) => {
    if (/^[1-9]\d{0,9}(,[1-9]\d{0,9})*$/.test(text)) return text.split(',').map(Number);
    throw invalidOption('--pid', 'a process id, or several with commas between them', text);
  });
}
