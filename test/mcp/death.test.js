import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { expect, test } from 'vitest';
import { isAlive } from '../support/index.js';
import { HASTY, open, prepare } from './support.js';

const posix = process.platform !== 'win32';

test('the error gives the exit code and the end of stderr, as plain text', async () => {
  const { request, tell, closed, events, errors } = await open([], { stderr: 'pipe' });
  await request('stderr', { text: 'chatter\n', times: 10_000 });
  await request('stderr', { text: '\x1b[31mout of\x07 disk\x1b[0m\r\n' });
  await tell('exit', { code: 7 });
  await closed;
  expect(events).toEqual(['error', 'close']);
  expect(errors[0]).toMatchObject({ code: 'ERR_CONTAINED_SERVER_EXITED', exitCode: 7, signal: null });
  expect(errors[0].message).toMatch(/exited with code 7\.\nIts stderr ended with:\n.*chatter\nout of disk$/s);
  expect(errors[0].message.length).toBeLessThan(2500);
  await expect(tell('ping')).rejects.toThrow(/^Not connected: .*exited with code 7/);
});

test.runIf(posix)('the error gives the signal', async () => {
  const { transport, closed, errors } = await open();
  process.kill(transport.pid, 'SIGKILL');
  await closed;
  expect(errors).toMatchObject([
    { exitCode: null, signal: 'SIGKILL', message: expect.stringMatching(/by SIGKILL\.$/) },
  ]);
});

test("a client's onerror learns why the server did not start", async () => {
  const client = new Client({ name: 'test', version: '1' });
  const errors = [];
  client.onerror = (error) => errors.push(error.message);
  await expect(client.connect(prepare(['dies-at-start'], { stderr: 'pipe' }).transport)).rejects.toThrow();
  expect(errors).toEqual([expect.stringMatching(/code 3\..*API_KEY is not set/s)]);
});

test('a clean exit is no error, unless it cuts a handshake short', async () => {
  const idle = await open();
  await idle.tell('exit', { code: 0 });
  const early = await open(['refuses-handshake']);
  await early.request('initialize');
  await early.tell('exit', { code: 0 });
  await Promise.all([idle.closed, early.closed]);
  expect([idle.events, early.events]).toEqual([['close'], ['error', 'close']]);
});

test('a death sweeps the helpers with no call to close()', async () => {
  const { request, tell, child } = await open([], HASTY);
  const helper = (await request('helper')).result.pid;
  await tell('exit', { code: 1 });
  await child.closed;
  expect(isAlive(helper)).toBe(false);
});

test('onclose does not wait for a helper that holds stdout and stderr', async () => {
  const { transport, request, tell, closed } = await open([], { ...HASTY, onRootExit: 'keep', stderr: 'pipe' });
  const helper = (await request('helper')).result.pid;
  await tell('exit', { code: 1 });
  await closed;
  expect(isAlive(helper)).toBe(true);
  await transport.close();
  expect(isAlive(helper)).toBe(false);
});

test.runIf(posix)(
  'close() does not wait for a spared daemon that holds stdout and stderr',
  async ({ onTestFinished }) => {
    const { transport, request } = await open([], { ...HASTY, daemons: 'spare', stderr: 'pipe' });
    const daemon = (await request('helper')).result.pid;
    onTestFinished(() => process.kill(daemon, 'SIGKILL'));
    await transport.close();
    expect(isAlive(daemon)).toBe(true);
  },
);

// On Windows, Node does not close its standard descriptors.
test.runIf(posix)('a server that closes its stdout and stays is ended', async () => {
  const { tell, closed, errors, child } = await open(['ignores-eof'], HASTY);
  await tell('close-stdout');
  await closed;
  expect(errors).toMatchObject([{ message: expect.stringContaining('closed its stdin or stdout') }]);
  expect(isAlive(child.pid)).toBe(false);
});
