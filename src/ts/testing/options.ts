import { checkChoice } from '../core/checks.js';

export const DEFAULT_START_TIMEOUT_MS = 30_000;
/** Longer than the whole shutdown, ours or the MCP SDK's. */
export const DEFAULT_SETTLE_MS = 6000;

/** A choice with no default. */
export function checkOneOf<T>(name: string, value: unknown, choices: readonly T[]): T {
  return checkChoice(name, value ?? null, choices as readonly [T, ...T[]]);
}
