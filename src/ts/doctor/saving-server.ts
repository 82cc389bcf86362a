// A server that saves half a second after the end of its stdin: saving-server.js <lifetime> <file>
import { writeFileSync } from 'node:fs';

const SAVING_MS = 500;

const [lifetimeMs = '', file = ''] = process.argv.slice(2);
setTimeout(() => process.exit(), Number(lifetimeMs));

function save(): void {
  writeFileSync(file, '');
  process.exit();
}

process.stdin.once('data', () => console.log('ready')).on('end', () => setTimeout(save, SAVING_MS));
