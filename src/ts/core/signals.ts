import { constants } from 'node:os';
import { wrongValue } from './node-errors.js';

const SIGNALS = Object.entries(constants.signals) as [NodeJS.Signals, number][];

export function signalNumber(signal: unknown): number {
  const wanted = typeof signal === 'string' ? signal.toUpperCase() : signal;
  const found = SIGNALS.find(([name, number]) => name === wanted || number === wanted);
  if (!found) throw wrongValue('signal', 'is not a known signal', signal, 'ERR_UNKNOWN_SIGNAL');
  return found[1];
}

export function signalName(signal: number): NodeJS.Signals | undefined {
  return SIGNALS.find(([, number]) => number === signal)?.[0];
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}
