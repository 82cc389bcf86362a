import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readSnapshot, replace } from '../../dist/configs/storage.js';
import { nextLine, start, tempDir, thrownBy, windows } from '../support/index.js';
import { probe } from './support.js';

describe.runIf(windows)('a config that a scanner holds open', () => {
  async function held() {
    const folder = tempDir();
    const file = join(folder, 'config.json');
    writeFileSync(file, 'old');
    const snapshot = readSnapshot(file, 100);
    await nextLine(start(probe, ['hold', file]).stdout);
    return { folder, file, snapshot };
  }

  test('is replaced once the scanner lets go', async () => {
    const { folder, file, snapshot } = await held();
    expect(replace(snapshot, 'new', undefined)).toBe(true);
    expect([readFileSync(file, 'utf8'), readdirSync(folder)]).toEqual(['new', ['config.json']]);
  });

  test('control: a plain rename over it fails', async () => {
    const { folder, file } = await held();
    writeFileSync(join(folder, 'draft'), 'new');
    expect(thrownBy(() => renameSync(join(folder, 'draft'), file)).code).toMatch(/^(EPERM|EBUSY)$/);
  });
});
