// A stand-in for node:child_process. The synchronous functions are left out: containCommand() serves those.
export type * from 'node:child_process';
export { spawnContained as spawn } from '../spawn/spawn.js';
export { exec, execFile } from './exec.js';
export { fork } from './fork.js';
