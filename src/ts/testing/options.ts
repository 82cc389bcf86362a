import { checkChoice } from '../core/checks.js';
import type { ProcessInfo } from '../core/reports.js';
import type { Ending } from './endings.js';
import type { Command, StartSession } from './fixtures/protocol.js';
import type { Shape } from './fixtures/shapes.js';

export interface RunHarnessOptions {
  /**
   * The path or URL of a module whose default export is a {@link StartSession}. Or, for a harness that is a program of
   * its own, a function that returns the command which makes it start `server`.
   */
  harness: string | URL | ((server: Parameters<StartSession>[0]) => Command);
  /** The shape of a hostile server, or the command of a real one. */
  server: Shape | Command;
  ending: Ending;
  /** Given to a harness module. It travels as JSON. */
  data?: unknown;
  /** What the harness prints once it is ready to be ended. A program that runs a real server needs this. */
  ready?: RegExp | undefined;
  /** Picks out processes that are meant to live on. They are reported as `spared`, and still cleaned up. */
  spare?: ((process: ProcessInfo) => boolean) | undefined;
  /** How long the harness and the server get to start. Default 30000. */
  startTimeoutMs?: number | undefined;
  /** How long processes get to go after the ending. The wait stops once none is left. Default 6000. */
  settleMs?: number | undefined;
}

export interface LeakReport {
  /** What ran below the harness just before the ending. */
  started: ProcessInfo[];
  /** What still ran after `settleMs`, apart from the harness itself. */
  survivors: ProcessInfo[];
  /** Dead processes that the harness, or something below it, had not reaped by then. */
  zombies: ProcessInfo[];
  /** What `spare` picked out among both. */
  spared: ProcessInfo[];
  /** From the ending until nothing was left, or until the wait was over. */
  durationMs: number;
  /** The end of what the harness wrote to stdout and stderr. */
  output: string;
}

export const DEFAULT_START_TIMEOUT_MS = 30_000;
/** Longer than the whole shutdown, ours or the MCP SDK's. */
export const DEFAULT_SETTLE_MS = 6000;

/** A choice with no default. */
export function checkOneOf<T>(name: string, value: unknown, choices: readonly T[]): T {
  return checkChoice(name, value ?? null, choices as readonly [T, ...T[]]);
}
