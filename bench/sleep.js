// What sleep saves and what it costs, with the SDK's client and the real server-everything.
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { containCommand } from 'spawn-contained';
import { ContainedStdioClientTransport } from 'spawn-contained/mcp';
import { everything } from '../examples/everything.js';
import { amount, interleave, ratio, timed } from './support/measure.js';
import { childrenOf, privateKb, treeOf, WATCH_SECONDS, wakeUpsOf } from './support/proc.js';

export const platforms = ['linux'];

const FORGOTTEN = 20;
const SDK = "the SDK's transport";
const script = new URL('../node_modules/@modelcontextprotocol/server-everything/dist/index.js', import.meta.url);
const throughNpx = { ...everything, stderr: 'ignore' };
const direct = { command: process.execPath, args: [fileURLToPath(script)], stderr: 'ignore' };

const stock = (server) => new StdioClientTransport(server);
const ours = (server, idleTimeoutMs) => new ContainedStdioClientTransport({ ...server, idleTimeoutMs });
const wrapped = (server, idleTimeoutMs) => stock(containCommand(server, { idleTimeoutMs }));

async function connect(transport) {
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(transport);
  return client;
}

async function echo(client) {
  const { content } = await client.callTool({ name: 'echo', arguments: { message: 'a' } });
  if (content[0].text !== 'Echo: a') throw new Error('The wrong answer came back');
}

async function asleep(transport) {
  const isOurs = transport instanceof ContainedStdioClientTransport;
  while (isOurs ? transport.pid !== null : childrenOf(transport.pid).length > 0) await sleep(10);
}

/** Connects, lists the tools as harnesses do, and leaves it at that. */
async function forget(create) {
  const transports = [];
  for (let i = 0; i < FORGOTTEN; i++) {
    transports.push(create());
    await (await connect(transports[i])).listTools();
  }
  return transports;
}

async function memory() {
  const sleepers = await forget(() => wrapped(throughNpx, 500));
  const peers = await forget(() => stock(throughNpx));
  await Promise.all(sleepers.map(asleep));
  const wakeUps = await wakeUpsOf(sleepers[0].pid);
  const [asleepKb, awakeKb] = [sleepers, peers].map((all) => all.map(({ pid }) => privateKb(treeOf(pid))));
  await Promise.all([...sleepers, ...peers].map((transport) => transport.close()));
  const megabytes = (sizes) => sizes.reduce((sum, size) => sum + size, 0) / 1000;
  const detail = `${SDK}: ${Math.min(...awakeKb)} KB`;
  return [
    amount({
      work: 'private memory of a sleeping server',
      value: Math.max(...asleepKb),
      unit: 'KB',
      atMost: 1000,
      detail,
    }),
    amount({ work: `its wake-ups in ${WATCH_SECONDS} s`, value: wakeUps, atMost: 0 }),
    ratio({
      work: `private memory of ${FORGOTTEN} forgotten servers`,
      peer: SDK,
      ours: megabytes(asleepKb),
      theirs: megabytes(awakeKb),
      unit: 'MB',
      atMost: 0.02,
    }),
  ];
}

/** Each is timed until the answer to one call. */
async function wakes(name, server, rounds) {
  const transports = { transport: ours(server, 100), wrapper: wrapped(server, 100) };
  const contenders = {
    async cold() {
      const transport = stock(server);
      const time = await timed(async () => echo(await connect(transport)));
      await transport.close();
      return time;
    },
  };
  for (const [way, transport] of Object.entries(transports)) {
    const client = await connect(transport);
    await client.listTools();
    await asleep(transport);
    contenders[way] = async () => {
      const time = await timed(() => echo(client));
      await asleep(transport);
      return time;
    };
  }
  const medians = await interleave(rounds, contenders);
  await Promise.all(Object.values(transports).map((transport) => transport.close()));
  return Object.keys(transports).map((way) => {
    const work = `a wake ${name}, by the ${way}`;
    return ratio({
      work,
      peer: 'a cold start',
      ours: medians[way],
      theirs: medians.cold,
      atMost: way === 'transport' && 1.2,
    });
  });
}

/** The server adds no parsing of its own: it makes each request a reply by replacing its method. */
async function messages() {
  const result = '"result":{"protocolVersion":"2025-11-25"}';
  const server = { command: 'perl', args: ['-pe', `BEGIN { $| = 1 } s/"method":"\\w+"/${result}/`] };
  const HOUR = 3_600_000;
  const transports = { transport: ours(server, HOUR), wrapper: wrapped(server, HOUR), stock: stock(server) };
  let id = 0;
  const roundTrip = (transport, method) =>
    new Promise((resolve, reject) => {
      transport.onmessage = resolve;
      transport.onerror = reject;
      transport.send({ jsonrpc: '2.0', id: id++, method }).catch(reject);
    });
  const contenders = {};
  for (const [way, transport] of Object.entries(transports)) {
    await transport.start();
    await roundTrip(transport, 'initialize');
    contenders[way] = () => timed(() => roundTrip(transport, 'echo'));
  }
  const results = [];
  // One against one, so that the relay's process does not disturb the others.
  for (const [way, atMost] of [['transport', 1.05], ['wrapper']]) {
    const medians = await interleave(20_000, { ours: contenders[way], theirs: contenders.stock });
    results.push(ratio({ work: `a small request, by an awake ${way}`, peer: SDK, atMost, ...medians }));
  }
  await Promise.all(Object.values(transports).map((transport) => transport.close()));
  return results;
}

export default async function () {
  return [
    ...(await messages()),
    ...(await wakes('through npx', throughNpx, 21)),
    ...(await wakes('with no launcher', direct, 61)),
    ...(await memory()),
  ];
}
