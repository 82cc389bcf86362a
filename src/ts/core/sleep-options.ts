import { checkDuration } from './checks.js';
import { invalidOption } from './errors.js';
import { checkEach, type Definition, describeOptions, oneOf } from './option.js';

/** When an MCP server's tree ends and starts again within one session. See docs/sleep.md. */
export interface SleepOptions {
  /**
   * Ends the tree after this long without use, and starts it again for the next request. What the server holds in
   * memory, such as a browser's tabs, is lost. Default 0, which is never.
   */
  idleTimeoutMs?: number | undefined;
  /** With `'restart'`, the session outlives its server, and the next request starts another. Default `'close'`. */
  onServerExit?: 'close' | 'restart' | undefined;
}

export interface SleepSettings {
  idleTimeoutMs: number;
  onServerExit: 'close' | 'restart';
}

const DEFINITIONS: Record<keyof SleepOptions, Definition> = {
  idleTimeoutMs: [
    'TIME',
    (name, value) => checkDuration(name, value, 0),
    'let an unused MCP server sleep, losing its state: 30m',
  ],
  onServerExit: ['restart', oneOf('close', 'restart'), 'start an MCP server again after it has died'],
};

/** As `SleepOptions` in src/native/core/containment.h. */
export const SLEEP_OPTIONS = describeOptions(DEFINITIONS);

/** Nothing if neither is on. If `onBadValue` returns, that option has its default. */
export function resolveSleep(options: SleepOptions, onBadValue?: (error: Error) => void): SleepSettings | undefined {
  const settings = checkEach(SLEEP_OPTIONS, options, onBadValue) as SleepSettings;
  if (settings.idleTimeoutMs === 0 && settings.onServerExit === 'close') return undefined;
  if (Reflect.get(options, 'onStdinEnd') !== 'ignore') return settings;
  throw invalidOption('onStdinEnd', "'close' for a server that sleeps or restarts", 'ignore');
}
