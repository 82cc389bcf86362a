// A stand-in for node:child_process.
export type * from 'node:child_process';
export { ChildProcess } from 'node:child_process';
export { exec, execFile } from './exec.js';
export { execFileSync, execSync } from './exec-sync.js';
export { fork } from './fork.js';
export { spawn } from './spawn.js';
export { spawnSync } from './spawn-sync.js';
