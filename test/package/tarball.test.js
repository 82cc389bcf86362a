// What a release holds. Needs the prebuilds of CI, and in the long tier all of them.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { binariesOf, CI_TARGETS, TARGETS } from '../../scripts/prebuilds/targets.js';
import { root } from '../../scripts/toolchain.js';
import { atLeast } from '../support/tier.js';
import { exec, tarball } from './support.js';

const bin = (name) => join(root, 'node_modules/.bin', name);
const listing = async () => (await exec(['tar', '-tvzf', tarball])).stdout.trim().split('\n');

test.for(atLeast('long') ? TARGETS : CI_TARGETS)('holds the binaries for %s', async (target) => {
  const { addons, keeper } = binariesOf(target);
  const lines = (await listing()).filter((line) => line.includes(`/prebuilds/${target}/`));
  expect(lines.map((line) => line.split('/').at(-1)).sort()).toEqual([...addons, keeper].sort());
  if (!target.startsWith('win32')) expect(lines.find((line) => line.endsWith(keeper))).toMatch(/^-rwxr-xr-x/);
});

test('holds no binding.gyp, which package managers take for an install script, and no build folder', async () => {
  expect((await listing()).filter((line) => /binding\.gyp|package\/build\//.test(line))).toEqual([]);
});

test.runIf(atLeast('long'))('is under 3.5 MB', () => {
  expect(statSync(tarball).size).toBeLessThan(3_500_000);
});

test('passes publint', async () => {
  expect((await exec([bin('publint'), 'run', '--strict', tarball])).stdout).not.toMatch(/Errors|Warnings/);
});

test('has types that resolve', async () => {
  const { stdout } = await exec([bin('attw'), tarball]);
  expect(stdout).toContain('No problems found');
});
