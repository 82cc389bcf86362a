import { once } from 'node:events';
import { connect } from 'node:net';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { isAlive, killAfterTest, node, script, start } from '../../support/index.js';

export const DAEMON = fileURLToPath(new URL('fixtures/daemon.js', import.meta.url));

/** A client of fixtures/daemon.js in this very process. Resolves once it has been accepted. */
export async function ownClient(to) {
  const socket = connect(to).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  await once(
    socket
      .setEncoding('utf8')
      .resume()
      .once('connect', () => socket.write('?')),
    'data',
  );
  return socket;
}

/** The same in a process of its own, which passes its stdin to the daemon, and the echo to its stdout. */
export async function otherClient(to) {
  const client = start(node, script(`process.stdin.pipe(net.connect(${JSON.stringify(to)})).pipe(process.stdout)`));
  client.stdin.write('?');
  await once(client.stdout, 'data');
  return client;
}

/** Closes the tree, and says why a process was spared. Null if it was ended. */
export async function fateOf(tree, pid) {
  killAfterTest(Number(pid));
  const { spared, survivors } = await tree.close();
  for (const one of spared) killAfterTest(one.pid);
  const reason = spared.find((one) => one.pid === Number(pid))?.reason ?? null;
  expect([isAlive(Number(pid)), survivors]).toEqual([reason !== null, []]);
  return reason;
}
