import { endings, shapes } from 'spawn-contained/testing';
import { test } from 'vitest';
import { darwin } from '../support/index.js';
import { atLeast, diagonals, perTier } from '../support/tier.js';
import { runCell } from './fixtures/cell.js';

const MODES = ['direct', 'wrapper', 'namespace', 'tracker'];

export const CLEAN = { survivors: [], zombies: [], bystanders: 1 };
/** Only a leak waits this long. */
export const SETTLE_MS = 20_000;
export const CELL_TIMEOUT_MS = 180_000;

/** Every tree and every ending at least once, in other pairs for each mode. From CI on, every tree meets a SIGKILL. */
export function cellsOf(mode) {
  const pairs = diagonals(shapes, endings, perTier(1, 2, Infinity), 3 * MODES.indexOf(mode));
  const crashes = atLeast('ci') ? shapes.map((shape) => [shape, 'sigkill']) : [];
  return [
    ...new Map([...pairs, ...crashes].map(([shape, ending]) => [`${shape} ${ending}`, { shape, ending }])).values(),
  ];
}

export function testMatrix(mode) {
  const isTracked = mode === 'tracker' || darwin;
  test.concurrent.for(cellsOf(mode))(
    '$shape, $ending',
    { timeout: CELL_TIMEOUT_MS },
    async (cell, { expect, skip }) => {
      skip(isTracked && cell.shape === 'daemon', 'the tracker can miss this daemon: see docs/platforms.md');
      expect(await runCell({ mode, ...cell, settleMs: SETTLE_MS })).toEqual(CLEAN);
    },
  );
}
