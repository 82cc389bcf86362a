// The shutdown that the keeper, Windows and the guard share. It is told the time, so nothing here waits.
import { describe, expect, test } from 'vitest';
import { run, windows } from '../support/index.js';
import { compile, printed } from '../support/native.js';

const NEVER = -1;
const LONGEST = 2 ** 31 - 1;

async function advance(steps, graces = [100, 200, 5000]) {
  return printed(run(await compile('shutdown', 'core/shutdown.cc'), [...graces.map(String), ...steps.split(' ')]));
}

describe.skipIf(windows)('the shutdown', () => {
  test('enters each stage once, at its deadline and not before', async () => {
    const states = await advance('close@0 tick@99 tick@100 tick@299 tick@300 tick@5299 tick@5300 tick@99999');
    expect(states.map(({ stage, advanced, left }) => [stage, advanced, left])).toEqual([
      ['stdin', false, 100],
      ['stdin', false, 1],
      ['term', true, 200],
      ['term', false, 1],
      ['kill', true, 5000],
      ['kill', false, 1],
      ['given up', true, NEVER],
      ['given up', false, NEVER],
    ]);
  });

  test.for([
    ['never advances by itself', 'served@99999', { stage: 'open', left: NEVER, endedBy: 'itself', durationMs: 0 }],
    ['blames a close on stdin', 'close@10 tick@50', { endedBy: 'stdin', durationMs: 40 }],
    ["is not started again after the root's exit", 'exit@10 close@50', { endedBy: 'itself', left: 60 }],
    ['leaves the first stage once stdin is served', 'exit@0 served@5', { stage: 'term', left: 200, endedBy: 'term' }],
    ['leaves no later stage for that', 'exit@0 served@5 served@6', { stage: 'term', left: 199 }],
    ['gives SIGTERM its whole grace after a late step', 'close@0 tick@9000', { stage: 'term', left: 200 }],
    ['still blames SIGKILL once it has given up', 'abandon@0 tick@5000', { stage: 'given up', endedBy: 'kill' }],
    ['skips both graces for an open tree', 'abandon@7', { stage: 'kill', left: 5000, endedBy: 'kill' }],
    ['skips what is left of them', 'close@0 tick@100 abandon@150', { stage: 'kill', left: 5000, durationMs: 150 }],
    ["does not move SIGKILL's deadline", 'abandon@0 abandon@4000', { stage: 'kill', left: 1000 }],
    ['has no SIGTERM without a grace for it', 'close@0 tick@100', { stage: 'kill' }, [100, 0, 5000]],
    ['is due at once without a stdin grace', 'close@0 tick@0', { stage: 'term' }, [0, 200, 5000]],
    ['begins the stdin grace again when postponed', 'exit@0 postpone@900', { left: 1000 }, [1000, 200, 5000]],
    ['postpones a short grace until the next look', 'exit@0 postpone@50', { stage: 'stdin', left: 250 }],
    ['postpones no later stage', 'exit@0 tick@100 postpone@150', { stage: 'term', left: 150 }],
    ['extends a default grace', 'defaults@0 close@0 tick@100 extend@250', { stage: 'term', left: 2000 }],
    ['extends no grace that was given', 'close@0 tick@100 extend@250', { stage: 'term', left: 50 }],
    ['extends a grace to 30 s at most', 'defaults@0 close@0 tick@100 extend@29000', { left: 1100 }],
    [
      'has those 30 s for both graces together',
      'defaults@0 close@0 extend@29000 tick@30000 extend@30100',
      { left: 100 },
    ],
    ["does not extend SIGKILL's deadline", 'defaults@0 abandon@0 extend@4000', { stage: 'kill', left: 1000 }],
    ['does not count a pause', 'close@0 wake@30 wake@15030 tick@15030', { stage: 'stdin', left: 70 }],
    ['forgives one pause in each grace', 'close@0 wake@15000 wake@30000 tick@30000', { stage: 'term' }],
    ['holds the longest grace', `close@${2 ** 40}`, { left: LONGEST }, [LONGEST, LONGEST, 5000]],
  ])('%s', async ([, steps, state, graces]) => {
    expect((await advance(steps, graces)).at(-1)).toMatchObject(state);
  });
});
