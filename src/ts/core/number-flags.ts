import { MAX_DURATION_MS } from './checks.js';
import { invalidOption } from './errors.js';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** The value of `--name`, which must be a plain decimal number. */
export function numberFlag(name: string, text: string | undefined, least = 0): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d{1,9}(\.\d+)?$/.test(text) && Number(text) >= least) return Number(text);
  throw invalidOption(`--${name}`, `a number from ${least} to 999999999`, text);
}

/** The milliseconds in a value such as `30m`. */
export function timeFlag(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, count, unit = ''] = /^(\d+)(ms|s|m|h)$/.exec(text === '0' ? '0s' : text) ?? [];
  const ms = Number(count) * Number(UNIT_MS[unit]);
  if (ms <= MAX_DURATION_MS) return ms;
  throw invalidOption(`--${name}`, 'a whole number with ms, s, m or h, such as 30m, and at most 596h', text);
}

/** The bytes in a value such as `2G`. */
export function sizeFlag(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, count, unit = ''] = /^(\d+)([KMGT]?)$/i.exec(text) ?? [];
  const bytes = Number(count) * 1024 ** (unit ? 'KMGT'.indexOf(unit.toUpperCase()) + 1 : 0);
  if (bytes === 0 || (bytes >= 2 ** 20 && bytes <= 2 ** 50)) return bytes;
  throw invalidOption(`--${name}`, 'a whole number with K, M, G or T, such as 512M, from 1M to 1024T', text);
}

/** The values of `--pid`, which can be repeated and can hold commas. */
export function pidFlags(texts: string[] | undefined): number[] | undefined {
  return texts?.flatMap((text) => {
    if (/^[1-9]\d{0,9}(,[1-9]\d{0,9})*$/.test(text)) return text.split(',').map(Number);
    throw invalidOption('--pid', 'a process id, or several with commas between them', text);
  });
}
