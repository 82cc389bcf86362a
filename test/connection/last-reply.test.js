// A server's last reply is still inside a filter when the server exits.
import { describe, expect, test } from 'vitest';
import { windows } from '../support/index.js';
import { connect, fixture, WAYS } from './support.js';

const SLOW_FILTER = 'while IFS= read -r line; do case $line in *last*) sleep 1;; esac; printf "%s\\n" "$line"; done';
const SESSIONS = [...WAYS.map((way) => [way, 60_000]), ['transport', 0]];

describe.skipIf(windows).each(SESSIONS)('through the %s, with an idle timeout of %i', (way, idleTimeoutMs) => {
  test.for([0, 7])('it is delivered after an exit with %i', async (code) => {
    const server = fixture();
    const { command, args } = server.command;
    server.command = { command: 'bash', args: ['-c', `exec "$@" > >(${SLOW_FILTER})`, 'bash', command, ...args] };
    const client = await connect(way, { server, idleTimeoutMs });
    expect(await client.request('reply-and-exit', { code })).toMatchObject({ result: { last: true } });
    expect(await client.closed).toBe(way === 'wrapper' ? code : undefined);
  });
});
