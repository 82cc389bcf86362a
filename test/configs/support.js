import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { cli, darwin, node, run, tempDir, windows } from '../support/index.js';

export const APP_DATA = windows ? 'AppData/Roaming' : darwin ? 'Library/Application Support' : '.config';
export const NPX = { command: 'npx', args: ['-y', 'some-server'] };

export const servers = (mcpServers) => JSON.stringify({ mcpServers }, null, 2);

/** A new home folder with these files, and a project in it. No variable of the real user's reaches a command. */
export function newHome(files = {}, name = 'home') {
  const home = join(tempDir(), name);
  const path = (file) => join(home, file);
  const { PATH, SystemRoot } = process.env;
  const user = {
    path,
    env: {
      PATH,
      SystemRoot,
      HOME: home,
      USERPROFILE: home,
      APPDATA: path(APP_DATA),
      LOCALAPPDATA: path('AppData/Local'),
    },
    cli: [cli],
    wrapper: path(`.spawn-contained/bin/spawn-contained${windows ? '.exe' : ''}`),
    read: (file) => readFileSync(path(file), 'utf8'),
    servers: (file) => JSON.parse(user.read(file)).mcpServers,
    write(file, content) {
      mkdirSync(dirname(path(file)), { recursive: true });
      writeFileSync(path(file), content);
    },
    run: (...args) => run(node, [...user.cli, ...args], { cwd: path('project'), env: user.env }),
    status: async (...args) => JSON.parse((await user.run('status', '--json', ...args)).stdout),
  };
  for (const [file, content] of Object.entries({ 'project/.git': '', ...files })) user.write(file, content);
  return user;
}

/** Sends a server one request at a time, and gives each result. */
export function askerOf(child) {
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return async (method, params) => {
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method, params })}\n`);
    return JSON.parse((await lines.next()).value).result;
  };
}
