import { wrongValue } from './node-errors.js';
import { os } from './os.js';

let known: [NodeJS.Signals, number][] | undefined;

function signals(): [NodeJS.Signals, number][] {
  known ??= Object.entries(os().constants.signals) as [NodeJS.Signals, number][];
  return known;
}

export function signalNumber(signal: unknown): number {
  const wanted = typeof signal === 'string' ? signal.toUpperCase() : signal;
  const found = signals().find(([name, number]) => name === wanted || number === wanted);
  if (!found) throw wrongValue('signal', 'is not a known signal', signal, 'ERR_UNKNOWN_SIGNAL');
  return found[1];
}

export function signalName(signal: number): NodeJS.Signals | undefined {
  return signals().find(([, number]) => number === signal)?.[0];
}
