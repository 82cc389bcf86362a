import { printable } from '../core/printable.js';
import type { Container, ContainerReport } from '../orphans/types.js';
import { clip, formatAge, paint } from './columns.js';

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
