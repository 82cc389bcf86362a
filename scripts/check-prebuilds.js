// npm run prebuilds:check [-- TARGET...]: checks each binary's architecture, oldest OS, libraries, signature and mode.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { problemsOf } from './prebuilds/inspect.js';
import { binariesOf, chooseTargets } from './prebuilds/targets.js';
import { apt, main, root, which } from './toolchain.js';

await main(() => {
  const targets = chooseTargets(process.argv.slice(2));
  if (!which('llvm-readobj-19')) apt(['llvm-19']);
  let failures = 0;
  for (const target of targets) {
    const folder = join(root, 'prebuilds', target);
    const { addons, keeper } = binariesOf(target);
    const expected = [...addons, keeper];
    for (const name of new Set([...expected, ...(existsSync(folder) ? readdirSync(folder) : [])])) {
      const problems = expected.includes(name)
        ? problemsOf(join(folder, name), { target, isAddon: name !== keeper })
        : ['does not belong in a release'];
      console.log(`${target}/${name}: ${problems.join('; ') || 'ok'}`);
      if (problems.length > 0) failures += 1;
    }
  }
  if (failures > 0) throw new Error(`${failures} of the binaries failed the check. "npm run prebuilds" rebuilds them.`);
});
