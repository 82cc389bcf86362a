// Runs one trial, and prints what it found: trial-process.js <name> <timeout>
import type { Finding } from './finding.js';
import { TRIALS, type TrialName } from './trials.js';

const [name, timeoutMs] = process.argv.slice(2);
void TRIALS[name as TrialName]
  .run(Number(timeoutMs))
  .catch((error: Error): Finding => ({ ok: false, detail: error.message }))
  .then((finding) => console.log(JSON.stringify(finding)));
