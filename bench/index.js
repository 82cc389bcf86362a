// npm run bench [-- name...]. Every other module in this folder is a benchmark, whose default export returns its results.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';
import { fileURLToPath } from 'node:url';

const available = readdirSync(new URL('.', import.meta.url))
  .filter((file) => file.endsWith('.js') && file !== 'index.js')
  .map((file) => file.slice(0, -'.js'.length));
const asked = process.argv.slice(2);
const unknown = asked.filter((name) => !available.includes(name));
if (unknown.length > 0) {
  console.error(`No benchmark is called ${JSON.stringify(unknown[0])}. Choose from: ${available.join(', ')}`);
  process.exit(2);
}

const machine = `${process.platform}-${process.arch}, ${cpus().length} x ${cpus()[0]?.model}`;
console.log(`Node ${process.versions.node}, ${machine}, load ${loadavg()[0].toFixed(1)}`);
const runOne = fileURLToPath(new URL('support/run-one.js', import.meta.url));
const failed = (asked.length > 0 ? asked : available).filter((name) => {
  console.log(`\n${name}`);
  return spawnSync(process.execPath, ['--expose-gc', runOne, name], { stdio: 'inherit' }).status !== 0;
});
if (failed.length > 0) {
  console.log(`\nMissed a bound or failed: ${failed.join(', ')}`);
  process.exitCode = 1;
}
