import { expect, test } from 'vitest';
import { isAlive } from '../support/index.js';
import { HASTY, open } from './support.js';

const MIB = 1024 * 1024;
const note = (bytes) => ({ jsonrpc: '2.0', method: 'note', params: { text: 'x'.repeat(bytes) } });

test('a flood with no newline is cut off at 10 MiB, and the tree is ended', async () => {
  const { tell, closed, events, errors, child } = await open(['ignores-eof', 'ignores-term'], HASTY);
  await tell('flood');
  await closed;
  expect(events).toEqual(['error', 'close']);
  expect(errors[0]).toMatchObject({ code: 'ERR_CONTAINED_BUFFER_LIMIT', message: expect.stringContaining('10485760') });
  expect(child.stdout.bytesRead).toBeLessThan(11 * MIB);
  expect(isAlive(child.pid)).toBe(false);
});

test('close() returns in the middle of a flood', async () => {
  const { transport, tell, child } = await open(['ignores-eof'], { ...HASTY, maxBufferSize: 64 * MIB });
  await tell('flood');
  await expect.poll(() => child.stdout.bytesRead).toBeGreaterThan(MIB);
  await transport.close();
  expect(isAlive(child.pid)).toBe(false);
});

test('maxBufferSize limits one line, not the sum of them', async () => {
  const { request, errors } = await open([], { maxBufferSize: 1000 });
  await request('stdout', { text: `${JSON.stringify(note(900))}\n`.repeat(100) });
  expect(errors).toEqual([]);
  expect((await request('echo', note(1000))).error.data.code).toBe('ERR_CONTAINED_BUFFER_LIMIT');
  expect(errors).toMatchObject([{ code: 'ERR_CONTAINED_BUFFER_LIMIT' }]);
});

test.each([
  ['64 MiB', 80, MIB, 64 * MIB],
  ['50,000 messages', 60_000, 1, 4 * MIB],
])('writes to a server that never reads stop at %s, and close() settles them all', async (_, count, bytes, bound) => {
  const { transport, child } = await open(['deaf'], HASTY);
  const message = note(bytes);
  const outcomes = Array.from({ length: count }, () => transport.send(message).catch(({ code }) => code));
  expect(await outcomes.at(-1)).toBe('ERR_CONTAINED_BUFFER_LIMIT');
  expect(child.stdin.writableLength).toBeLessThanOrEqual(bound);
  await transport.close();
  expect(await Promise.all(outcomes)).toContain('ERR_CONTAINED_TRANSPORT_STATE');
  expect(isAlive(child.pid)).toBe(false);
});

test('an empty queue takes a message of any size, and a full one recovers', async () => {
  const { transport, request } = await open([], { maxWriteBufferSize: 1000 });
  const large = transport.send(note(8 * MIB));
  await expect(transport.send(note(1))).rejects.toThrow(/not reading its stdin.*maxWriteBufferSize/);
  await large;
  expect(await request('ping')).toHaveProperty('result');
});

test('a write that is waiting when the server dies rejects with the cause', async () => {
  const { transport } = await open(['deaf']);
  const sent = transport.send(note(8 * MIB));
  process.kill(transport.pid, 'SIGKILL');
  await expect(sent).rejects.toMatchObject({ cause: { code: 'ERR_CONTAINED_SERVER_EXITED' } });
});

test('a flood of lines that are no messages is reported only in part, and hides no reply', async () => {
  const probe = await open();
  expect(await probe.request('stdout', { text: 'y\n'.repeat(2e6) })).toHaveProperty('result');
  expect(probe.errors.length).toBeGreaterThanOrEqual(1000);
  expect(probe.errors.length).toBeLessThan(100_000);
});
