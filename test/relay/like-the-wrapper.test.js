// What a server finds behind the relay is what it finds behind the plain wrapper.
import { containCommand, spawnContained } from 'spawn-contained';
import { describe, expect, onTestFinished, test } from 'vitest';
import { severalTimeouts } from '../connection/support.js';
import { idle, isAlive, nextLine, node, outcome, quick, run, script, start, windows } from '../support/index.js';

const WRAPPERS = [
  ['the plain wrapper', {}],
  ['the relay', { idleTimeoutMs: 60_000 }],
];

describe.skipIf(windows).each(WRAPPERS)('behind %s', (_, options) => {
  /** Runs `harness` in bash, where "$@" is the wrapper of this script. */
  function inShell(harness, code) {
    const { command, args } = containCommand({ command: 'sh', args: ['-c', code, 'sh'] }, options);
    return run('bash', ['-c', harness, 'bash', command, ...args]);
  }

  test('a server can open /dev/stdin, /dev/stdout and /dev/stderr', async () => {
    const code = 'cat /dev/stdin >/dev/stdout && echo log >/dev/stderr';
    expect(await inShell('echo in | "$@" 2>&1 | sort', code)).toMatchObject({ stdout: 'in\nlog\n' });
  });

  test('an argument and a variable that are not UTF-8 keep their bytes', async () => {
    const { stdout } = await inShell(`: | ODD=$'\\xfe' "$@" $'a\\xff'`, 'printf %s "$1$ODD" | od -An -tx1');
    expect(stdout.trim().split(/\s+/)).toEqual(['61', 'ff', 'fe']);
  });

  test("the limit on open files is the harness's", async () => {
    expect((await inShell('exec 300</dev/null; ulimit -Sn 200; : | "$@"', 'ulimit -Sn')).stdout).toBe('200\n');
  });

  test.for(['SIGINT', 'SIGUSR1', 'SIGUSR2', 'SIGTERM'])('killTree(%s) reaches the server once', async (signal) => {
    const bystander = start(node, script(idle));
    const code = `process.on('${signal}', () => console.log('got it')); console.log('up');
      process.stdin.on('end', () => process.exit(5)).resume();`;
    const { command, args } = containCommand({ command: node, args: script(code) }, options);
    const child = spawnContained(command, args, quick);
    onTestFinished(() => child.close());
    await nextLine(child.stdout);
    const ending = outcome(child);
    child.killTree(signal);
    await nextLine(child.stdout);
    await severalTimeouts();
    child.stdin.end();
    const { stdout, ...rest } = await ending;
    expect([String(stdout), rest]).toEqual(['got it\n', { code: 5, signal: null, stderr: '' }]);
    expect(isAlive(bystander.pid)).toBe(true);
  });
});
