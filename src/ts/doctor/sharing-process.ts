// Each process of the trial of sparing: sharing-process.js <lifetime> <role> [<address>]
// It prints one line of JSON once it is ready.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { fileURLToPath } from 'node:url';

export interface Helper {
  pid: number;
  /** A daemon's port, or the path of its socket or named pipe. */
  address?: string;
}

export type Helpers = Record<'stray' | 'job' | 'tcp' | 'local', Helper> & { window?: Helper };

const [lifetimeMs = '', role = '', address = ''] = process.argv.slice(2);
setTimeout(() => process.exit(), Number(lifetimeMs));

const LOOPBACK = '127.0.0.1';
const isPort = /^\d+$/.test(address);

async function startHelper(args: string[], env?: NodeJS.ProcessEnv): Promise<Helper> {
  const options = { detached: true, windowsHide: true, env: { ...process.env, ...env } };
  const helper = spawn(process.execPath, [fileURLToPath(import.meta.url), lifetimeMs, ...args], options);
  return JSON.parse(String((await once(helper.stdout, 'data'))[0]));
}

/** Every Windows with a desktop has winver, which shows a small dialog. */
function openWindow(): Pick<Helpers, 'window'> {
  if (process.platform !== 'win32') return {};
  const { pid } = spawn('winver.exe', { detached: true, stdio: 'ignore' }).on('error', () => {});
  return pid === undefined ? {} : { window: { pid } };
}

const ROLES: Record<string, () => Promise<unknown>> = {
  async server(): Promise<Helpers> {
    const [stray, job, tcp, local] = await Promise.all([
      startHelper(['idle']),
      startHelper(['idle'], { SPAWN_CONTAINED_SPARE: '1' }),
      startHelper(['daemon', '0']),
      startHelper(['daemon', address]),
    ]);
    return { stray, job, tcp, local, ...openWindow() };
  },
  idle: async (): Promise<Helper> => ({ pid: process.pid }),
  async daemon(): Promise<Helper> {
    const server = createServer((client) => client.on('error', () => {}).write('hello'));
    await once(server.listen(isPort ? { port: 0, host: LOOPBACK } : { path: address }), 'listening');
    return { pid: process.pid, address: isPort ? String((server.address() as AddressInfo).port) : address };
  },
  async client(): Promise<Helper> {
    const socket = connect(isPort ? { port: Number(address), host: LOOPBACK } : { path: address });
    await once(
      socket.on('error', () => {}),
      'data',
    );
    return { pid: process.pid };
  },
};

void ROLES[role]?.().then((result) => console.log(JSON.stringify(result)));
