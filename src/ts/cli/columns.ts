// Text for a terminal of a given width.
import { styleText } from 'node:util';
import type * as Widths from 'fast-string-truncated-width';
import { printable } from '../core/printable.js';

// It is an ES module, and our CommonJS build would take its whole namespace for the default export.
const { default: measure }: typeof Widths = require('fast-string-truncated-width');

export type Color = 'red' | 'green' | 'yellow' | 'bold' | 'dim';

/** Unbounded when the output goes to a pipe or a file, unless COLUMNS is set. */
export function outputWidth(): number {
  return process.stdout.columns || Number(process.env.COLUMNS) || Number.POSITIVE_INFINITY;
}

export function paint(color: Color | undefined, text: string): string {
  return color && process.stdout.hasColors?.() ? styleText(color, text, { validateStream: false }) : text;
}

export function widthOf(text: string): number {
  return measure(text).width;
}

/** Cuts printable text to at most `width` columns. */
export function clip(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  let kept = '';
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    if (widthOf(kept + segment) >= width) break;
    kept += segment;
  }
  return `${kept}…`;
}

/** Cuts or pads printable text to exactly `width` columns. */
export function pad(text: string, width: number, align: 'left' | 'right' = 'left'): string {
  const clipped = clip(text, width);
  const padding = ' '.repeat(Math.max(0, width - widthOf(clipped)));
  return align === 'left' ? clipped + padding : padding + clipped;
}

/** Drops the folders that every command line starts with, which would fill a narrow column. */
export function shortCommand(command: string): string {
  const short = command
    .replace(/^(?:[a-z]:\\.{0,200}?\.exe|\/\S*)(?= |$)/i, (path) => path.replace(/.*[\\/]/, ''))
    .replace(/(?<= )\S*node_modules[\\/]+(?:\.bin[\\/]+(?:\.\.[\\/]+)?)?/g, '')
    .replace(/(?<= )(?:[a-z]:)?[\\/]\S*((?:[\\/][^\s\\/]+){3})(?= |$)/gi, '…$1');
  return printable(short);
}

export function formatBytes(bytes: number): string {
  const megabytes = Math.round(bytes / 2 ** 20);
  return megabytes < 1000 ? `${megabytes} MB` : `${(bytes / 2 ** 30).toFixed(1)} GB`;
}

export function formatAge(since: string): string {
  const seconds = Math.max(0, (Date.now() - Date.parse(since)) / 1000);
  if (seconds < 60) return `${Math.floor(seconds)}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** JSON leaves some characters as they are that a terminal would act on. */
export function toJson(value: unknown, indent?: number): string {
  const toEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value, null, indent).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, toEscape);
}
