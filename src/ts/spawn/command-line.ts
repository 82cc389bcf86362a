// What a command and its arguments become under `shell` and `argv0`.
import type { SpawnOptions } from 'node:child_process';
import { checkFlag, checkText } from './arguments.js';

export interface CommandLine {
  file: string;
  /** Includes argv[0]. */
  argv: string[];
  windowsVerbatimArguments: boolean;
}
export type LineOptions = Pick<SpawnOptions, 'shell' | 'argv0' | 'windowsVerbatimArguments'>;

export function commandLine(command: string, args: string[], options: LineOptions): CommandLine {
  const argv0 = options.argv0 == null ? undefined : checkText('options.argv0', options.argv0);
  const windowsVerbatimArguments = checkFlag('windowsVerbatimArguments', options.windowsVerbatimArguments) ?? false;
  const { shell } = options;
  if (shell != null && typeof shell !== 'boolean') checkText('options.shell', shell);
  if (!shell) return { file: command, argv: [argv0 ?? command, ...args], windowsVerbatimArguments };

  const script = [command, ...args].join(' ');
  const windows = process.platform === 'win32';
  const file = shell === true ? (windows ? process.env.comspec || 'cmd.exe' : '/bin/sh') : shell;
  if (windows && /(^|\\)cmd(\.exe)?$/i.test(file)) {
    return { file, argv: [argv0 ?? file, '/d', '/s', '/c', `"${script}"`], windowsVerbatimArguments: true };
  }
  return { file, argv: [argv0 ?? file, '-c', script], windowsVerbatimArguments };
}
