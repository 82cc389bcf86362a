import { shapes } from 'spawn-contained/testing';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { linux, superuser } from '../support/index.js';
import { installForNobody, NOBODY } from '../support/nobody.js';
import { atLeast } from '../support/tier.js';
import { CELL_TIMEOUT_MS, CLEAN, cellsOf, SETTLE_MS } from './matrix.js';

const trees = atLeast('ci') ? shapes : ['daemon'];

// A suite that is not run by root has tested an ordinary user already.
describe.runIf(superuser).concurrent('an ordinary user', { timeout: 3 * CELL_TIMEOUT_MS }, () => {
  let nobody;
  beforeAll(() => {
    nobody = installForNobody('test/matrix/fixtures');
  });
  afterAll(() => nobody.remove());

  const runRow = async (row) =>
    JSON.parse(await nobody.node('test/matrix/fixtures/cell.js', JSON.stringify({ settleMs: SETTLE_MS, ...row })));
  const cleanRow = (names) => ({ uid: NOBODY, row: Object.fromEntries(names.map((ending) => [ending, CLEAN])) });

  test.for(trees)('is left nothing of %s', async (shape, { expect }) => {
    const endings = cellsOf('direct').flatMap((cell) => (cell.shape === shape ? cell.ending : []));
    expect(await runRow({ mode: 'direct', shape, endings })).toEqual(cleanRow(endings));
  });

  test.for(trees)('is left nothing of %s through the wrapper', async (shape, { expect }) => {
    expect(await runRow({ mode: 'wrapper', shape, endings: ['sigkill'] })).toEqual(cleanRow(['sigkill']));
  });

  test.runIf(linux).for(trees)('is left nothing of %s in a namespace', async (shape, { expect, skip }) => {
    skip(!(await nobody.hasNamespaces()), 'user namespaces are refused here');
    expect(await runRow({ mode: 'namespace', shape, endings: ['sigkill'] })).toEqual(cleanRow(['sigkill']));
  });

  test('leaks with plain child_process', async ({ expect }) => {
    const { row } = await runRow({ mode: 'control', shape: 'daemon', endings: ['sigkill'], settleMs: 1000 });
    expect(row.sigkill.survivors).not.toEqual([]);
  });
});
