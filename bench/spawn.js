// From the call until 'close' and until the keeper has gone, for /bin/true with three pipes.
import theirs from 'node:child_process';
import { once } from 'node:events';
import ours from 'spawn-contained/child_process';
import { interleave, ratio, timed } from './support/measure.js';

export const platforms = ['linux'];

function sample(start) {
  return timed(async () => {
    const child = start('/bin/true');
    await once(child, 'close');
    await child.closed;
  });
}

async function compare(name, harness, rounds, atMost) {
  const medians = await interleave(rounds, { ours: () => sample(ours[name]), theirs: () => sample(theirs[name]) });
  return ratio({ work: `${name} /bin/true, ${harness}`, peer: `child_process.${name}`, atMost, ...medians });
}

async function compareSync(harness, rounds) {
  const run = (module) => () => timed(() => module.spawnSync('/bin/true'));
  const medians = await interleave(rounds, { ours: run(ours), theirs: run(theirs) });
  return ratio({ work: `spawnSync /bin/true, ${harness}`, peer: 'child_process.spawnSync', ...medians });
}

export default async function () {
  const results = [await compare('spawn', 'small harness', 1000, 1.25), await compareSync('small harness', 500)];
  globalThis.ballast = Array.from({ length: 1024 }, () => Buffer.alloc(1024 * 1024, 1));
  for (const name of ['spawn', 'execFile', 'exec']) results.push(await compare(name, 'harness holding 1 GB', 100, 0.1));
  return [...results, await compareSync('harness holding 1 GB', 100)];
}
