import { fileURLToPath, pathToFileURL } from 'node:url';
import { ControlSocket } from './control-socket.js';
import type { Ending } from './endings.js';
import type { Command, HostNews, HostPlan } from './fixtures/protocol.js';

const SCRIPT = fileURLToPath(new URL('fixtures/host.js', import.meta.url));

/** The kit's side of the process that runs a harness module. */
export class ModuleHost {
  readonly command: Command;
  readonly news: HostNews = {};
  readonly #control = new ControlSocket((line) => Object.assign(this.news, JSON.parse(line)));

  constructor(module: string | URL, plan: Omit<HostPlan, 'module'>) {
    const url = String(module).startsWith('file:') ? module : pathToFileURL(String(module));
    const argument = JSON.stringify({ ...plan, module: String(url) } satisfies HostPlan);
    this.command = { command: process.execPath, args: [SCRIPT, this.#control.address, argument] };
  }

  order(ending: Ending): void {
    for (const socket of this.#control.calls.keys()) socket.write(`${ending}\n`);
  }

  close(): void {
    this.#control.close();
  }
}
