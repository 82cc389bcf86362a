// The check of the prebuilds must be able to fail. Needs the prebuilds of CI.
import { chmodSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { problemsOf } from '../../scripts/prebuilds/inspect.js';
import { KEEPER, MACOS_FLOOR } from '../../scripts/prebuilds/targets.js';
import { findZig, root, run } from '../../scripts/toolchain.js';
import { scratchFolder } from './support.js';

function copyOf(path) {
  const copy = join(scratchFolder(), basename(path));
  cpSync(join(root, path), copy);
  return copy;
}

test('refuses another architecture', () => {
  const keeper = copyOf(`prebuilds/win32-x64/${KEEPER}.exe`);
  expect(problemsOf(keeper, { target: 'win32-arm64' })).toEqual(['is COFF-x86-64, not COFF-ARM64']);
});

test('refuses a keeper that is not executable', () => {
  const keeper = copyOf(`prebuilds/linux-x64/${KEEPER}`);
  chmodSync(keeper, 0o644);
  expect(problemsOf(keeper, { target: 'linux-x64' })).toEqual(['has mode 644']);
});

test('refuses a binary that changed after it was signed', () => {
  const keeper = copyOf(`prebuilds/darwin-arm64/${KEEPER}`);
  const bytes = readFileSync(keeper);
  bytes[50_000] ^= 1;
  writeFileSync(keeper, bytes);
  expect(problemsOf(keeper, { target: 'darwin-arm64' })).toEqual(['does not match its signature']);
});

test('refuses a binary that leaves codesign no room, as zig does unless told otherwise', () => {
  const [source, program] = ['main.c', 'main'].map((name) => join(scratchFolder(), name));
  writeFileSync(source, 'int main(void) { return 0; }');
  run(findZig(), ['cc', '-target', `x86_64-macos.${MACOS_FLOOR}`, '-O2', source, '-o', program]);
  expect(problemsOf(program, { target: 'darwin-x64' })).toEqual([expect.stringMatching(/bytes of header padding/)]);
});

test.for([
  ['refuses a function that catches and unwinds by DWARF, which zig links wrongly for x64', '.cfi_escape 0', 1],
  ['control: takes one with a compact table', '', 0],
])('%s', ([, directive, count]) => {
  const [source, program] = ['main.cc', 'main'].map((name) => join(scratchFolder(), name));
  writeFileSync(source, `void f(); extern "C" void g() { asm volatile("${directive}"); try { f(); } catch (...) {} }`);
  const object = `${program}.o`;
  const target = ['-target', `x86_64-macos.${MACOS_FLOOR}`, '-O2'];
  run(findZig(), ['c++', ...target, '-nostdinc++', '-c', source, '-o', object]);
  run(findZig(), ['cc', ...target, '-shared', '-undefined', 'dynamic_lookup', object, '-o', program]);
  const problems = problemsOf(program, { target: 'darwin-x64' });
  expect(problems.filter((problem) => problem.includes('exception'))).toHaveLength(count);
});

test("refuses an addon from this machine's own compiler", () => {
  const problems = problemsOf(copyOf('build/Release/spawn_contained.node'), {
    target: `linux-${process.arch}`,
    isAddon: true,
  });
  expect(problems).toContain('needs libstdc++.so.6');
  expect(problems).toContainEqual(expect.stringMatching(/^needs glibc 2\./));
});
