import { expect, test } from 'vitest';
import { node, run, script } from '../support/index.js';

const FLAG = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';

/** What becomes of a child that asks whether it may write, under each of the two spawners. */
async function attempt(...flags) {
  const child = JSON.stringify(['-p', 'String(process.permission?.has("fs.write"))']);
  const tryWith = async (spawner) => {
    const code = `try { ${spawner}(process.execPath, ${child}, { stdio: 'inherit' }) }
      catch ({ code, permission }) { console.log(code, permission) }`;
    return (await run(node, [FLAG, '--allow-addons', '--allow-fs-read=*', ...flags, ...script(code)])).stdout;
  };
  const [theirs, ours] = await Promise.all(
    ['child_process.spawn', "require('./dist/index.js').spawnContained"].map(tryWith),
  );
  return { theirs, ours };
}

test("under Node's permission model, nothing starts without --allow-child-process", async () => {
  const denied = 'ERR_ACCESS_DENIED ChildProcess\n';
  expect(await attempt()).toEqual({ theirs: denied, ours: denied });
});

test('with it, the restrictions pass on if this Node passes them on', async () => {
  const { theirs, ours } = await attempt('--allow-child-process');
  expect(theirs).toMatch(/^(undefined|false)\n$/);
  expect(ours).toBe(theirs);
});
