// The folders of src are layers, and no file imports itself by any route, not even for a type.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { describe, expect, test } from 'vitest';

/** Each import, as the paths of the two files. */
function importsIn(language, pattern, resolve) {
  const base = new URL(`../src/${language}/`, import.meta.url);
  const files = readdirSync(base, { recursive: true }).map((file) => file.replaceAll('\\', '/'));
  return files
    .filter((file) => /\.(cc|h|c?ts)$/.test(file))
    .flatMap((file) =>
      [...readFileSync(new URL(file, base), 'utf8').matchAll(pattern)].map(([, path]) => [file, resolve(file, path)]),
    );
}

/** Peels off what imports nothing, and what nothing imports, until only cycles are left. */
function cyclesIn(imports) {
  const [sources, targets] = [0, 1].map((side) => new Set(imports.map((pair) => pair[side])));
  const inner = imports.filter(([from, to]) => from !== to && targets.has(from) && sources.has(to));
  return inner.length === imports.length ? [...new Set(inner.map((pair) => pair.join(' > ')))] : cyclesIn(inner);
}

const folderOf = (file) => (file.includes('/') ? posix.dirname(file) : file);

describe.for([
  ['native', /^#include "(.*)"/gm, (_, path) => path],
  ['ts', /(?:from |import\()'(\..*)\.js'/g, (file, path) => posix.join(posix.dirname(file), `${path}.ts`)],
])('src/%s', (language) => {
  const imports = importsIn(...language);

  test('has no cycle of files', () => {
    expect(cyclesIn(imports)).toEqual([]);
    expect(cyclesIn([...imports, imports[0].toReversed()])).toContain(imports[0].join(' > '));
  });

  test('has no cycle of folders, and core uses no other', () => {
    const uses = imports.map((pair) => pair.map(folderOf));
    expect(uses.filter(([from, to]) => from === 'core' && to !== 'core')).toEqual([]);
    expect(cyclesIn(uses)).toEqual([]);
  });
});
