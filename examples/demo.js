// npm run demo: SIGKILLs two harnesses that run the same real server, and shows what each leaves behind. Then it
// forgets some servers of its own.
import { runHarness } from 'spawn-contained/testing';
import { forgetServers } from './demo-forgetful.js';
import { everything } from './everything.js';

const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;

function printTree(processes, level, indent) {
  for (const member of level) {
    const last = member === level.at(-1);
    const command = member.command.replaceAll(everything.cwd, '').slice(0, 70);
    console.log(`${indent}${last ? '└─' : '├─'} ${member.pid} ${command}`);
    const children = processes.filter(({ ppid }) => ppid === member.pid);
    printTree(processes, children, `${indent}${last ? '   ' : '│  '}`);
  }
}

function printProcesses(title, processes) {
  const memory = megabytes(processes.reduce((sum, { rssBytes }) => sum + rssBytes, 0));
  const count = `${processes.length} ${processes.length === 1 ? 'process' : 'processes'}`;
  console.log(`  ${title}: ${processes.length > 0 ? `${count}, ${memory}` : 'nothing'}`);
  const roots = processes.filter(({ ppid }) => !processes.some(({ pid }) => pid === ppid));
  printTree(processes, roots, '    ');
}

// Ctrl+C waits for the run in progress, so that its leak is cleaned up too.
process.on('SIGINT', () => {
  process.exitCode = 130;
});

for (const transportModule of ['@modelcontextprotocol/sdk/client/stdio.js', 'spawn-contained/mcp']) {
  if (process.exitCode) break;
  console.log(`import { StdioClientTransport } from '${transportModule}'`);
  const { started, survivors } = await runHarness({
    harness: new URL('demo-harness.js', import.meta.url),
    data: transportModule,
    server: everything,
    ending: 'sigkill',
    startTimeoutMs: 120_000,
  });
  printProcesses('Under the harness', started);
  printProcesses('Left after the harness was SIGKILLed', survivors);
  if (survivors.length > 0) console.log('  The demo has now ended these.');
  console.log();
}
if (!process.exitCode) await forgetServers(printProcesses);
