import { writeFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { ContainedError } from '../core/errors.js';
import { removeIfPossible } from '../core/replace-file.js';
import { waitUntil } from '../core/wait.js';
import { native, type ProcessRecord } from '../native.js';
import { ControlSocket } from './control-socket.js';
import { BUILT, HOLDING, SHELL, sleepSeconds, standStillFile } from './fixtures/protocol.js';
import type { Shape } from './fixtures/shapes.js';
import { killAll } from './kill.js';

const SCRIPT = fileURLToPath(new URL('fixtures/server.js', import.meta.url));
const SEARCH_MS = 30_000;

/**
 * The kit's side of a hostile server. It knows the server's processes by their exact command lines, which hold a random
 * id, and so depends on no environment, ancestry or container. Every process that forks also holds a call to the
 * control socket, so an open call proves that something is left even when a pass over the process table misses it.
 */
export class Fixture {
  readonly command = process.execPath;
  readonly args: string[];
  readonly #control = new ControlSocket();
  readonly #shape: Shape;
  readonly #sleepSeconds: string;

  constructor(shape: Shape, lifetimeMs: number) {
    this.#shape = shape;
    this.#sleepSeconds = sleepSeconds(this.#control.address, lifetimeMs);
    this.args = [SCRIPT, this.#control.address, String(lifetimeMs), shape];
  }

  owns({ argv }: ProcessRecord): boolean {
    if (argv[0] === 'sleep') return argv[1] === this.#sleepSeconds;
    if (argv[0] === SHELL && argv[1] === '-c') return argv[3] === this.#control.address;
    return argv[1] === SCRIPT && argv[2] === this.#control.address;
  }

  isRoot(record: ProcessRecord): boolean {
    return this.owns(record) && record.argv[4] === this.#shape;
  }

  isBuilt(trees: number): boolean {
    if (this.#control.failure) throw this.#control.failure;
    return this.#control.callersWhoSaid(BUILT).length >= trees;
  }

  /** Waits for the trees, then has them take the last step, which would have broken a handshake. */
  async complete(trees: number, timeoutMs: number): Promise<void> {
    if (await waitUntil(() => this.isBuilt(trees), timeoutMs)) {
      const holding = this.#control.callersWhoSaid(HOLDING);
      for (const socket of holding) socket.write('\n');
      if (await waitUntil(() => holding.every((socket) => socket.destroyed), timeoutMs)) return;
    }
    throw new ContainedError(
      'ERR_CONTAINED_HARNESS_FAILED',
      `The '${this.#shape}' server was not ready within ${timeoutMs} ms. Did the harness start it, and keep it running?`,
    );
  }

  /** One pass over the process table. Nothing if it shows none of the server's processes although one may be left. */
  async glance(): Promise<ProcessRecord[] | undefined> {
    const { calls, callsEver } = this.#control;
    const wasSilent = calls.size === 0;
    const table = native().listProcesses();
    if (table.some((record) => this.owns(record))) return table;
    // The event loop polls between these two turns, which accepts a call that was made during the pass.
    await nextTurn();
    await nextTurn();
    return wasSilent && this.#control.callsEver === callsEver ? table : undefined;
  }

  /**
   * A table that shows at least one of the server's processes, unless none is left. On a busy machine every pass misses
   * one that keeps forking, so it is asked to stand still. That would help whoever is chasing it: poll with `glance()`.
   */
  async readTable(): Promise<ProcessRecord[]> {
    let table = await this.glance();
    if (table) return table;
    const file = standStillFile(this.#control.address);
    writeFileSync(file, '');
    try {
      await waitUntil(async () => {
        table = await this.glance();
        return table !== undefined;
      }, SEARCH_MS);
    } finally {
      removeIfPossible(file);
    }
    if (table) return table;
    throw new ContainedError(
      'ERR_CONTAINED_HARNESS_FAILED',
      `A process of the '${this.#shape}' server is running, but is hidden from this one. Is it another user's?`,
    );
  }

  async members(): Promise<ProcessRecord[]> {
    return (await this.readTable()).filter((record) => this.owns(record));
  }

  async cleanUp(): Promise<void> {
    this.#control.stopListening(); // A process that keeps forking stops when the address has gone.
    try {
      await killAll(() => this.members());
    } finally {
      this.#control.close();
    }
  }
}
