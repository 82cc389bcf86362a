import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { node, run, windows } from '../support/index.js';
import { perTier } from '../support/tier.js';

const fixture = fileURLToPath(new URL('fixtures/cycles.js', import.meta.url));
/** The system's thread pool grows and shrinks by itself. A leak of one for each round would be over this. */
const SLACK = 8;

describe.runIf(windows)('handles and threads', { timeout: 600_000 }, () => {
  test.each([
    ['cycles', perTier(20, 100, 100)],
    ['commands', perTier(20, 100, 100)],
    ['trees', perTier(20, 50, 50)],
    ['workers', perTier(10, 20, 20)],
  ])('return to their baseline after %s: %d', async (load, size) => {
    const { code, stdout, stderr } = await run(node, [fixture, load, String(size)]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    const { before, peak, after, left } = JSON.parse(stdout);
    expect(left).toEqual([]);
    expect(after.handles).toBeLessThanOrEqual(before.handles + SLACK);
    expect((peak ?? after).threads).toBeLessThanOrEqual(before.threads + SLACK);
    if (peak) expect(peak.handles).toBeGreaterThan(before.handles + size);
  });
});
