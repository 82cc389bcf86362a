import { Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { expect, test } from 'vitest';
import { HASTY, open, prepare } from './support.js';

test.each(['pipe', 'overlapped'])(
  'with %s, the stream exists before start() and ends with the server',
  async (stderr) => {
    const { transport } = prepare(['dies-at-start'], { stderr });
    const output = text(transport.stderr);
    await transport.start();
    expect(await output).toBe('API_KEY is not set\n');
  },
);

test('a restart gets a stream of its own', async () => {
  const { transport, request } = await open([], { stderr: 'pipe' });
  await transport.close();
  await transport.start();
  await request('stderr', { text: 'second life' });
  await transport.close();
  expect(await text(transport.stderr)).toBe('second life');
});

test('with no reader, the server runs on and only the newest 256 KiB are kept', async () => {
  const { transport, request } = await open([], { stderr: 'pipe' });
  await request('stderr', { text: 'x', times: 20e6 });
  await request('stderr', { text: 'the end' });
  await transport.close();
  const kept = await text(transport.stderr);
  expect(kept.length).toBeLessThanOrEqual(256 * 1024);
  expect(kept.slice(-10)).toBe('xxxthe end');
});

test('a slow reader loses nothing', async () => {
  const { transport, request } = await open([], { stderr: 'pipe' });
  let bytes = 0;
  const slow = new Writable({
    write(chunk, _encoding, done) {
      bytes += chunk.length;
      setTimeout(done, 2);
    },
  });
  const copied = pipeline(transport.stderr, slow);
  await request('stderr', { text: 'x', times: 5e6 });
  await transport.close();
  await copied;
  expect(bytes).toBe(5e6);
});

test('a reader that has stalled holds the server back, and does not hang close()', async () => {
  const { transport, tell, child } = await open([], { ...HASTY, stderr: 'pipe' });
  transport.stderr.pause();
  await tell('stderr', { text: 'x', times: 20e6 });
  await expect.poll(() => transport.stderr.writableLength > 0 && child.stderr.isPaused()).toBe(true);
  await transport.close();
  expect(transport.stderr.readableLength + transport.stderr.writableLength).toBeLessThan(2e6);
});

test('a reader that destroys the stream does not stop the server', async () => {
  const { transport, request } = await open([], { stderr: 'pipe' });
  transport.stderr.destroy();
  expect(await request('stderr', { text: 'x', times: 5e6 })).toHaveProperty('result');
});
