// How `wrap`, `unwrap` and `status` show files and their servers.
import { homedir } from 'node:os';
import { sep } from 'node:path';
import { type Entry, wordsOf } from '../configs/entries.js';
import type { ConfigFile } from '../configs/find.js';
import { wrappingOf } from '../configs/wrapping.js';
import { printable } from '../core/printable.js';
import { maskedCommand } from '../orphans/mask.js';
import { type Color, clip, outputWidth, pad, paint, widthOf } from './columns.js';

const MAX_NAME_WIDTH = 32;
const GAP = '  ';
const HOME = new RegExp(`(?<=^|[ =])${(homedir() + sep).replace(/\W/g, '\\$&')}`, 'g');

export const NO_SERVERS = 'Found no config with an MCP server.';

export interface Row {
  entry: Entry;
  state: string;
  color?: Color | undefined;
  /** Shown whole. Without one the command is shown, cut to fit. */
  reason?: string | undefined;
}

export interface Section {
  file: ConfigFile;
  problem?: string | undefined;
  rows: Row[];
}

/** Fit to show, with `~` for the home folder. */
export function shown(text: string): string {
  return printable(text.replace(HOME, `~${sep}`));
}

/** The server's own, with its secrets masked. */
export function commandOf(entry: Entry): string | undefined {
  if (entry.kind !== 'stdio') return undefined;
  const words = wordsOf(entry);
  return maskedCommand(words.slice(wrappingOf(words)?.end));
}

export function listing(sections: Section[]): string[] {
  const rows = sections.flatMap((section) => section.rows);
  const widest = (cell: (row: Row) => string): number =>
    rows.reduce((most, row) => Math.max(most, widthOf(cell(row))), 0);
  const nameWidth = Math.min(
    MAX_NAME_WIDTH,
    widest(({ entry }) => printable(entry.name)),
  );
  const stateWidth = widest(({ state }) => state);
  const room = Math.max(20, outputWidth() - nameWidth - stateWidth - 3 * GAP.length);

  const linesOf = ({ entry, state, color, reason }: Row, previous: Row | undefined): string[] => {
    const detail = reason === undefined ? clip(shown(commandOf(entry) ?? ''), room) : shown(reason);
    const cells = ['', pad(printable(entry.name), nameWidth), paint(color, pad(state, stateWidth)), detail];
    const heading =
      entry.project === previous?.entry.project ? [] : [paint('dim', `${GAP}for ${shown(entry.project ?? '')}`)];
    return [...heading, cells.join(GAP).trimEnd()];
  };
  return sections.flatMap(({ file, problem, rows }) => [
    `${paint('bold', file.harness.title)}${GAP}${shown(file.path)}${file.scope === 'project' ? " (a project's file)" : ''}`,
    ...(problem ? [GAP + paint('red', shown(problem))] : []),
    ...rows.flatMap((row, i) => linesOf(row, rows[i - 1])),
    '',
  ]);
}
