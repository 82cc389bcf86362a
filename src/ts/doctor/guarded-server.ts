// A server that would outlive its harness, with a detached helper: guarded-server.js <lifetime>
import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { exitWithHarness } from '../guard/index.js';

const [lifetimeMs = '', role] = process.argv.slice(2);
setTimeout(() => process.exit(), Number(lifetimeMs));

const sayReady = (): void => console.log('ready');

if (role === 'helper') {
  sayReady();
} else {
  exitWithHarness({ graceMs: 100 });
  const args = [fileURLToPath(import.meta.url), lifetimeMs, 'helper'];
  spawn(process.execPath, args, { detached: true, windowsHide: true }).stdout.once('data', sayReady);
}
