import type { ServerReport } from '../orphans/types.js';
import { clip, outputWidth, paint } from './columns.js';
import { containerLines, headline, serverTable } from './server-table.js';

const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l'; // the alternate screen, with no cursor and no wrapping
const LEAVE = '\x1b[?7h\x1b[?25h\x1b[?1049l';
const HOME = '\x1b[H';
const CLEAR_LINE = '\x1b[2K';
const CLEAR_BELOW = '\x1b[J';

function frame(report: ServerReport): string[] {
  const width = outputWidth();
  const room = (process.stdout.rows || Number.POSITIVE_INFINITY) - 2;
  const lines = [paint('bold', clip(headline(report), width))];
  const rows = serverTable(report.servers, width, true);
  let shown = 0;
  for (const row of rows) {
    if (lines.length + row.length > room) break;
    lines.push(...row);
    shown++;
  }
  lines.push(...containerLines(report, width).slice(0, Math.max(0, room - lines.length)));
  const hidden = Math.min(rows.length - shown, report.servers.length);
  return [...lines, paint('dim', clip(`${hidden > 0 ? `${hidden} more do not fit. ` : ''}Ctrl+C quits.`, width))];
}

/** Shows each report in place of the last, and gives the terminal back as it was. */
export async function showLive(reports: AsyncIterable<ServerReport>): Promise<void> {
  let latest: ServerReport | undefined;
  const draw = (): void => {
    const lines = latest ? frame(latest) : [];
    process.stdout.write(`${HOME}${lines.map((line) => `${CLEAR_LINE}${line}\n`).join('')}${CLEAR_BELOW}`);
  };
  process.stdout.on('resize', draw).write(ENTER);
  try {
    for await (latest of reports) draw();
  } finally {
    process.stdout.off('resize', draw).write(LEAVE);
  }
}
