// npm run test:guest [-- vitest arguments]: runs test/guest in guests, which alone may touch Docker and cgroups.
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { runInGuest } from './guest/boot.js';
import { guestImage } from './guest/image.js';
import { main, root } from './toolchain.js';

const CONFIG = ['--config', 'test/guest/vitest.config.js', '--configLoader', 'native'];

await main(async () => {
  if (process.platform !== 'linux' || process.arch !== 'x64' || process.getuid() !== 0) {
    throw new Error('The guest needs Linux on x64, and root.');
  }
  const image = guestImage();
  const settings = ['SPAWN_CONTAINED_TEST_GUEST=1', 'NO_COLOR=1', `TIER=${process.env.TIER ?? ''}`];
  const vitest = ['env', ...settings, 'node', 'node_modules/vitest/vitest.mjs', 'run', '--no-cache', ...CONFIG];
  const files = readdirSync(join(root, 'test/guest')).filter((name) => name.endsWith('.test.js'));
  const parts = (process.argv.length > 2 ? [process.argv.slice(2)] : files.map((name) => [name])).values();
  // Ctrl+C reaches the guests, and we stay to clean up.
  process.on('SIGINT', () => [...parts]);
  const lane = async () => {
    for (const args of parts) {
      const { status, output } = await runInGuest(image, [...vitest, ...args]);
      console.log(output);
      if (status !== 0) process.exitCode = status;
    }
  };
  // A guest has one processor.
  await Promise.all(Array.from({ length: availableParallelism() }, lane));
});
