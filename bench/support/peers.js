// A harness module for the test kit: one way to start and end a server for each contender.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export async function loadExeca() {
  // execa needs this method, which Node 20 lacks.
  Set.prototype.union ??= function (other) {
    return new Set([...this, ...other]);
  };
  return (await import('execa')).execa;
}

/** Every wait that can be set is set to this. The SDK's two waits are fixed at 2 s. */
export const GRACE_MS = 200;

const stdio = ['pipe', 'pipe', 'inherit'];
const environment = (server) => ({ ...process.env, ...server.env });

/** Ends stdin, then sends SIGTERM, then SIGKILL, whether or not the root has gone by then. */
async function shutdown(child, signal) {
  child.stdin.end();
  await sleep(GRACE_MS);
  await signal('SIGTERM');
  await sleep(GRACE_MS);
  await signal('SIGKILL');
}

/** The handlers that a careful harness installs when its tool has none. */
function closeBeforeDying(close) {
  for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'uncaughtException']) {
    process.once(event, () => close().finally(() => process.exit(1)));
  }
}

function signalGroup(leader, signal) {
  if (!(leader > 1)) throw new Error(`${leader} is not a process group of ours`);
  try {
    process.kill(-leader, signal);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** The shutdown for a process group, on every occasion that JavaScript gets to see. */
function manageGroup(child, leader) {
  const close = () => shutdown(child, (signal) => signalGroup(leader, signal));
  child.once('exit', close);
  process.once('exit', () => signalGroup(leader, 'SIGKILL'));
  closeBeforeDying(close);
  return close;
}

export const contenders = {
  async 'spawn-contained'(server) {
    const { StdioClientTransport } = await import('spawn-contained/mcp');
    const transport = new StdioClientTransport({ ...server, stdinGraceMs: GRACE_MS, termGraceMs: GRACE_MS });
    await transport.start();
    return () => transport.close();
  },

  async 'MCP SDK'(server) {
    const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
    const transport = new StdioClientTransport(server);
    await transport.start();
    closeBeforeDying(() => transport.close());
    return () => transport.close();
  },

  async execa({ command, args, env }) {
    const execa = await loadExeca();
    const options = { killDescendants: true, cleanup: true, forceKillAfterDelay: GRACE_MS, reject: false };
    const child = execa(command, args, { ...options, env, stdio, buffer: false });
    const close = () => shutdown(child, (signal) => child.kill(signal));
    child.nodeChildProcess.once('exit', close);
    closeBeforeDying(close);
    return close;
  },

  async 'tree-kill'(server) {
    const { default: treeKill } = await import('tree-kill');
    const child = spawn(server.command, server.args, { env: environment(server), stdio });
    // Its walk starts from a live root, so a polite first stage would only lose it the rest of the tree.
    const close = async () => {
      if (child.exitCode !== null || child.signalCode !== null) return;
      await new Promise((resolve) => treeKill(child.pid, 'SIGKILL', resolve));
    };
    closeBeforeDying(close);
    return close;
  },

  async 'group kill'(server) {
    const child = spawn(server.command, server.args, { env: environment(server), stdio, detached: true });
    await once(child, 'spawn');
    return manageGroup(child, child.pid);
  },

  async tini(server) {
    // A subreaper that passes signals to its child's group, and gets SIGTERM when the harness dies.
    const args = ['-s', '-g', '-p', 'SIGTERM', '--', server.command, ...server.args];
    const child = spawn('tini', args, { env: environment(server), stdio, detached: true });
    await once(child, 'spawn');
    const root = () => Number(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8').split(' ')[0]);
    while (!root()) await sleep(1);
    return manageGroup(child, root());
  },

  async bubblewrap(server) {
    const sandbox = ['--dev-bind', '/', '/', '--unshare-pid', '--proc', '/proc', '--die-with-parent'];
    const child = spawn('bwrap', [...sandbox, '--', server.command, ...server.args], {
      env: environment(server),
      stdio,
    });
    await once(child, 'spawn');
    return () => shutdown(child, (signal) => child.kill(signal));
  },
};

export default async function (server, { signal, data: name }) {
  const close = await contenders[name](server);
  signal.addEventListener('abort', close);
  return { close };
}
