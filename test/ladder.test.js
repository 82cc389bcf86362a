// The ladder that the keeper, Windows and the guard share. It is told the time, so nothing here waits.
import { describe, expect, test } from 'vitest';
import { run, windows } from './support/index.js';
import { compile, printed } from './support/native.js';

const NEVER = -1;
const LONGEST = 2 ** 31 - 1;

async function climb(steps, graces = [100, 200, 5000]) {
  return printed(run(await compile('ladder', 'core/ladder.cc'), [...graces.map(String), ...steps.split(' ')]));
}

describe.skipIf(windows)('the ladder', () => {
  test('enters each rung once, at its deadline and not before', async () => {
    const states = await climb('close@0 tick@99 tick@100 tick@299 tick@300 tick@5299 tick@5300 tick@99999');
    expect(states.map(({ rung, climbed, left }) => [rung, climbed, left])).toEqual([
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
    ['never climbs by itself', 'served@99999', { rung: 'open', left: NEVER, endedBy: 'itself', durationMs: 0 }],
    ['blames a close on stdin', 'close@10 tick@50', { endedBy: 'stdin', durationMs: 40 }],
    ["is not started again after the root's exit", 'exit@10 close@50', { endedBy: 'itself', left: 60 }],
    ['leaves the first rung once stdin is served', 'exit@0 served@5', { rung: 'term', left: 200, endedBy: 'term' }],
    ['leaves no later rung for that', 'exit@0 served@5 served@6', { rung: 'term', left: 199 }],
    ['gives SIGTERM its whole grace after a late step', 'close@0 tick@9000', { rung: 'term', left: 200 }],
    ['still blames SIGKILL once it has given up', 'abandon@0 tick@5000', { rung: 'given up', endedBy: 'kill' }],
    ['skips both graces for an open tree', 'abandon@7', { rung: 'kill', left: 5000, endedBy: 'kill' }],
    ['skips what is left of them', 'close@0 tick@100 abandon@150', { rung: 'kill', left: 5000, durationMs: 150 }],
    ["does not move SIGKILL's deadline", 'abandon@0 abandon@4000', { rung: 'kill', left: 1000 }],
    ['has no SIGTERM without a grace for it', 'close@0 tick@100', { rung: 'kill' }, [100, 0, 5000]],
    ['is due at once without a stdin grace', 'close@0 tick@0', { rung: 'term' }, [0, 200, 5000]],
    ['begins the stdin grace again when postponed', 'exit@0 postpone@900', { left: 1000 }, [1000, 200, 5000]],
    ['postpones a short grace until the next look', 'exit@0 postpone@50', { rung: 'stdin', left: 250 }],
    ['postpones no later rung', 'exit@0 tick@100 postpone@150', { rung: 'term', left: 150 }],
    ['extends a default grace', 'defaults@0 close@0 tick@100 extend@250', { rung: 'term', left: 2000 }],
    ['extends no grace that was given', 'close@0 tick@100 extend@250', { rung: 'term', left: 50 }],
    ['extends a grace to 30 s at most', 'defaults@0 close@0 tick@100 extend@29000', { left: 1100 }],
    [
      'has those 30 s for both graces together',
      'defaults@0 close@0 extend@29000 tick@30000 extend@30100',
      { left: 100 },
    ],
    ["does not extend SIGKILL's deadline", 'defaults@0 abandon@0 extend@4000', { rung: 'kill', left: 1000 }],
    ['does not count a pause', 'close@0 wake@30 wake@15030 tick@15030', { rung: 'stdin', left: 70 }],
    ['forgives one pause in each grace', 'close@0 wake@15000 wake@30000 tick@30000', { rung: 'term' }],
    ['holds the longest grace', `close@${2 ** 40}`, { left: LONGEST }, [LONGEST, LONGEST, 5000]],
  ])('%s', async ([, steps, state, graces]) => {
    expect((await climb(steps, graces)).at(-1)).toMatchObject(state);
  });
});
