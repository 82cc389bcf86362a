import { spawnContained } from 'spawn-contained';
import { describe, expect, test } from 'vitest';
import { native } from '../../dist/native.js';
import { idle, nextLine, node, quick, run, script, windows } from '../support/index.js';
import { contained } from './support.js';

describe.runIf(windows)('the environment', () => {
  test("is child_process.spawn's, with the marker", async () => {
    const args = script('console.log(JSON.stringify(process.env))');
    const env = { twice: 'lower', TWICE: 'upper', Twice: 'mixed', empty: '', é漢: 'a=b 😀', systemdrive: 'Q:' };
    const { SPAWN_CONTAINED, ...ours } = JSON.parse((await contained(node, args, { env })).stdout);
    expect(ours).toEqual(JSON.parse((await run(node, args, { env })).stdout));
    expect(ours.TWICE).toBe('upper');
    expect(Object.keys(ours)).toContainEqual(expect.stringMatching(/^SystemRoot$/i));
    expect(SPAWN_CONTAINED).toContain(`:${process.pid}:`);
  });

  test('has one marker, in any case, and can be read from outside however large', async () => {
    const env = { spawn_contained: 'stale', A: 'x'.repeat(30_000), B: 'é'.repeat(30_000) };
    const child = spawnContained(node, script(`console.log('up'); ${idle}`), { ...quick, env, label: 'fresh' });
    await nextLine(child.stdout);
    const pairs = native().readEnvironment(child.pid);
    await child.close();
    expect(pairs.filter((pair) => /^spawn_contained=/i.test(pair))).toEqual([expect.stringMatching(/:fresh$/)]);
    expect(pairs).toEqual(expect.arrayContaining([`A=${env.A}`, `B=${env.B}`]));
  });
});
