import type { Socket } from 'node:net';

/** Takes over our end of a pipe. */
export function socketFor(fd: number, readable: boolean): Socket {
  // Like the addon, the modules that only a spawn needs are loaded by the first one.
  const net = process.getBuiltinModule('node:net');
  return new net.Socket({ fd, readable, writable: true });
}
