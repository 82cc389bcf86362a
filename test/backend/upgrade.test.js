import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { containCommand } from 'spawn-contained';
import { describe, expect, test } from 'vitest';
import { keeperPath } from '../../dist/binaries.js';
import { native } from '../../dist/native.js';
import { node, run, script, windows } from '../support/index.js';
import { failure, install, use } from '../support/install.js';

const RESTART = failure('BINARY_UNUSABLE', /^Another version of spawn-contained .* Restart this program\.$/);

test('an addon of another version than the JavaScript that loads it is refused', () => {
  const installed = install();
  const loader = join(installed.folder, 'dist/core.js');
  writeFileSync(loader, readFileSync(loader, 'utf8').replace(/(?<=\.version === )\w+/, '999'));
  expect(use(installed)).toEqual(RESTART);
});

describe.skipIf(windows)('a keeper that is replaced under a live harness', () => {
  /** After a first spawn, the keeper becomes one to which the harness seems to have this version. */
  function seenAs(version) {
    const installed = install();
    const [real, next] = [`${installed.keeper}.real`, `${installed.keeper}.next`];
    writeFileSync(next, `#!/bin/sh\nexec '${real}' "$1" "$2" ${version}\n`, { mode: 0o755 });
    const after = `const { renameSync } = await import('node:fs');
      renameSync(keeper(), ${JSON.stringify(real)}); renameSync(${JSON.stringify(next)}, keeper());`;
    return use(installed, { after });
  }

  test.for([native().version - 1, native().version + 1])('tells a harness of version %i to restart', (version) => {
    expect(seenAs(version)).toEqual(RESTART);
  });
});

describe("version 1 of the wrapper's command line", () => {
  const STORED = [
    ...['run', '--stdin-grace-ms=10', '--term-grace-ms=20', '--on-root-exit=keep', '--daemons=spare'],
    ...['--isolation=default', '--share-terminal', '--label=a=b c', '--'],
  ];

  test('is what containCommand() writes', () => {
    const options = { stdinGraceMs: 10, termGraceMs: 20, onRootExit: 'keep', daemons: 'spare', shareTerminal: true };
    expect(containCommand({ command: 'x' }, { ...options, label: 'a=b c' }).args).toEqual([...STORED, 'x']);
  });

  test('runs, and gives version 1 of the marker', async () => {
    const command = [node, ...script('console.log(process.env.SPAWN_CONTAINED)')];
    expect((await run(keeperPath(), [...STORED, ...command])).stdout).toMatch(/^1:[^:]+:\d+:\d+:\d+:spare:a=b c\n$/);
  });

  test.for(['--label', '--daemons=', '--share-terminal=1', '--stdin-grace-ms=-1', '-x'])('has no %j', async (flag) => {
    const stderr = expect.stringContaining(`bad option: ${flag}`);
    expect(await run(keeperPath(), ['run', flag, '--', node])).toMatchObject({ code: 125, stderr });
  });
});
