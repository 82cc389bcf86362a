import { printable } from '../core/printable.js';
import type { Container, ContainerReport, Server, ServerReport, ServerWarning } from '../orphans/types.js';
import { type Color, clip, formatAge, formatBytes, pad, paint, shortCommand, widthOf } from './columns.js';

/** Below this width, the reason goes on a line of its own. */
const ONE_LINE_WIDTH = 140;
const GAP = '  ';

const WARNINGS: Record<ServerWarning, string> = {
  duplicate: 'duplicate',
  spinning: 'spinning',
  growing: 'idle, but its memory keeps growing',
};

interface Column {
  title: string;
  cell(server: Server, room?: number): string;
  align?: 'right';
}

function statusOf({ status, asleep, spared }: Server): string {
  if (asleep) return 'asleep';
  return spared ? 'spared' : status;
}

const FIGURES: Column[] = [
  { title: 'PID', cell: ({ pid }) => String(pid), align: 'right' },
  { title: 'STATUS', cell: statusOf },
  { title: 'MEMORY', cell: ({ rssBytes }) => formatBytes(rssBytes), align: 'right' },
  { title: 'CPU', cell: ({ cpuPercent }) => `${cpuPercent}%`, align: 'right' },
  { title: 'AGE', cell: ({ startedAt }) => formatAge(startedAt), align: 'right' },
];

function harnessOf({ harness }: Server): string {
  if (!harness) return '-';
  return harness.name === null ? `pid ${harness.pid}` : printable(harness.name);
}

/** Where room is short, a package's scope goes first, since its name says more. */
function commandOf({ label, command }: Server, room = Number.POSITIVE_INFINITY): string {
  const text = (label ? `[${printable(label)}] ` : '') + shortCommand(command);
  return widthOf(text) > room ? text.replace(/(?<= )@[\w-]+(?=[\\/])/, '@…') : text;
}

function historyOf({ status, orphanedAt, harness }: Server): string[] {
  if (status === 'attached') return [];
  if (!orphanedAt) return status === 'orphaned' ? ['orphaned before this watch began'] : [];
  return [`orphaned ${formatAge(orphanedAt)} ago${harness ? ` from pid ${harness.pid}` : ''}`];
}

function colorOf({ status, warnings }: Server): Color | undefined {
  if (status === 'orphaned') return 'red';
  return status === 'suspected' || warnings.length > 0 ? 'yellow' : undefined;
}

export function headline({ totals, containers }: ServerReport): string {
  const others = (['suspected', 'asleep', 'spared'] as const).flatMap((name) =>
    totals[name] > 0 ? `${name} ${totals[name]}` : [],
  );
  if (containers.length > 0) others.push(`containers ${containers.length}`);
  return [`mcp ${totals.servers}`, `orphaned ${totals.orphaned}`, ...others, formatBytes(totals.rssBytes)].join(GAP);
}

/** The line of titles, then the lines of each server. No line is wider than `width`. */
export function serverTable(servers: Server[], width: number, watching = false): string[][] {
  if (servers.length === 0) return [];
  const reasonOf = (server: Server): string =>
    [
      ...server.warnings.map((warning) => WARNINGS[warning]),
      server.reason,
      ...(watching ? historyOf(server) : []),
    ].join('; ');
  const widest = ({ title, cell }: Column): number =>
    servers.reduce((most, server) => Math.max(most, widthOf(cell(server))), title.length);

  const isWide = width >= ONE_LINE_WIDTH;
  const harness: Column = { title: 'HARNESS', cell: harnessOf };
  const command: Column = { title: 'COMMAND', cell: commandOf };
  const reason: Column = { title: 'REASON', cell: reasonOf };
  const widths = new Map(FIGURES.map((column) => [column, widest(column)]));
  widths.set(harness, Math.min(widest(harness), isWide ? 32 : 12));
  const used = [...widths.values()].reduce((total, one) => total + one + GAP.length, 0);
  const reasonWidth = isWide ? Math.min(widest(reason), (width - used) * 0.6) + GAP.length : 0;
  const commandWidth = Math.max(1, Math.floor(width - used - reasonWidth));
  // Without a width nothing is cut, so the command goes last, where its length disturbs no other column.
  if (isWide && !Number.isFinite(width)) widths.set(reason, widest(reason));
  widths.set(command, Math.min(widest(command), commandWidth));
  if (isWide) widths.set(reason, widest(reason));

  const line = (text: (column: Column) => string): string => {
    const cells = [...widths].map(([column, columnWidth]) => pad(text(column), columnWidth, column.align));
    return clip(cells.join(GAP).trimEnd(), width);
  };
  const indent = ' '.repeat(widest(FIGURES[0] as Column) + GAP.length);
  const rows = servers.map((server) => {
    const color = colorOf(server);
    const first = paint(
      color,
      line((column) => column.cell(server, widths.get(column))),
    );
    return isWide ? [first] : [first, paint(color ?? 'dim', clip(indent + reasonOf(server), width))];
  });
  const titles = line(({ title }) => title);
  return [[paint('bold', titles)], ...rows];
}

function describe({ engine, id, name, image, status, reason, running, createdAt }: Container, width: number): string[] {
  const color = status === 'orphaned' ? 'red' : 'yellow';
  const lines = [
    `${engine} ${id}  ${status}  ${formatAge(createdAt)}  ${name}  ${image}`,
    `  ${running ? '' : 'not running, but never removed; '}${reason}`,
  ];
  return lines.map((line) => paint(color, clip(printable(line), width)));
}

/** No line is wider than `width`. */
export function containerLines({ containers, engineErrors }: ContainerReport, width: number): string[] {
  return [
    ...containers.flatMap((container) => describe(container, width)),
    ...engineErrors.map((error) => paint('dim', clip(printable(`Containers were not checked: ${error}`), width))),
  ];
}
