// All that a caller can see of a child, for comparing ours with child_process's.
import { ChildProcess } from 'node:child_process';

export function describeError(error) {
  const { name, code, errno, syscall, path, spawnargs, message, cause } = error;
  // Node words its argument errors differently from release to release.
  const title = String(error).split(':')[0];
  return { title, name, code, errno, syscall, path, spawnargs, cause, message: code.startsWith('ERR_') ? '' : message };
}

export async function observe(spawner, call, act) {
  let child;
  try {
    child = spawner(...call());
  } catch (error) {
    return { thrown: describeError(error) };
  }
  const state = () => ({ exitCode: child.exitCode, signalCode: child.signalCode, killed: child.killed });
  const seen = {
    isChildProcess: child instanceof ChildProcess,
    pid: typeof child.pid,
    spawnfile: child.spawnfile,
    spawnargs: child.spawnargs,
    connected: child.connected,
    send: typeof child.send,
    streams: child.stdio.map((stream) => stream?.writable),
    aliases: [child.stdin, child.stdout, child.stderr].map((stream, index) => stream === child.stdio[index]),
    before: state(),
    events: [],
    output: child.stdio.map(() => ''),
  };
  for (const name of ['spawn', 'exit', 'close']) child.on(name, (...args) => seen.events.push([name, args, state()]));
  child.on('error', (error) => seen.events.push(['error', describeError(error), state()]));
  child.stdio.forEach((stream, index) => {
    if (index === 0) return;
    stream?.setEncoding('utf8').on('data', (text) => {
      seen.output[index] += text;
    });
  });
  const closed = new Promise((resolve) => child.on('close', resolve));
  seen.result = await act?.(child);
  await closed;
  await child.closed;
  return { ...seen, stdinDestroyed: child.stdin?.destroyed, lateKill: child.kill(), after: state() };
}

export const attempt = (act) => {
  try {
    return act();
  } catch (error) {
    return describeError(error);
  }
};
