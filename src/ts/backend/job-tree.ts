import { Socket } from 'node:net';
import { constants } from 'node:os';
import { keeperPathIfAny } from '../binaries.js';
import { clearInterval, nextTick, setInterval } from '../core/timers.js';
import type { ProcessId } from '../native.js';
import { checkRuntimeTakes, type StartedTree, type TreeHandle, windowsAddon } from './job-addon.js';
import { flagsOf, type Graces, type LaunchRequest, type Tree, type TreeListener } from './tree.js';

/** Every signal terminates on Windows. Node reports these by their own names, and the rest as SIGKILL. */
const NAMED_SIGNALS = ['SIGINT', 'SIGQUIT', 'SIGTERM'] as const;

/** Well under the shortest postponement in src/native/core/shutdown.h. */
const OUTPUT_POLL_MS = 50;

function start(request: LaunchRequest, wake: () => void): StartedTree {
  const { file, argv, cwd = '', env, windowsHide: hide = false, windowsVerbatimArguments: verbatim } = request;
  if (request.uid !== undefined || request.gid !== undefined) {
    throw Object.assign(new Error('Windows has no uid or gid'), { code: 'ENOTSUP', call: 'CreateProcessW' });
  }
  const stdio = request.stdio.map((slot) => (slot === 'ipc' ? 'overlapped' : slot));
  checkRuntimeTakes(stdio);
  const flags = flagsOf(request);
  // Without a pipe on stdin, nothing would tell the root that its grace has begun.
  const isTied = request.isLikeNodeChild || typeof stdio[0] === 'number' || stdio[0] === 'ignore';
  return windowsAddon().startTree(
    { file, argv, cwd, env, stdio, hide, verbatim, isTied, flags, keeper: keeperPathIfAny() },
    wake,
  );
}

/** A tree in a kill-on-close job. The addon runs the shutdown, and wakes us when there is news. */
export class JobTree implements Tree {
  readonly pid: number;
  readonly guarantee = 'kernel';
  readonly enforcement: 'kernel' | undefined;
  readonly streams: (Socket | null)[] = [];

  readonly #addon = windowsAddon();
  #handle: TreeHandle | undefined;
  #sentSignal: NodeJS.Signals | undefined;
  #rootExited = false;
  readonly #keepsJobs: boolean;
  #outputWatch: NodeJS.Timeout | undefined;

  constructor(
    request: LaunchRequest,
    private readonly listener: TreeListener,
  ) {
    // Node-API would swallow what a listener throws, so the listener is called outside its callback.
    const { handle, pid, fds } = start(request, () => nextTick(() => this.#tellNews()));
    this.#handle = handle;
    this.pid = pid;
    this.#keepsJobs = request.containment.onRootExit === 'keep';
    this.enforcement = request.containment.limits && 'kernel';
    try {
      for (const [slot, fd] of fds.entries()) {
        const isChannel = request.stdio[slot] === 'ipc';
        if (isChannel) {
          request.channel?.open(fd);
          this.#addon.dropPipe(handle, slot);
        }
        const stream = fd < 0 || isChannel ? null : new Socket({ fd, readable: slot > 0, writable: true });
        stream?.once('close', () => this.#handle && this.#addon.dropPipe(this.#handle, slot));
        this.streams.push(stream);
      }
    } catch (error) {
      for (const stream of this.streams) stream?.destroy();
      request.channel?.close();
      this.#release();
      throw error;
    }
    this.#addon.confirmTree(handle);
  }

  signalRoot(signal: number): string | undefined {
    if (!this.#handle || !this.#addon.signalRoot(this.#handle, signal !== 0)) return 'ESRCH';
    if (signal !== 0)
      this.#sentSignal ??= NAMED_SIGNALS.find((name) => constants.signals[name] === signal) ?? 'SIGKILL';
    return undefined;
  }

  signalAll(signal: number): void {
    this.signalRoot(signal);
    if (this.#handle) this.#addon.closeTree(this.#handle, true);
  }

  close({ stdinGraceMs, termGraceMs }: Graces): void {
    if (this.#handle) this.#addon.closeTree(this.#handle, false, stdinGraceMs, termGraceMs);
  }

  cancel(signal: number): void {
    this.signalAll(signal);
  }

  onWrapperKilled(): void {
    if (this.#handle) this.#addon.noteWrapperKilled(this.#handle);
  }

  async members(): Promise<ProcessId[]> {
    return this.#handle ? this.#addon.listMembers(this.#handle) : [];
  }

  setReferenced(referenced: boolean): void {
    if (this.#handle) this.#addon.referenceTree(this.#handle, referenced);
  }

  #tellNews(): void {
    if (!this.#handle) return;
    const { limitHit, root, report, cleanupError = null } = this.#addon.readTree(this.#handle);
    if (limitHit) this.listener.limitHit(limitHit);
    if (report) this.#release();
    else this.#watchOutput(this.#handle);
    try {
      if (root && !this.#rootExited) {
        this.#rootExited = true;
        const signal = this.#sentSignal ?? (root.killed ? 'SIGKILL' : null);
        this.listener.rootExited(signal ? null : root.exitCode, signal);
      }
    } finally {
      if (report) this.listener.closed({ ...report, cleanupError, keeperLost: false });
      else if (root && this.#keepsJobs) this.listener.kept();
    }
  }

  /** The addon sees output that waits in a pipe, and we see what has passed through. */
  #watchOutput(handle: TreeHandle): void {
    const count = (): number => this.streams.reduce((sum, stream) => sum + (stream?.bytesRead ?? 0), 0);
    let before = count();
    this.#outputWatch ??= setInterval(() => {
      if (count() > before) this.#addon.noteOutput(handle);
      before = count();
    }, OUTPUT_POLL_MS).unref();
  }

  #release(): void {
    clearInterval(this.#outputWatch);
    if (this.#handle) this.#addon.releaseTree(this.#handle);
    this.#handle = undefined;
  }
}
