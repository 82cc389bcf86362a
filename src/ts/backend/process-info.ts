import type { ProcessInfo, SparedProcess } from '../core/reports.js';
import { native, type ProcessId, type ProcessRecord, type SparedId } from '../native.js';

export function toProcessInfo({ pid, ppid, name, argv, rssBytes, cpuMs, startedAtMs }: ProcessRecord): ProcessInfo {
  return { pid, ppid, command: argv.join(' ') || name, argv, rssBytes, cpuMs, startedAt: new Date(startedAtMs) };
}

function recordsOf(ids: readonly ProcessId[]): ProcessRecord[] {
  const starts = new Map(ids.map(({ pid, start }) => [pid, start]));
  return native()
    .listProcesses([...starts.keys()])
    .filter(({ pid, start }) => starts.get(pid) === start);
}

/** The records of those processes that are still running. */
export function liveRecords(ids: readonly ProcessId[]): ProcessRecord[] {
  return recordsOf(ids).filter(({ zombie }) => !zombie);
}

/** The start time of a process that the OS hides from us (hidepid). */
const UNKNOWN_START = '0';

function byPidAlone({ pid }: ProcessId): ProcessInfo {
  return { pid, ppid: 0, command: '', argv: [], rssBytes: 0, cpuMs: 0, startedAt: new Date(0) };
}

function hiddenAmong(ids: readonly ProcessId[]): ProcessInfo[] {
  return ids.filter(({ start }) => start === UNKNOWN_START).map(byPidAlone);
}

/** Describes the members of a tree. One that is hidden from us is known by its pid alone. */
export function describeMembers(ids: readonly ProcessId[]): ProcessInfo[] {
  return [...liveRecords(ids).map(toProcessInfo), ...hiddenAmong(ids)];
}

/** Leaves out only what has gone since. One that a debugger holds is a zombie, and is named all the same. */
export function describeSurvivors(ids: readonly ProcessId[]): ProcessInfo[] {
  try {
    return [...recordsOf(ids).map(toProcessInfo), ...hiddenAmong(ids)];
  } catch {
    return ids.map(byPidAlone); // We are out of descriptors.
  }
}

/** Leaves out what has ended since. */
export function describeSpared(spared: readonly SparedId[]): SparedProcess[] {
  if (spared.length === 0) return [];
  const commands = new Map(describeSurvivors(spared).map(({ pid, command }) => [pid, command]));
  return spared.flatMap(({ pid, reason }) => {
    const command = commands.get(pid);
    return command === undefined ? [] : { pid, command, reason };
  });
}
