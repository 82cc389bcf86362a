// What a process runs, as opposed to the files and words that it was given to work on.

import type { ProcessRecord } from '../native.js';
import { splitRunArgs } from '../wrapper/run-flags.js';

export interface Program {
  /** The executable, or the script, module or archive that an interpreter runs. */
  path: string;
  /** The package or project that `path` stands for, or else its last part. */
  name: string;
  args: string[];
  isScript: boolean;
}

const INTERPRETER = /^(node(js)?|bun|deno|tsx|ts-node|(python|pypy|ruby|php)[\d.]*w?|perl|java|dotnet|(ba|da|z)?sh)$/i;
/** An interpreter's flags that take the next word, and those after which there is no script. */
const TAKES_A_VALUE = /^(-r|--require|--import|--(experimental-)?loader|--env-file|--config|-cp|-classpath|-X|-W)$/;
const HAS_NO_SCRIPT = /^(-[a-z]?[cep]|--eval(=.*)?|--print|--test|--check|-)$/s;
const SAYS_NOTHING = /^(index|main|__main__|server|cli|app|stdio|run|start|dist|build|out|src|lib|bin|\.{0,2})$/i;
const MAX_NAME_DEPTH = 3;

const LAUNCHER =
  /^(npx|npm|pnpm|pnpx|yarn|bunx?|uvx?|pipx|poetry|tsx|dotenv|sudo|timeout|cmd|pwsh|powershell)(-cli)?$/i;
const SHELL = /^(ba|da|z)?sh$/;

function withoutExtension(file: string): string {
  return file.replace(/\.(exe|cmd|bat|[cm]?[jt]s|py|rb|php|pl|jar|dll|sh)$/i, '');
}

function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
}

function nameOf(path: string): string {
  const parts = path.split(/[\\/]+/);
  const [first, second] = parts.slice(parts.lastIndexOf('node_modules') + 1);
  // npm's shims on Windows run node_modules\.bin\..\package\file.
  if (first === '.bin' && second === '..') return nameOf(parts.filter((part) => !/^\.(bin|\.)$/.test(part)).join('/'));
  if (parts.includes('node_modules') && first && first !== '.bin')
    return first[0] === '@' ? `${first}/${second}` : first;
  const telling = parts.slice(-MAX_NAME_DEPTH).findLast((part) => !SAYS_NOTHING.test(withoutExtension(part)));
  return telling ?? baseName(path);
}

/** A process that sets its own title, as npm does, leaves one argument that holds all the words. */
function wordsOf({ argv, name }: ProcessRecord): string[] {
  const words = argv.filter(Boolean);
  const [title = name] = words;
  return words.length > 1 || /^([a-z]:)?[\\/]/i.test(title) ? words : title.split(' ');
}

export function programOf(record: ProcessRecord): Program {
  const [executable = '', ...args] = wordsOf(record);
  if (INTERPRETER.test(withoutExtension(baseName(executable)))) {
    for (let i = 0; i < args.length; i++) {
      const word = args[i] ?? '';
      if (TAKES_A_VALUE.test(word)) i++;
      else if (HAS_NO_SCRIPT.test(word)) break;
      else if (word[0] !== '-' && word !== 'run' && word !== 'x') {
        return { path: word, name: nameOf(word), args: args.slice(i + 1), isScript: true };
      }
    }
  }
  // A package can ship executables, such as a browser, that are not its server. Only the file's own name counts.
  return { path: executable, name: baseName(executable), args, isScript: false };
}

/** Whether it is of a kind that only starts another command and waits for it. */
export function isLauncher({ name, args, isScript }: Program): boolean {
  return LAUNCHER.test(withoutExtension(name)) || (!isScript && SHELL.test(name) && /^-[a-z]?c$/.test(args[0] ?? ''));
}

/** One of our native processes or the relay, or else our command line on its way to starting the wrapper. */
export function isOurs(record: ProcessRecord): boolean {
  if (record.role !== 'none') return true;
  if (!record.argv.includes('run')) return false;
  const { name, args } = programOf(record);
  return name === 'spawn-contained' && args[0] === 'run';
}

export interface WrappedCommand {
  argv: string[];
  label: string | undefined;
}

/** What a process runs, if it is a wrapper that uses a relay. */
export function relayedCommandOf({ argv, role }: ProcessRecord): WrappedCommand | undefined {
  if (role !== 'wrapper') return undefined;
  const { flags, command } = splitRunArgs(argv.slice(2));
  if (!flags.some((flag) => /^--(idle-timeout=0*[1-9]|on-server-exit=restart)/.test(flag))) return undefined;
  const label = flags.findLast((flag) => flag.startsWith('--label='))?.slice('--label='.length);
  return { argv: command, label };
}
