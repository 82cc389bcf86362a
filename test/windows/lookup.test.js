import { mkdirSync, writeFileSync } from 'node:fs';
import { join, toNamespacedPath } from 'node:path';
import { containCommand } from 'spawn-contained';
import { StdioClientTransport } from 'spawn-contained/mcp';
import { describe, expect, test } from 'vitest';
import { node, run, tempDir, thrownBy, windows, wine } from '../support/index.js';
import { contained, writeBatch } from './support.js';

const printed = async (command, options) => (await contained(command, [], options)).stdout.trim();

describe.runIf(windows)('finding the command', () => {
  test('the first folder of PATH wins, and within it the first extension of PATHEXT', async () => {
    const [first, second] = [join(tempDir(), 'a b;é'), tempDir()];
    writeBatch(first, 'tool.bat', 'echo first bat');
    writeBatch(first, 'tool.cmd', 'echo first cmd');
    writeBatch(second, 'tool.bat', 'echo second bat');
    const Path = `;C:\\missing;"${first}";${second}`;
    expect(await printed('tool', { env: { Path, PATHEXT: '.BAT;.CMD' } })).toBe('first bat');
    expect(await printed('tool', { env: { Path, PATHEXT: '.JS;.CMD;.BAT' } })).toBe('first cmd');
    expect(await printed('TOOL.CMD', { env: { Path, PATHEXT: '.EXE' } })).toBe('first cmd');
  });

  test('a script for sh and a folder of the same name are passed over', async () => {
    const PATH = tempDir();
    writeFileSync(join(PATH, 'tool.v2'), '#!/bin/sh\n');
    mkdirSync(join(PATH, 'tool.v2.exe'));
    writeBatch(PATH, 'tool.v2.cmd', 'echo found');
    expect(await printed('tool.v2', { env: { PATH } })).toBe('found');
  });

  test('the working directory counts only for a path', async () => {
    const cwd = tempDir();
    writeBatch(cwd, 'tool.cmd', 'echo found');
    await expect(printed('tool', { cwd })).rejects.toMatchObject({ code: 'ENOENT', syscall: 'spawn tool' });
    for (const path of ['./tool', '.\\tool.cmd', join(cwd, 'tool').slice(2), `${cwd.slice(0, 2)}tool`]) {
      expect(await printed(path, { cwd })).toBe('found');
    }
  });

  test.each(['a&b', '%OS%', 'a^b', '!OS!', "(x86) it's"])('a batch file runs from a folder named %s', async (name) => {
    expect(await printed(writeBatch(join(tempDir(), name), 'tool.cmd', 'echo found'))).toBe('found');
  });

  test('a batch file gives its exit code, whatever ComSpec is', async () => {
    const tool = writeBatch(tempDir(), 'tool.cmd', 'exit /b 7');
    expect(await contained(tool, [], { env: { ComSpec: node } })).toMatchObject({ code: 7 });
  });

  test('a batch file runs by a \\\\?\\ path, and in such a folder', async () => {
    const folder = tempDir();
    const tool = writeBatch(folder, 'tool.cmd', 'echo %0', 'cd');
    const lines = await printed(toNamespacedPath(tool), { cwd: toNamespacedPath(folder) });
    expect(lines.split('\r\n')).toEqual([`"${tool}"`, folder]);
  });

  test.for(['\\\\localhost\\share', '\\\\?\\UNC\\localhost\\share'])('a batch file is refused the folder %s', (cwd) => {
    const tool = writeBatch(tempDir(), 'tool.cmd', 'cd');
    expect(thrownBy(() => contained(tool, [], { cwd }))).toMatchObject({
      code: 'ERR_CONTAINED_UNSUPPORTED_OPTION',
      message: expect.stringContaining('UNC folder \\\\localhost\\share'),
    });
  });

  const onShare = (folder) => `\\\\localhost\\${folder.replace(':', '$')}`;

  test('a server that is a batch file starts in spite of a UNC folder', async () => {
    const folder = tempDir();
    const command = writeBatch(folder, 'server.cmd', 'echo {"jsonrpc":"2.0","method":"up"}');
    const transport = new StdioClientTransport({ command, cwd: onShare(folder), stderr: 'ignore' });
    const message = new Promise((resolve) => Object.assign(transport, { onmessage: resolve }));
    await transport.start();
    expect(await message).toMatchObject({ method: 'up' });
    await transport.close();
  });

  // Wine starts no process in such a folder, and so no wrapper.
  test.skipIf(wine)('the wrapper warns of a UNC folder, and runs the batch file', async () => {
    const folder = tempDir();
    const wrapped = containCommand({ command: writeBatch(folder, 'tool.cmd', 'echo ran'), args: [] });
    expect(await run(wrapped.command, wrapped.args, { cwd: onShare(folder) })).toMatchObject({
      code: 0,
      stdout: 'ran\r\n',
      stderr: expect.stringMatching(/^spawn-contained: .*UNC folder/),
    });
  });

  test('npx needs no extension and no shell', async () => {
    expect((await contained('npx', ['--version'])).stdout).toMatch(/^\d+\.\d+\.\d+\s*$/m);
  });
});
