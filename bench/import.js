// What the import adds to the start of a Node program, against one that imports child_process.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { amount, interleave, timed } from './support/measure.js';

const ROUNDS = 101;
const BOUND_MS = 10;
const PEER = 'node:child_process';
const FORMS = {
  import: ['mjs', (name) => `import * as module_ from '${name}';`],
  require: ['cjs', (name) => `const module_ = require('${name}');`],
};
const SPAWN = "module_.spawn('/bin/true');";
// Loading extra certificates would only add noise to both sides.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: '' };

export const platforms = ['linux'];

let programs = 0;

function sampler(app, extension, code) {
  const file = join(app, `${programs++}.${extension}`);
  writeFileSync(file, code);
  return () =>
    timed(() => {
      const { status, stderr } = spawnSync(process.execPath, [file], { env });
      if (status !== 0) throw new Error(String(stderr));
    });
}

async function compare(app, form) {
  const [extension, load] = FORMS[form];
  const codes = {
    empty: '',
    peer: load(PEER),
    peerSpawning: load(PEER) + SPAWN,
    spawning: load('spawn-contained/child_process') + SPAWN,
    ...Object.fromEntries(
      ['', '/child_process', '/mcp'].map((path) => [`spawn-contained${path}`, load(`spawn-contained${path}`)]),
    ),
  };
  const samplers = Object.entries(codes).map(([name, code]) => [name, sampler(app, extension, code)]);
  const { empty, peer, peerSpawning, spawning, ...ours } = await interleave(ROUNDS, Object.fromEntries(samplers));
  const added = (work, ms, theirs, atMost) => {
    const detail = `${(ms / theirs).toFixed(2)}x of ${theirs.toFixed(1)} ms; ${(ms - empty).toFixed(1)} ms over an empty program`;
    return amount({ work, value: ms - theirs, atMost, unit: 'ms', detail });
  };
  return [
    ...Object.entries(ours).map(([name, ms]) => added(`${form} ${name}`, ms, peer, BOUND_MS)),
    added(`${form}, and a first spawn until its end`, spawning, peerSpawning),
  ];
}

export default async function () {
  const app = mkdtempSync(join(tmpdir(), 'spawn-contained-bench-'));
  try {
    mkdirSync(join(app, 'node_modules'));
    symlinkSync(fileURLToPath(new URL('..', import.meta.url)), join(app, 'node_modules/spawn-contained'));
    return [...(await compare(app, 'import')), ...(await compare(app, 'require'))];
  } finally {
    rmSync(app, { recursive: true });
  }
}
