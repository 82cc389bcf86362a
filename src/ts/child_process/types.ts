// Node's own signatures stand behind ours, so that each function fits wherever Node's does, in any version of its types.
import type * as node from 'node:child_process';
import type { ContainmentOptions } from '../core/containment.js';
import type { OwnershipOptions } from '../spawn/scope.js';
import type { ContainedProcess } from '../spawn/types.js';

export type Contained<Options> = Options & ContainmentOptions & OwnershipOptions;

type AsText<Options> = (Contained<Options> & { encoding?: BufferEncoding | undefined }) | null | undefined;
type AsBytes<Options> = Contained<Options> & { encoding: 'buffer' | null };
type Args = readonly string[] | null | undefined;

export type Callback<Output, Failure = node.ExecException> = (
  error: Failure | null,
  stdout: Output,
  stderr: Output,
) => void;
type FileCallback<Output> = Callback<Output, node.ExecFileException>;
type Promised<Output> = Promise<{ stdout: Output; stderr: Output }> & { child: ContainedProcess };

export type Exec = {
  (command: string, callback?: Callback<string>): ContainedProcess;
  (command: string, options: AsBytes<node.ExecOptions>, callback?: Callback<Buffer>): ContainedProcess;
  (command: string, options: AsText<node.ExecOptions>, callback?: Callback<string>): ContainedProcess;
  __promisify__: {
    (command: string, options: AsBytes<node.ExecOptions>): Promised<Buffer>;
    (command: string, options?: AsText<node.ExecOptions>): Promised<string>;
  };
} & typeof node.exec;

export type ExecFile = {
  (file: string, callback?: FileCallback<string>): ContainedProcess;
  (file: string, args: Args, callback?: FileCallback<string>): ContainedProcess;
  (file: string, options: AsBytes<node.ExecFileOptions>, callback?: FileCallback<Buffer>): ContainedProcess;
  (file: string, options: AsText<node.ExecFileOptions>, callback?: FileCallback<string>): ContainedProcess;
  (file: string, args: Args, options: AsBytes<node.ExecFileOptions>, callback?: FileCallback<Buffer>): ContainedProcess;
  (file: string, args: Args, options: AsText<node.ExecFileOptions>, callback?: FileCallback<string>): ContainedProcess;
  __promisify__: {
    (file: string, args: Args, options: AsBytes<node.ExecFileOptions>): Promised<Buffer>;
    (file: string, args?: Args, options?: AsText<node.ExecFileOptions>): Promised<string>;
    (file: string, options: AsBytes<node.ExecFileOptions>): Promised<Buffer>;
    (file: string, options: AsText<node.ExecFileOptions>): Promised<string>;
  };
} & typeof node.execFile;

type SyncText<Options> = Contained<Options> & { encoding: BufferEncoding };
type SyncBytes<Options> = Contained<Options> & { encoding?: 'buffer' | null | undefined };

export type SpawnSync = {
  (file: string, options: SyncText<node.SpawnSyncOptions>): node.SpawnSyncReturns<string>;
  (file: string, options?: SyncBytes<node.SpawnSyncOptions>): node.SpawnSyncReturns<Buffer>;
  (file: string, args: Args, options: SyncText<node.SpawnSyncOptions>): node.SpawnSyncReturns<string>;
  (file: string, args: Args, options?: SyncBytes<node.SpawnSyncOptions>): node.SpawnSyncReturns<Buffer>;
} & typeof node.spawnSync;

export type ExecSync = {
  (command: string, options: SyncText<node.ExecSyncOptions>): string;
  (command: string, options?: SyncBytes<node.ExecSyncOptions>): Buffer;
} & typeof node.execSync;

export type ExecFileSync = {
  (file: string, options: SyncText<node.ExecFileSyncOptions>): string;
  (file: string, options?: SyncBytes<node.ExecFileSyncOptions>): Buffer;
  (file: string, args: Args, options: SyncText<node.ExecFileSyncOptions>): string;
  (file: string, args: Args, options?: SyncBytes<node.ExecFileSyncOptions>): Buffer;
} & typeof node.execFileSync;
