import { describe, expect, test } from 'vitest';
import { native } from '../../dist/native.js';
import { record, run, start, wine } from '../support/index.js';
import { pidFrom, probe } from './support.js';

const WINE_USER = 'S-1-5-21-0-0-0-1000';

// Windows would not let a test start one without a password. Wine has to read a command line from memory too.
describe.runIf(wine)('a process whose memory is open to all', () => {
  async function readAs(user) {
    const pid = await pidFrom(start(probe, ['start-as', user, `"${probe}" idle`]));
    expect((await run(probe, ['may-read', String(pid)])).code).toBe(0);
    const { name, argv } = record(pid);
    const [stdin] = native().readPeers([pid]);
    return { name, argv, hasEnvironment: native().readEnvironment(pid).length > 0, stdin: stdin.state };
  }

  test.for([
    ['another user', 'S-1-5-21-0-0-0-1001'],
    ['SYSTEM', 'S-1-5-18'],
  ])('is listed, and not read, if it belongs to %s', async ([, user]) => {
    expect(await readAs(user)).toEqual({ name: 'probe.exe', argv: [], hasEnvironment: false, stdin: 'unknown' });
  });

  test("control: is read if it is our own user's", async () => {
    expect(await readAs(WINE_USER)).toMatchObject({ argv: [probe, 'idle'], hasEnvironment: true, stdin: 'not-piped' });
  });
});
