// The suite's config, for a run that Wine's server may cut short: it notes each file that ends, and leaves those out next time.
import { appendFileSync, readFileSync } from 'node:fs';
import { mergeConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import base from '../../vitest.config.js';

const PROGRESS = process.env.SPAWN_CONTAINED_TEST_PROGRESS;
const earlier = readFileSync(PROGRESS, 'utf8').split('\n').slice(0, -1).map(JSON.parse);

// The shard has been chosen by the time of the sort, so leaving files out here moves none to another.
class Unfinished extends BaseSequencer {
  sort(files) {
    return super.sort(files.filter((file) => !earlier.some(({ moduleId }) => moduleId === file.moduleId)));
  }
}

let vitest;
const progress = {
  onInit(instance) {
    vitest = instance;
  },
  onTestModuleEnd(module) {
    // An unhandled error fails only the run as a whole, and a crash would take that verdict with it.
    const ok = module.ok() && vitest.state.getUnhandledErrors().length === 0;
    appendFileSync(PROGRESS, `${JSON.stringify({ moduleId: module.moduleId, ok })}\n`);
  },
  onTestRunEnd() {
    for (const { moduleId } of earlier.filter(({ ok }) => !ok)) {
      console.error(`FAIL ${moduleId}, before Wine's server crashed`);
      process.exitCode = 1;
    }
  },
};

export default mergeConfig(base, {
  test: { reporters: ['default', progress], sequence: { sequencer: Unfinished }, passWithNoTests: earlier.length > 0 },
});
