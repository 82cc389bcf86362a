import { expect, test } from 'vitest';
import { run, windows } from '../support/index.js';
import { compile, printed } from '../support/native.js';
import { perTier } from '../support/tier.js';

const HISTORIES = process.env.HISTORIES ?? perTier('500', '5000', '5000');

test.skipIf(windows)(
  'over generated histories with pid reuse and copied markers, the tracker never claims an outsider',
  { timeout: 600_000 },
  async () => {
    const histories = await compile(
      'histories',
      'core/programs.cc',
      'core/tracker.cc',
      'os/posix/process_table.cc',
      'os/posix/non_members.cc',
      'os/posix/tracked_tree.cc',
    );
    const { claims, controlByPid, controlByMarker, ...faults } = await printed(
      run(histories, [process.env.SEED ?? '1', HISTORIES]),
    );
    expect(faults).toEqual({ outsidersClaimed: 0, missedWhenPrompt: 0, unreported: 0, firstBadSeed: -1 });
    expect(claims).toBeGreaterThan(Number(HISTORIES));
    // What a tracker that trusted a pid, or the marker, would have claimed.
    expect(controlByPid).toBeGreaterThan(0);
    expect(controlByMarker).toBeGreaterThan(Number(HISTORIES));
  },
);
