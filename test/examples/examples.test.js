import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { spawnContained } from 'spawn-contained';
import { describe, test } from 'vitest';
import { windows, wine } from '../support/index.js';
import { atLeast } from '../support/tier.js';

/** Runs an example in a tree that is kept after its exit, so that whatever it leaks stays to be counted. */
async function run(name, { expect, onTestFinished }) {
  const script = fileURLToPath(new URL(`../../examples/${name}.js`, import.meta.url));
  // OpenAI Agents reads the title, and libuv aborts on the empty one that a hidden console has under Wine.
  const child = spawnContained(process.execPath, ['--title=example', script], { onRootExit: 'keep' });
  onTestFinished(() => child.close());
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      output += text;
    });
  }
  const finished = once(child, 'close');
  const [code] = await once(child, 'exit');
  expect(code, output).toBe(0);
  await expect.poll(() => child.processes()).toEqual([]);
  await finished;
  return output;
}

// Each takes up to half a minute under Wine.
describe.skipIf(wine && !atLeast('long'))('examples', { timeout: 300_000, concurrent: !windows }, () => {
  test.for(['mcp-sdk', 'ai-sdk', 'langchain', 'openai-agents'])('%s runs and leaves nothing', async (name, context) => {
    context.expect(await run(name, context)).toContain('Started simulated resource updated notifications');
  });

  test("the demo shows the SDK's leak and our lack of one, then sleep, and cleans up", async (context) => {
    const [, sdk, ours] = (await run('demo', context)).split(/^import /m);
    context.expect(sdk).toMatch(/sdk\/client\/stdio.*Under the harness: \d.*SIGKILLed: \d+ process.*└─ \d+ /s);
    context.expect(ours).toMatch(/spawn-contained\/mcp.*Under the harness: \d.*└─ \d+ .*SIGKILLed: nothing/s);
    context.expect(ours).toMatch(/forgets them: \d+ processes, \d+ MB.*idle: nothing.*"Echo: still here": \d/s);
  });
});
