// Compiled, never run.
import type * as theirs from 'node:child_process';
import { promisify } from 'node:util';
import { type ContainedProcess, containCommand, Scope, spawnContained } from 'spawn-contained';
import * as all from 'spawn-contained/child_process';
import {
  ChildProcess,
  exec,
  execFile,
  execSync,
  fork,
  type SpawnOptions,
  spawn,
  spawnSync,
} from 'spawn-contained/child_process';
import 'spawn-contained/embedded';
import { exitWithHarness } from 'spawn-contained/guard';
import { StdioClientTransport } from 'spawn-contained/mcp';
import { findServers } from 'spawn-contained/orphans';
import { runHarness } from 'spawn-contained/testing';

export const others = [exitWithHarness, findServers, runHarness];
export const plain: typeof theirs.spawn = spawnContained;
export const standIns: Omit<typeof theirs, 'default'> = all;

const ours = { scope: new Scope(), termGraceMs: 1 };
new StdioClientTransport({ ...containCommand({ command: 'a', shell: true }, { onStdinEnd: 'ignore' }), ...ours });

export async function calls(options: SpawnOptions, execOptions: theirs.ExecOptions): Promise<ChildProcess> {
  spawn('a', { detached: true, ...ours }).stdout.resume();
  exec('a', { ...ours, timeout: 1 }, (error, stdout) => [error?.killed, stdout.trim()]).killTree('SIGINT');
  exec('a', { encoding: 'buffer', label: 'a' }, (_, stdout) => stdout.readUInt8());
  exec('a', execOptions);
  execFile('a', ['b'], { label: 'a' }, (_, stdout) => stdout.trim()) satisfies ContainedProcess;
  (await promisify(exec)('a', { label: 'a' })).stdout satisfies string;
  (await promisify(execFile)('a', ['b'], { encoding: 'buffer', label: 'a' })).stdout satisfies Buffer;
  await promisify(execFile)('a').child.closed;
  fork('a', ['b'], { serialization: 'advanced', label: 'a' }).send({});
  execSync('a', { encoding: 'utf8', ...ours }) satisfies string;
  spawnSync('a', ['b'], ours).stdout satisfies Buffer;
  if (exec('a') instanceof ChildProcess) await exec('a').close({ stdinGraceMs: 0 });
  // @ts-expect-error There is no such option.
  exec('a', { lable: 'a' });
  return spawn('a', ['b'], options);
}
