import { endings as allEndings, shapes } from 'spawn-contained/testing';
import { test } from 'vitest';
import { runCell } from './fixtures/cell.js';

/** To a tree, a harness's death by SIGINT or SIGTERM is the same as its death by SIGKILL. */
export const endings = allEndings.filter((ending) => ending !== 'sigint' && ending !== 'sigterm');
export const CLEAN = { survivors: [], zombies: [], bystanders: 1 };
/** Only a leak waits this long. */
export const SETTLE_MS = 20_000;
export const CELL_TIMEOUT_MS = 180_000;

/** Declares a test for every tree against every ending. */
export function testMatrix(mode, { skip = () => false } = {}) {
  const cells = shapes.flatMap((shape) => endings.map((ending) => ({ shape, ending }))).filter((cell) => !skip(cell));
  test.concurrent.for(cells)('$shape, $ending', { timeout: CELL_TIMEOUT_MS }, async (cell, { expect }) => {
    expect(await runCell({ mode, ...cell, settleMs: SETTLE_MS })).toEqual(CLEAN);
  });
}
