// TypeScript, because Node 20 cannot parse `await using`.
import { Scope, spawnContained } from 'spawn-contained';
import { expect, test } from 'vitest';
import { idle, isAlive, node, quick, script } from '../support/index.js';

test('`await using` closes a tree', async () => {
  let pid: number | undefined;
  {
    await using child = spawnContained(node, script(idle), quick);
    pid = child.pid;
    expect(isAlive(pid)).toBe(true);
  }
  expect(isAlive(pid)).toBe(false);
});

test('`await using` closes a scope', async () => {
  let pid: number | undefined;
  {
    await using scope = new Scope();
    pid = spawnContained(node, script(idle), { ...quick, scope }).pid;
    expect(isAlive(pid)).toBe(true);
  }
  expect(isAlive(pid)).toBe(false);
});
