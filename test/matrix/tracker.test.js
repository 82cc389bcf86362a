import { spawnContained } from 'spawn-contained';
import { describe, expect, test } from 'vitest';
import { isAlive, killAfterTest, linux, nextLine, quick, record } from '../support/index.js';
import { testMatrix } from './matrix.js';

describe.runIf(linux)('the tracker alone leaves nothing', () => testMatrix('tracker'));

// The tracker catches the matrix's daemon only if it happens to look while the middle process lives. Holding the keeper
// still makes it lose that race every time.
describe.runIf(linux)('a daemon that forks twice, into a new session, between two looks', () => {
  test.for([
    {
      outcome: 'escapes the tracker if it also drops its environment',
      trackerOnly: true,
      env: 'env -i',
      escapes: true,
    },
    { outcome: 'is caught by the tracker if it keeps its environment', trackerOnly: true, env: 'env', escapes: false },
    { outcome: 'is caught by the subreaper either way', trackerOnly: false, env: 'env -i', escapes: false },
  ])('$outcome', async ({ trackerOnly, env, escapes }) => {
    const source = `read go; pid=$(setsid ${env} sh -c 'sleep 60 >&- 2>&- & echo $!'); echo $pid; read end`;
    const tree = spawnContained('sh', ['-c', source], {
      ...quick,
      [Symbol.for('spawn-contained.trackerOnly')]: trackerOnly,
    });
    const keeper = killAfterTest(record(tree.pid).ppid);
    process.kill(keeper, 'SIGSTOP');
    tree.stdin.write('\n');
    const daemon = killAfterTest(Number(await nextLine(tree.stdout)));
    await expect.poll(() => record(daemon).argv[0]).toBe('sleep');
    process.kill(keeper, 'SIGCONT');
    await tree.close();
    expect(isAlive(daemon)).toBe(escapes);
  });
});
