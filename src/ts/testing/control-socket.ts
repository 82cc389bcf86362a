import { randomInt } from 'node:crypto';
import { createServer, type Server, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

/** A local socket that the kit's own processes call. A call lasts until the last holder of its descriptor is dead. */
export class ControlSocket {
  /** Digits that no other control socket has. */
  readonly id = String(randomInt(1e13, 1e14));
  readonly address =
    process.platform === 'win32' ? `\\\\.\\pipe\\contained-${this.id}` : join(tmpdir(), `contained-${this.id}`);
  /** The open calls, with the lines that each has sent. */
  readonly calls = new Map<Socket, string[]>();
  callsEver = 0;
  /** Why it is not listening, if it is not. */
  failure: Error | undefined;
  readonly #server: Server;

  constructor(onLine?: (line: string) => void) {
    this.#server = createServer((socket) => {
      const lines: string[] = [];
      this.callsEver++;
      this.calls.set(socket, lines);
      socket.unref().on('close', () => this.calls.delete(socket));
      createInterface({ input: socket })
        .on('line', onLine ?? ((line) => lines.push(line)))
        .on('error', () => {}); // A killed caller resets its connection.
    });
    this.#server.on('error', (error) => {
      this.failure = error;
    });
    this.#server.listen({ path: this.address, exclusive: true }).unref();
  }

  callersWhoSaid(line: string): Socket[] {
    return [...this.calls].filter(([, lines]) => lines.includes(line)).map(([socket]) => socket);
  }

  /** Refuses new calls. Those that are open stay open. */
  stopListening(): void {
    this.#server.close();
  }

  close(): void {
    this.stopListening();
    for (const socket of this.calls.keys()) socket.destroy();
  }
}
