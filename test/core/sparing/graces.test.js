// A default grace waits for a tree that is still finishing. The limit of 30 s is in shutdown.test.js, and in the model of macOS.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { containCommand, spawnContained } from 'spawn-contained';
import { reapOrphans } from 'spawn-contained/orphans';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { orphan, scriptNamed } from '../../orphans/scene.js';
import {
  childrenOf,
  endless,
  idle,
  isAlive,
  nextLine,
  node,
  script,
  start,
  tempDir,
  windows,
} from '../../support/index.js';
import { atLeast } from '../../support/tier.js';

const UP = `console.error('up'); ${idle}`;
const IGNORES_TERM = "process.on('SIGTERM', () => {});";
const PAGES = 30;

/** Code for a function that writes for 3 s, which is longer than a default grace, and then exits. */
const checkpoint = (file) => `async () => {
  const fd = require('fs').openSync(${JSON.stringify(file)}, 'a');
  for (let page = 0; page < ${PAGES}; page++) {
    require('fs').writeSync(fd, '.');
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  process.exit(0);
}`;

async function contained(code, options) {
  const child = spawnContained(node, script(`${code}; ${UP}`), options);
  onTestFinished(() => child.killTree('SIGKILL'));
  await nextLine(child.stderr);
  return child;
}

async function wrapped(code, options, command = { command: node, args: script(`${code}; ${UP}`) }) {
  const wrapper = containCommand(command, options);
  const child = start(wrapper.command, wrapper.args);
  await nextLine(child.stderr);
  return child;
}

/** Takes what has arrived at most once in 100 ms, which for these pipes is some hundred kilobytes a second. */
async function readSlowly(stream) {
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    await sleep(Math.max(100, chunk.length / 500));
  }
  return bytes;
}

describe.skipIf(windows)('after SIGTERM', () => {
  const onTerm = (file) => `process.on('SIGTERM', ${checkpoint(file)})`;
  const ENDINGS = {
    'the keeper': async (file) => (await contained(onTerm(file), { stdinGraceMs: 0 })).close(),
    'the wrapper': async (file) => {
      const wrapper = await wrapped(onTerm(file), { stdinGraceMs: 0 });
      wrapper.stdin.end();
      await once(wrapper, 'exit');
    },
    'the guard': async (file) => {
      const server = start(
        node,
        script(`require('spawn-contained/guard').exitWithHarness({ onShutdown: ${checkpoint(file)} }); ${UP}`),
      );
      await nextLine(server.stderr);
      server.stdin.end();
      await once(server, 'exit');
    },
    reap: async (file) => reapOrphans({ pids: (await orphan([node, scriptNamed('db-mcp.js', onTerm(file))])).pids }),
  };

  test('a checkpoint completes, whatever ends its tree', async () => {
    const pages = Object.entries(ENDINGS).map(async ([name, end]) => {
      const file = join(tempDir(), 'checkpoint');
      await end(file);
      return [name, readFileSync(file, 'utf8').length];
    });
    expect(await Promise.all(pages)).toEqual(Object.keys(ENDINGS).map((name) => [name, PAGES]));
  });

  test('control: a grace that the caller gave is a deadline', async () => {
    const file = join(tempDir(), 'checkpoint');
    const child = await contained(onTerm(file), { stdinGraceMs: 0, termGraceMs: 2000 });
    expect(await child.close()).toMatchObject({ endedBy: 'kill' });
    expect(readFileSync(file, 'utf8').length).toBeLessThan(PAGES);
  });

  // Each would exit by itself, with 0, well within the 30 s that an extension can last.
  test('nothing else earns more than the two graces', async () => {
    const pastimes = {
      spins:
        'process.stdin.on("end", () => { for (const end = Date.now() + 15000; Date.now() < end; ); process.exit() }).resume()',
      'polls a file': 'setInterval(() => fs.stat("/", () => {}), 5)',
      'logs to a reader who keeps up': 'setInterval(() => console.error("still here"), 20)',
      'writes to a reader who has stopped': 'process.stdout.write(Buffer.alloc(2e6))',
    };
    const signals = Object.entries(pastimes).map(async ([name, code]) => {
      const child = await contained(`${IGNORES_TERM} ${code}; setTimeout(process.exit, 15000)`);
      return [name, (await child.close()).signal];
    });
    expect(await Promise.all(signals)).toEqual(Object.keys(pastimes).map((name) => [name, 'SIGKILL']));
  });
});

describe.skipIf(windows)('a reply of 2 MB, which the client reads at 500 KB/s after it has ended stdin', () => {
  const SIZE = 2_000_000;
  const replies = `process.stdin.resume().on('end', () => process.stdout.write('x'.repeat(${SIZE - 1}) + '\\n', () => process.exit()))`;

  async function bytesFrom(started) {
    const child = await started;
    child.close ? child.close() : child.stdin.end();
    return readSlowly(child.stdout);
  }

  test('arrives whole', async () => {
    // Until a blocking write returns, the kernel counts none of it.
    const inOneWrite = {
      command: 'sh',
      args: ['-c', `echo up >&2; cat; exec dd if=/dev/zero bs=${SIZE} count=1 2>/dev/null`],
    };
    const throughPipe = containCommand(inOneWrite);
    const piped = start('sh', ['-c', '"$@" | cat', 'sh', throughPipe.command, ...throughPipe.args]);
    const guarded = start(node, script(`require('spawn-contained/guard').exitWithHarness(); ${replies}; ${UP}`));
    const ways = {
      'the library': contained(replies),
      'the wrapper': wrapped(replies),
      'the relay': wrapped(replies, { idleTimeoutMs: 600_000 }),
      'one blocking write to a socket': wrapped('', {}, inOneWrite),
      'one blocking write to a pipe': nextLine(piped.stderr).then(() => piped),
      'the guard': nextLine(guarded.stderr).then(() => guarded),
    };
    const sizes = Object.entries(ways).map(async ([name, started]) => [name, await bytesFrom(started)]);
    expect(await Promise.all(sizes)).toEqual(Object.keys(ways).map((name) => [name, SIZE]));
  });

  test('control: is cut by a grace that the caller gave', async () => {
    expect(await bytesFrom(wrapped(replies, { stdinGraceMs: 500 }))).toBeLessThan(SIZE);
  });
});

describe.skipIf(windows).each([
  ['the wrapper', {}],
  ['the wrapper with a relay', { idleTimeoutMs: 600_000 }],
])('when %s is killed', (_, options) => {
  const rootBelow = (pid) => (childrenOf(pid)[0] ? rootBelow(childrenOf(pid)[0].pid) : pid);

  test('an idle server gets no stdin grace', async () => {
    const wrapper = await wrapped('', { ...endless, ...options });
    const server = rootBelow(wrapper.pid);
    wrapper.kill('SIGKILL');
    await expect.poll(() => isAlive(server)).toBe(false);
  });

  test('a server that is working finishes', async () => {
    const file = join(tempDir(), 'saved');
    const saves = `process.stdin.resume().on('end', () => {
      for (const end = Date.now() + 700; Date.now() < end; );
      fs.writeFileSync(${JSON.stringify(file)}, 'saved');
    })`;
    const wrapper = await wrapped(saves, { ...endless, ...options });
    const server = rootBelow(wrapper.pid);
    wrapper.stdin.end();
    wrapper.kill('SIGKILL');
    await expect.poll(() => isAlive(server)).toBe(false);
    expect(readFileSync(file, 'utf8')).toBe('saved');
  });

  test('control: while it lives, an idle server has its whole stdin grace', async () => {
    const wrapper = await wrapped("process.stdin.resume().on('end', () => setTimeout(process.exit, 700, 7))", {
      ...endless,
      ...options,
    });
    wrapper.stdin.end();
    expect(await once(wrapper, 'exit')).toEqual([7, null]);
  });
});

describe('the graces hold', () => {
  const exitsLate = "process.stdin.resume().on('end', () => setTimeout(process.exit, 300, 7))";

  test("when a test's fake clock runs all timers", async () => {
    const child = await contained(exitsLate, endless);
    vi.useFakeTimers();
    const closed = child.close();
    vi.runAllTimers();
    vi.useRealTimers();
    expect(await closed).toMatchObject({ exitCode: 7, keeperLost: false });
  });

  // Longer than the keeper's owner would wait for a keeper that alone had been stopped.
  test.runIf(!windows && atLeast('ci'))('when everything is stopped for 15 s during a close', async () => {
    const slow = `process.stdin.resume().on('end', async () => {
      console.log('closing');
      for (let step = 0; step < 10; step++) await timers.promises.setTimeout(50);
      process.exit(7);
    })`;
    const code = `const child = require('spawn-contained').spawnContained(process.execPath, ${JSON.stringify(script(`${slow}; ${UP}`))},
        { stdinGraceMs: 2000, termGraceMs: 100, stdio: ['pipe', 1, 'pipe'] });
      child.stderr.once('data', async () => console.error(JSON.stringify(await child.close())))`;
    const harness = start(node, script(code));
    await nextLine(harness.stdout);
    const [keeper] = childrenOf(harness.pid);
    const pids = [harness.pid, keeper.pid, childrenOf(keeper.pid)[0].pid];
    for (const pid of pids) process.kill(pid, 'SIGSTOP');
    await sleep(15_000);
    for (const pid of pids) process.kill(pid, 'SIGCONT');
    expect(JSON.parse(await nextLine(harness.stderr))).toMatchObject({ exitCode: 7, keeperLost: false });
  });
});
