import { createRequire } from 'node:module';
import { ContainedError } from '../core/errors.js';
import { printable } from '../core/printable.js';

interface CommandModule {
  usage: string;
  /** Those that are not meant for another program. By default, all before `--`. */
  ownArgs?(args: string[]): string[];
  main(args: string[]): Promise<number>;
}

const require = createRequire(import.meta.url);

/** Each is a module of the same name in this folder, loaded only when it is asked for. */
const COMMANDS = new Map([
  ['wrap', "put the servers in your harnesses' configs behind the wrapper"],
  ['unwrap', 'undo that'],
  ['status', 'say which of those servers are protected'],
  ['run', 'run a command so that its whole tree ends with its harness'],
  ['ps', 'list the MCP servers on this machine, and say which have leaked'],
  ['reap', 'end the servers that are proven orphans'],
  ['check', 'find out whether a server leaks'],
  ['doctor', 'say which guarantee this machine gives, and prove it'],
]);

const USAGE = `Usage: spawn-contained <command> [options]

${[...COMMANDS].map(([name, summary]) => `  ${name.padEnd(8)}${summary}`).join('\n')}

  -h, --help     show this, or after a command, its options
  -v, --version  show the version`;

const EXIT_TROUBLE = 2;

function complain(message: string): number {
  console.error(`spawn-contained: ${printable(message)}`);
  return EXIT_TROUBLE;
}

function print(text: string): number {
  console.log(text.trimEnd());
  return 0;
}

function asksForHelp(args: string[]): boolean {
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  return own.includes('--help') || own.includes('-h');
}

async function dispatch([name, ...args]: string[]): Promise<number> {
  if (name === undefined) {
    console.error(USAGE);
    return EXIT_TROUBLE;
  }
  if (name === '--help' || name === '-h' || name === 'help') return print(USAGE);
  if (name === '--version' || name === '-v') return print(require('../../package.json').version);
  if (!COMMANDS.has(name)) return complain(`unknown command '${name}'. Try 'spawn-contained --help'.`);
  const command: CommandModule = require(`./${name}.js`);
  if (asksForHelp(command.ownArgs?.(args) ?? args)) return print(command.usage);
  try {
    return await command.main(args);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (error instanceof ContainedError) return complain(message);
    if (!code?.startsWith('ERR_PARSE_ARGS_')) throw error;
    return complain(`${message.replaceAll('\n', ' ').replace(/\.$/, '')}. Try 'spawn-contained ${name} --help'.`);
  }
}

export function start(args: string[]): void {
  dispatch(args).then(
    (code) => {
      process.exitCode = code;
    },
    (error) => {
      // Node's own exit code for this, 1, would read as a finding.
      console.error(error);
      process.exitCode = EXIT_TROUBLE;
    },
  );
}
