// The harness that the trials end.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { ContainmentOptions } from '../core/containment.js';
import { spawnContained } from '../spawn/spawn.js';
import type { Session, StartSession } from '../testing/index.js';
import { containCommand } from '../wrapper/contain-command.js';
import { PING } from './ping.js';

export interface TrialPlan {
  by: 'child_process' | 'spawnContained' | 'wrapper';
  containment?: ContainmentOptions;
}

const start: StartSession<TrialPlan> = async (server, { data: { by, containment } }): Promise<Session> => {
  const { command, args } = by === 'wrapper' ? containCommand(server, containment) : server;
  const env = { ...process.env, ...server.env };
  const contained = by === 'spawnContained' ? spawnContained(command, args, { env, ...containment }) : undefined;
  // On Windows, Node would take a plain child along, and leave the guard nothing to do.
  const child = contained ?? spawn(command, args, { env, detached: process.platform === 'win32', windowsHide: true });
  child.stdin.write(PING);
  await once(child.stdout, 'data');
  return { close: () => contained?.close() };
};

export default start;
