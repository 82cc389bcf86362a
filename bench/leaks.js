// The leak matrix, for us and for the alternatives. BENCH_ENDINGS=all runs every ending, which takes twice as long.
import { spawnSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { endings as allEndings, runHarness, shapes } from 'spawn-contained/testing';
import { amount, median } from './support/measure.js';
import { contenders } from './support/peers.js';

export const platforms = ['linux'];

const US = 'spawn-contained';
const harness = new URL('support/peers.js', import.meta.url);
const endings =
  process.env.BENCH_ENDINGS === 'all'
    ? allEndings
    : ['close', 'exit', 'sigterm', 'sigkill', 'sigkill-group', 'root-killed'];
const TRIAL_RUNS = {
  tini: ['tini', '-s', '--', 'true'],
  bubblewrap: ['bwrap', '--dev-bind', '/', '/', '--unshare-pid', '--proc', '/proc', 'true'],
};

function isUsable(name) {
  const [command, ...args] = TRIAL_RUNS[name] ?? [];
  if (!command || spawnSync(command, args).status === 0) return true;
  console.log(`  ${name} is left out: ${command} is missing or may not run here`);
  return false;
}

async function runCell(cell) {
  const { name, shape, ending } = cell;
  // Two seconds more than the contender's whole shutdown.
  const settleMs = name === 'MCP SDK' ? 6000 : 2400;
  const report = await runHarness({ harness, data: name, server: shape, ending, settleMs, startTimeoutMs: 120_000 });
  return { ...cell, clean: report.survivors.length === 0, ms: report.durationMs };
}

async function runAll(cells) {
  const results = [];
  const queue = cells.values();
  const work = async () => {
    for (const cell of queue) results.push(await runCell(cell));
  };
  // A cell that leaks spends most of its time waiting.
  await Promise.all(Array.from({ length: 4 * availableParallelism() }, work));
  return results;
}

function printTable(title, key, values, names, results) {
  const print = (head, cells) => {
    console.log(`  ${head.padEnd(22)}${cells.map((cell, i) => cell.padStart(names[i].length + 3)).join('')}`);
  };
  const score = (cells) => (name) => {
    const own = cells.filter((cell) => cell.name === name);
    return `${own.filter(({ clean }) => clean).length}/${own.length}`;
  };
  print(title, names);
  for (const value of values) print(value, names.map(score(results.filter((cell) => cell[key] === value))));
  print('all', names.map(score(results)));
  console.log();
}

function printVerdict(name, results) {
  const ours = (cell) =>
    results.find((our) => our.name === US && our.shape === cell.shape && our.ending === cell.ending);
  const own = results.filter((cell) => cell.name === name);
  const wins = own.filter((cell) => cell.clean && !ours(cell).clean).map((cell) => `${cell.shape}/${cell.ending}`);
  const ties = own.filter((cell) => cell.clean && ours(cell).clean);
  const times = [ties, ties.map(ours)].map((cells) => Math.round(median(cells.map(({ ms }) => ms))));
  const speed = ties.length > 0 ? `, taking a median of ${times[0]} ms there to our ${times[1]} ms` : '';
  console.log(`  ${name} equals us in ${ties.length} of ${own.length} cases${speed}`);
  if (wins.length > 0) console.log(`  ${name} BEATS us in: ${wins.join(', ')}`);
}

export default async function () {
  const names = Object.keys(contenders).filter(isUsable);
  const cells = endings.flatMap((ending) => shapes.flatMap((shape) => names.map((name) => ({ name, shape, ending }))));
  console.log(`  Cases with no survivor, of ${shapes.length} trees by ${endings.length} endings\n`);
  const results = await runAll(cells);
  printTable('by tree', 'shape', shapes, names, results);
  printTable('by ending', 'ending', endings, names, results);
  for (const name of names.filter((name) => name !== US)) printVerdict(name, results);
  console.log();
  const leaks = results.filter(({ name, clean }) => name === US && !clean);
  const detail = leaks.map(({ shape, ending }) => `${shape}/${ending}`).join(', ');
  return [amount({ work: 'cases in which we leave a survivor', value: leaks.length, atMost: 0, detail })];
}
