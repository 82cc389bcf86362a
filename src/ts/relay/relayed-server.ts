import type { Readable, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { CloseReport } from '../core/reports.js';
import { serverExited } from '../mcp/failures.js';
import { outputsEnded, settles } from '../mcp/settle.js';
import { StderrRelay } from '../mcp/stderr-relay.js';
import type { Cause } from '../sleep/failures.js';
import type { Line } from '../sleep/line.js';
import type { ContainedProcessByStdio } from '../spawn/types.js';
import { Outlet } from './outlet.js';
import { Splitter } from './splitter.js';

export type Child = ContainedProcessByStdio<Writable, Readable, Readable>;

export interface ServerListener {
  line(line: Line<Buffer>): void;
  speaksMcp(): boolean;
  /** Something has happened that bears on who may write. */
  flowChanged(): void;
}

/** One tree behind the relay. */
export class RelayedServer {
  readonly input: Outlet;
  /** Resolves after the last byte of an empty tree. There is no cause if it was told to stop. */
  readonly ended: Promise<{ report: CloseReport; cause: Cause | undefined }>;
  readonly stderrPassed: Promise<unknown>;
  #isToldToStop = false;
  #hungUp = false;
  #isEmpty = false;

  constructor(
    readonly child: Child,
    command: string,
    listener: ServerListener,
  ) {
    this.input = new Outlet(child.stdin);
    const splitter = new Splitter(listener.line, listener.speaksMcp);
    child.stdin.on('drain', listener.flowChanged).on('close', listener.flowChanged);
    child.stdout.on('data', (chunk: Buffer) => {
      splitter.push(chunk);
      listener.flowChanged();
    });
    const stderr = new StderrRelay();
    stderr.connect(child.stderr);
    stderr.stream.pipe(process.stderr);
    this.stderrPassed = finished(stderr.stream);
    const drained = outputsEnded(child);

    const exited = new Promise((resolve) => child.once('exit', resolve));
    const hangUp = async (): Promise<void> => {
      if (!listener.speaksMcp()) return;
      this.#hungUp = !(await settles(exited));
      // With onRootExit: 'keep', the root's exit has not begun the close.
      if (this.#hungUp || child.stdout.readableEnded) void child.close();
    };
    child.stdin.on('error', hangUp);
    child.stdout.on('end', hangUp);

    this.ended = child.closed.then(async (report) => {
      this.#isEmpty = true;
      listener.flowChanged();
      stderr.release();
      // A daemon that was spared may hold these for ever.
      await settles(drained);
      child.stdout.destroy();
      splitter.end();
      stderr.end();
      return {
        report,
        cause: this.#isToldToStop ? undefined : serverExited(command, report, this.#hungUp, stderr.tail),
      };
    });
  }

  /** What an empty tree has left in its pipe is read whatever the client does. */
  holdBack(isClientFull: boolean): void {
    if (isClientFull && !this.#isEmpty) this.child.stdout.pause();
    else this.child.stdout.resume();
  }

  stop(): void {
    this.#isToldToStop ||= this.child.stdin.writable;
    void this.child.close();
  }
}
