// The trial of sparing: a tree with one process for each kind of evidence, and a stray beside them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename, join } from 'node:path';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { liveRecords } from '../backend/process-info.js';
import { waitUntil } from '../core/wait.js';
import { native } from '../native.js';
import { findSpared } from '../orphans/native-rules.js';
import { spawnContained } from '../spawn/spawn.js';
import { kill } from '../testing/kill.js';
import type { Finding } from './finding.js';
import type { Helpers } from './sharing-process.js';

const SCRIPT = fileURLToPath(new URL('./sharing-process.js', import.meta.url));

const TITLES: Record<Exclude<keyof Helpers, 'stray'>, string> = {
  window: 'a window',
  job: 'a job that asks',
  tcp: 'a daemon with a TCP client',
  local: 'a daemon with a local client',
};

const firstLine = async (stream: Readable): Promise<string> => String((await once(stream, 'data'))[0]);

/** `folder` is an empty one of the caller's. */
export async function trySparing(timeoutMs: number, folder: string): Promise<Finding> {
  const argsFor = (...words: string[]): string[] => [SCRIPT, String(timeoutMs), ...words];
  const path = process.platform === 'win32' ? `\\\\.\\pipe\\${basename(folder)}` : join(folder, 'socket');
  await using tree = spawnContained(process.execPath, argsFor('server', path), { stdinGraceMs: 0, windowsHide: true });
  const helpers: Helpers = JSON.parse(await firstLine(tree.stdout));
  const cast = Object.entries(helpers).map(([name, { pid }]) => ({
    name: name as keyof Helpers,
    records: native().listProcesses([pid]),
  }));
  const clients = [helpers.tcp, helpers.local].map(({ address = '' }) =>
    spawn(process.execPath, argsFor('client', address), { windowsHide: true }),
  );
  try {
    await Promise.all(clients.map(({ stdout }) => firstLine(stdout)));
    const members = cast.find(({ name }) => name === 'window')?.records;
    if (members) await waitUntil(() => findSpared([{ members, marker: undefined }]).flat().length > 0, timeoutMs / 4);
    await tree.close();
    const faults = cast.flatMap(({ name, records }) => {
      const isAlive = liveRecords(records).length > 0;
      if (name === 'stray') return isAlive ? 'a stray was left' : [];
      return isAlive ? [] : `${TITLES[name]} was ended`;
    });
    return {
      ok: faults.length === 0,
      detail: faults.join(', ') || `${cast.length - 1} lived on, and a stray was ended`,
    };
  } finally {
    for (const client of clients) client.kill('SIGKILL');
    cast.flatMap(({ records }) => records).forEach(kill);
  }
}
