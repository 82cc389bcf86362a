import { toProcessInfo } from '../backend/process-info.js';
import { ContainedError, invalidOption } from '../core/errors.js';
import { waitUntil } from '../core/wait.js';
import type { ProcessRecord } from '../native.js';
import { DescendantTracker } from './descendant-tracker.js';
import { Fixture } from './fixture.js';
import type { Command } from './fixtures/protocol.js';
import { HarnessProcess } from './harness-process.js';
import { kill, killAll } from './kill.js';
import { ModuleHost } from './module-host.js';
import type { LeakReport, RunHarnessOptions } from './options.js';

/** Keeps a hostile server from passing a test by dying of old age. */
const LIFETIME_MARGIN_MS = 30_000;

type Leftovers = Pick<LeakReport, 'survivors' | 'zombies' | 'spared'>;

/** One run of one harness. */
export class Trial {
  readonly #options: RunHarnessOptions;
  readonly #startTimeoutMs: number;
  readonly #settleMs: number;
  readonly #fixture: Fixture | undefined;
  readonly #descendants: DescendantTracker;
  #host: ModuleHost | undefined;
  #harness: HarnessProcess | undefined;

  constructor(options: RunHarnessOptions, startTimeoutMs: number, settleMs: number) {
    this.#options = options;
    this.#startTimeoutMs = startTimeoutMs;
    this.#settleMs = settleMs;
    const lifetimeMs = Math.min(startTimeoutMs + settleMs + LIFETIME_MARGIN_MS, 2 ** 31 - 1);
    this.#fixture = typeof options.server === 'string' ? new Fixture(options.server, lifetimeMs) : undefined;
    this.#descendants = new DescendantTracker(this.#fixture);
  }

  async run(): Promise<LeakReport> {
    const harness = this.#start();
    await this.#waitUntilReady(harness);
    const before = await this.#descendants.take();
    await this.#fixture?.complete(1, this.#startTimeoutMs);

    const { pid } = harness.child;
    const inTerminal = this.#options.ending === 'hangup';
    const own = before.filter((record) => record.pid === pid || (inTerminal && record.ppid === pid));
    const isBelow = (record: ProcessRecord): boolean =>
      !own.some(({ pid, start }) => pid === record.pid && start === record.start);
    const started = before.filter((record) => isBelow(record) && !record.zombie);

    const endedAt = performance.now();
    this.#end(harness, started);
    let left: Leftovers | undefined;
    await waitUntil(async () => {
      this.#checkModule();
      const records = await this.#descendants.glance();
      left = records && this.#sort(records.filter(isBelow));
      return left?.survivors.length === 0 && left.zombies.length === 0;
    }, this.#settleMs);
    left ??= this.#sort((await this.#descendants.take()).filter(isBelow));
    this.#checkModule();
    const durationMs = Math.round(performance.now() - endedAt);
    return { started: started.map(toProcessInfo), ...left, durationMs, output: harness.output };
  }

  async cleanUp(): Promise<void> {
    try {
      await Promise.all([
        killAll(async () => (await this.#descendants.take()).filter(({ zombie }) => !zombie)),
        this.#fixture?.cleanUp(),
      ]);
    } finally {
      this.#harness?.release();
      this.#host?.close();
    }
  }

  #start(): HarnessProcess {
    const { harness, ending, data } = this.#options;
    const { command, args = [], env, cwd }: Command = this.#fixture ?? (this.#options.server as Command);
    const server = { command, args, env: { ...env, ...this.#descendants.env }, ...(cwd && { cwd }) };
    let program: Command;
    if (typeof harness === 'function') {
      program = harness(server);
      if (typeof program?.command !== 'string')
        throw invalidOption('what harness returns', '{ command, args }', program);
    } else {
      this.#host = new ModuleHost(harness, { server, data, inWorker: ending === 'worker-terminated' });
      program = this.#host.command;
    }
    this.#harness = new HarnessProcess(
      { ...program, env: { ...program.env, ...this.#descendants.env } },
      ending === 'hangup',
    );
    if (this.#harness.child.pid) this.#descendants.follow(this.#harness.child.pid);
    return this.#harness;
  }

  async #waitUntilReady(harness: HarnessProcess): Promise<void> {
    const { ready } = this.#options;
    const awaited = (): string | undefined => {
      if (this.#host && !this.#host.news.started) return 'return from its default export';
      if (ready && harness.output.search(ready) < 0) return `print ${ready}`;
      if (this.#fixture && !this.#fixture.isBuilt(1)) return 'start the server';
      return undefined;
    };
    await waitUntil(async () => {
      this.#checkModule();
      if (harness.fate) throw this.#failure(`${harness.fate} before it was ready.`);
      // A real server's processes must be seen while their parents live.
      if (!this.#fixture) await this.#descendants.take();
      return !awaited();
    }, this.#startTimeoutMs);
    if (awaited()) throw this.#failure(`did not ${awaited()} within ${this.#startTimeoutMs} ms.`);
  }

  #end(harness: HarnessProcess, started: ProcessRecord[]): void {
    const { ending } = this.#options;
    if (ending === 'root-killed') this.#findRoots(started).forEach(kill);
    else if (ending === 'sigkill-group') harness.killGroup();
    else if (ending === 'sigkill' || ending === 'hangup') harness.child.kill('SIGKILL');
    else if (ending === 'sigterm') harness.child.kill('SIGTERM');
    else if (ending === 'sigint') harness.child.kill('SIGINT');
    else if (this.#host) this.#host.order(ending);
    else if (ending === 'crash') harness.child.kill('SIGABRT');
    else harness.child.stdin?.end();
  }

  #findRoots(started: ProcessRecord[]): ProcessRecord[] {
    const pid = this.#host?.news.pid;
    const roots = started.filter((record) => (pid ? record.pid === pid : this.#fixture?.isRoot(record)));
    if (roots.length > 0) return roots;
    throw this.#failure("gave no pid of a process that it started, which 'root-killed' needs. Return { pid }.");
  }

  #sort(records: ProcessRecord[]): Leftovers {
    const left: Leftovers = { survivors: [], zombies: [], spared: [] };
    for (const record of records) {
      const info = toProcessInfo(record);
      if (this.#options.spare?.(info)) left.spared.push(info);
      else (record.zombie ? left.zombies : left.survivors).push(info);
    }
    return left;
  }

  #checkModule(): void {
    if (this.#host?.news.error) throw this.#failure(`failed: ${this.#host.news.error}`);
  }

  #failure(what: string): ContainedError {
    const output = this.#harness?.output.trim().slice(-2000);
    const message = `The harness ${what}${output ? `\nIts output ended with:\n${output}` : ''}`;
    return new ContainedError('ERR_CONTAINED_HARNESS_FAILED', message);
  }
}
