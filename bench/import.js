// What the import adds to the start of a Node program, against what the SDK's stdio transport adds.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { amount, interleave, ratio, timed } from './support/measure.js';

const ROUNDS = 51;
const SDK = '@modelcontextprotocol/sdk/client/stdio.js';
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
    sdk: load(SDK),
    peerSpawning: load(PEER) + SPAWN,
    spawning: load('spawn-contained/child_process') + SPAWN,
    ...Object.fromEntries(
      ['', '/child_process', '/mcp'].map((path) => [`spawn-contained${path}`, load(`spawn-contained${path}`)]),
    ),
  };
  const samplers = Object.entries(codes).map(([name, code]) => [name, sampler(app, extension, code)]);
  const { empty, sdk, peerSpawning, spawning, ...ours } = await interleave(ROUNDS, Object.fromEntries(samplers));
  const peer = "the SDK's transport";
  return [
    ...Object.entries(ours).map(([name, ms]) =>
      ratio({ work: `${form} ${name}`, peer, ours: ms - empty, theirs: sdk - empty, atMost: 0.25 }),
    ),
    amount({ work: `${form} and a first spawn, over child_process`, value: spawning - peerSpawning, unit: 'ms' }),
  ];
}

export default async function () {
  const app = mkdtempSync(join(tmpdir(), 'spawn-contained-bench-'));
  try {
    mkdirSync(join(app, 'node_modules'));
    symlinkSync(fileURLToPath(new URL('..', import.meta.url)), join(app, 'node_modules/spawn-contained'));
    const scope = '@modelcontextprotocol';
    symlinkSync(fileURLToPath(new URL(`../node_modules/${scope}`, import.meta.url)), join(app, 'node_modules', scope));
    return [...(await compare(app, 'import')), ...(await compare(app, 'require'))];
  } finally {
    rmSync(app, { recursive: true });
  }
}
