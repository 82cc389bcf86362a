// What the import adds to the start of a Node program that would otherwise import child_process.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { amount, interleave, timed } from './support/measure.js';

const ROUNDS = 101;
const cwd = fileURLToPath(new URL('..', import.meta.url));
const FORMS = {
  import: (name) => ['--input-type=module', '-e', `import '${name}'`],
  require: (name) => ['-e', `require('${name}')`],
};
// Loading extra certificates would only add noise to both sides.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: '' };

function start(args) {
  const { status, stderr } = spawnSync(process.execPath, args, { cwd, env });
  if (status !== 0) throw new Error(String(stderr));
}

export default async function () {
  const names = ['spawn-contained', 'spawn-contained/child_process', 'spawn-contained/mcp'];
  const results = [];
  for (const [form, argsFor] of Object.entries(FORMS)) {
    const samplers = ['node:child_process', ...names].map((name) => [name, () => timed(() => start(argsFor(name)))]);
    const { 'node:child_process': theirs, ...ours } = await interleave(ROUNDS, Object.fromEntries(samplers));
    for (const [name, ms] of Object.entries(ours)) {
      const detail = `${(ms / theirs).toFixed(2)}x of a start with child_process, ${theirs.toFixed(1)} ms`;
      results.push(amount({ work: `${form} ${name}`, value: ms - theirs, atMost: 10, unit: 'ms', detail }));
    }
  }
  return results;
}
