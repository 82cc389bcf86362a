// What a close costs: for a polite server, and where there is evidence to read about sparing.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { spawnContained } from 'spawn-contained';
import { ContainedStdioClientTransport } from 'spawn-contained/mcp';
import { interleave, ratio, timed } from './support/measure.js';

export const platforms = ['linux'];

const PROCESSES = 5000;
const SOCKETS = 10_000;
const SERVER = fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-everything/dist/index.js'));
const SELF_DESTRUCT = 'setTimeout(process.exit, 600_000);';

async function closePolite(Transport) {
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(new Transport({ command: process.execPath, args: [SERVER], stderr: 'ignore' }));
  await client.listTools();
  return timed(() => client.close());
}

/** The daemon has a client of each kind, which is itself. So both tables of sockets are read, and it is then ended. */
const DAEMON = `${SELF_DESTRUCT} let clients = 0;
  for (const address of [{ port: 0, host: '127.0.0.1' }, { path: '\\0bench-' + process.pid }]) {
    const server = net.createServer(() => ++clients === 2 && console.log('up')).listen(address, () =>
      net.connect({ ...address, port: server.address().port }));
  }`;

async function closeWithDaemon(daemons) {
  const tree = spawnContained('sh', ['-c', 'setsid "$0" -e "$1" & read end', process.execPath, DAEMON], { daemons });
  await once(tree.stdout, 'data');
  await sleep(50); // A keeper waits for a member that is still running.
  return timed(() => tree.close());
}

/** Half of the sockets are Unix and half TCP, over ten processes, to stay within the limit on open files. */
function startCrowd() {
  const holder = `${SELF_DESTRUCT} (async () => {
    for (const address of [{ port: 0, host: '127.0.0.1' }, { path: '\\0bench-' + process.pid }]) {
      const server = net.createServer().listen(address);
      await events.once(server, 'listening');
      for (let pairs = 0; pairs < ${SOCKETS / 40}; pairs++) {
        net.connect({ ...address, port: server.address().port });
        await events.once(server, 'connection');
      }
    }
    console.log('up');
  })()`;
  const sleepers = `n=${PROCESSES}; while [ $n -gt 0 ]; do sleep 600 & n=$((n - 1)); done; echo up; wait`;
  const options = { daemons: 'kill', stdinGraceMs: 0 };
  return [
    spawnContained('sh', ['-c', sleepers], options),
    ...Array.from({ length: 10 }, () => spawnContained(process.execPath, ['-e', holder], options)),
  ];
}

async function evidence(work) {
  const medians = await interleave(41, { ours: () => closeWithDaemon('auto'), theirs: () => closeWithDaemon('kill') });
  return ratio({ work, peer: "daemons: 'kill'", ...medians });
}

export default async function () {
  const polite = await interleave(41, {
    ours: () => closePolite(ContainedStdioClientTransport),
    theirs: () => closePolite(StdioClientTransport),
  });
  const results = [
    ratio({ work: 'close a polite server', peer: "the SDK's transport", atMost: 1.2, ...polite }),
    await evidence('close a tree with a daemon that has sockets'),
  ];
  const crowd = startCrowd();
  try {
    await Promise.all(crowd.map(({ stdout }) => once(stdout, 'data')));
    return [...results, await evidence(`the same among ${PROCESSES} processes and ${SOCKETS} sockets`)];
  } finally {
    await Promise.all(crowd.map((tree) => tree.close()));
  }
}
