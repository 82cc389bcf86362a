// The wrapper as a person runs it.
import { containCommand } from 'spawn-contained';
import { describe, expect, test } from 'vitest';
import { cli, isAlive, linux, node, run, script, start, windows } from '../support/index.js';

const wrapper = containCommand({ command: 'x' }).command;
const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

describe.each([
  ['run', [node, cli, 'run']],
  ['the native wrapper', [wrapper, 'run']],
])('%s', (_, [file, ...launcher]) => {
  test("needs no '--', and takes none of the command's words for its own", async () => {
    const words = ['--help', '--', '--label=x'];
    const args = [
      ...launcher,
      '--label=mine',
      node,
      ...script('console.log(process.argv.slice(1).join())'),
      '--',
      ...words,
    ];
    expect(await run(file, args)).toMatchObject({ code: 0, stdout: `${words}\n` });
  });

  describe.runIf(linux)('at a terminal', () => {
    const wrapped = [file, ...launcher, '--'].map(quote).join(' ');

    /** An interactive shell on a terminal of its own. */
    function terminal(shell = 'exec') {
      const line = `${shell} timeout --foreground -s KILL 60 bash --norc -i`;
      const child = start('script', ['-qec', line, '/dev/null'], {
        env: { ...process.env, SHELL: '/bin/sh', HISTFILE: '' },
      });
      let screen = '';
      child.stdout.on('data', (chunk) => {
        screen += chunk;
      });
      return async (keys, answer) => {
        screen = '';
        child.stdin.write(keys);
        await expect.poll(() => screen).toMatch(answer);
        return answer.exec(screen)[1];
      };
    }

    // A shell that waits for a program acts on SIGINT only if that program has died of it.
    const waits = quote(`bash -c 'echo up $$; exec sleep 60'; echo went $((1 + 1))`);
    test.for(['', '</dev/null'])('Ctrl+C stops a script %s', async (input) => {
      const type = terminal();
      const pid = Number(await type(`${wrapped} bash -c ${waits} ${input}\n`, /up (\d+)\s/));
      await type('\x03', /[#$] $/);
      await type('echo status $?\n', /status 130/);
      expect(isAlive(pid)).toBe(false);
    });

    test('Ctrl+Z stops the command, and fg brings it back', async () => {
      const type = terminal();
      await type(`${wrapped} bash -c 'echo up $$; read word; echo "read $word"'\n`, /up \d+/);
      await type('\x1a', /Stopped.*[#$] $/s);
      await type('fg\n', /read word/);
      await type('more\n', /read more/);
    });

    test('a resize reaches the command', async () => {
      const type = terminal();
      const code =
        "process.stdout.on('resize', () => console.log('now', process.stdout.columns)); process.stdin.resume()";
      const report = "console.log('on', fs.readlinkSync('/proc/self/fd/0'))";
      const device = await type(
        `${wrapped} ${[node, ...script(`${code}; ${report}`)].map(quote).join(' ')}\n`,
        /on (\/dev\S+)\s/,
      );
      const resized = type('', /now \D*(\d+m)?97/);
      await run('stty', ['-F', device, 'cols', '97']);
      await resized;
    });

    test('a wrapped shell has job control', async () => {
      const type = terminal(`exec ${wrapped}`);
      await type("bash -c 'echo up $$; exec sleep 60'\n", /up \d+/);
      await type('\x1a', /Stopped/);
    });
  });
});

test.skipIf(windows)('the native wrapper leaves NODE_OPTIONS and any bytes in an argument to the command', async () => {
  const line = `"$0" run sh -c 'printf "%s %s" "$NODE_OPTIONS" "$1" | od -An -c' sh "$(printf '\\377')"`;
  const { stdout } = await run('sh', ['-c', line, wrapper], { env: { ...process.env, NODE_OPTIONS: '--no' } });
  expect(stdout.replace(/\s/g, '')).toBe('--no377');
});
