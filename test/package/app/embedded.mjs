import { spawn } from 'spawn-contained/child_process';
import 'spawn-contained/embedded';

const [command, ...args] = process.argv.slice(2);
spawn(command, args, { stdinGraceMs: 50, termGraceMs: 50, detached: true });
