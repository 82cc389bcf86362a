// What the root leaves gets the stdin grace, which begins again for output that is on its way.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { containCommand, spawnContained } from 'spawn-contained';
import { describe, expect, test } from 'vitest';
import { idle, isAlive, killAfterTest, node, outcome, quick, script, start, windows } from '../support/index.js';
import { pidFrom, startDaemon, startScript } from './support.js';

const GRACE_MS = 1000;
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

const LAUNCHERS = {
  'spawnContained()': (args) => spawnContained(node, args, { stdinGraceMs: GRACE_MS }),
  'the wrapper': (args) => {
    const wrapped = containCommand({ command: node, args }, { stdinGraceMs: GRACE_MS });
    return start(wrapped.command, wrapped.args);
  },
};

/** A root that exits once its filter is up. The filter then runs `code`. */
function filteredBy(code) {
  const filter = script(
    `process.stdin.resume().on('end', async () => { ${code} }); process.send(0, () => process.disconnect())`,
  );
  return script(`require('child_process')
    .spawn(process.execPath, ${JSON.stringify(filter)}, { detached: true, stdio: ['pipe', 1, 2, 'ipc'] })
    .on('message', () => process.exit())`);
}

const MEGABYTE = 'process.stdout.write(Buffer.alloc(1e6))';

async function countBytes(stream, afterFirst) {
  let bytes = 0;
  for await (const chunk of stream) {
    if (bytes === 0) await afterFirst?.();
    bytes += chunk.length;
  }
  return bytes;
}

describe.runIf(windows).each(Object.keys(LAUNCHERS))("at the root's exit, %s", (name) => {
  const launch = LAUNCHERS[name];

  test('ends a silent helper that holds stdout, which stays without containment', async () => {
    const args = script(startScript(idle, { detached: true, stdio: 'inherit' }));
    const control = await pidFrom(start(node, args));
    const { code, stdout } = await outcome(launch(args));
    expect([code, isAlive(killAfterTest(Number(stdout))), isAlive(control)]).toEqual([0, false, true]);
  });

  test('lets a filter finish that first sleeps', async () => {
    expect(await countBytes(launch(filteredBy(`setTimeout(() => ${MEGABYTE}, ${GRACE_MS / 3})`)).stdout)).toBe(1e6);
  });

  test.for([
    ['a slow reader', sleep],
    ['a blocked event loop', block],
  ])('lets a filter wait for %s', async ([, wait]) => {
    expect(await countBytes(launch(filteredBy(MEGABYTE)).stdout, () => wait(2.5 * GRACE_MS))).toBe(1e6);
  });
});

describe.runIf(windows)('spawnContained()', () => {
  const trickle = (count) =>
    filteredBy(`for (let i = 0; i < ${count}; i++) {
      process.stdout.write('x'); await require('timers/promises').setTimeout(${GRACE_MS / 5}); }`);

  test('lets a filter go on for as long as it writes', async () => {
    const child = LAUNCHERS['spawnContained()'](trickle(15));
    expect(await countBytes(child.stdout)).toBe(15);
    expect(await child.closed).toMatchObject({ endedBy: 'itself', terminated: 0 });
  });

  test('ends it at close() all the same', async () => {
    const child = LAUNCHERS['spawnContained()'](trickle(Number.POSITIVE_INFINITY));
    await once(child.stdout, 'data');
    expect(await child.close()).toMatchObject({ endedBy: 'kill', terminated: 1 });
  });

  test.for([
    ['after close()', idle, (child) => child.close()],
    ["after the root's exit", 'process.stdin.resume()', (child) => child.kill()],
  ])('ends the tree while the event loop is blocked, %s', async ([, rest, end]) => {
    const child = spawnContained(node, script(startDaemon + rest), quick);
    const daemon = await pidFrom(child);
    end(child);
    for (let tries = 0; tries < 400 && isAlive(daemon); tries++) block(50);
    expect(isAlive(daemon)).toBe(false);
    expect(await child.closed).toMatchObject({ endedBy: 'kill', survivors: [] });
  });
});
