// From send() until onmessage. The server is cat, which adds no parsing of its own to either side.
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ContainedStdioClientTransport } from 'spawn-contained/mcp';
import { interleave, ratio, timed } from './support/measure.js';

export const platforms = ['linux', 'darwin'];

function messageOf(bytes) {
  const message = { jsonrpc: '2.0', id: 1, method: 'echo', params: { text: '' } };
  message.params.text = Buffer.alloc(bytes - JSON.stringify(message).length, 'some text ').toString();
  return message;
}

async function roundTrip(transport, message) {
  const reply = await new Promise((resolve, reject) => {
    transport.onmessage = resolve;
    transport.onerror = reject;
    transport.send(message).catch(reject);
  });
  if (reply.params.text.length !== message.params.text.length) throw new Error('The message came back changed');
}

async function compare(work, bytes, rounds, atMost) {
  const message = messageOf(bytes);
  const transports = [ContainedStdioClientTransport, StdioClientTransport].map(
    (Class) => new Class({ command: 'cat' }),
  );
  await Promise.all(transports.map((transport) => transport.start()));
  const [ours, theirs] = transports.map((transport) => () => timed(() => roundTrip(transport, message)));
  const medians = await interleave(rounds, { ours, theirs });
  await Promise.all(transports.map((transport) => transport.close()));
  return ratio({ work, peer: "the SDK's transport", atMost, ...medians });
}

export default async function () {
  return [
    await compare('round trip of a 100-byte message', 100, 20_000, 1.05),
    await compare('round trip of an 8 MB message', 8_000_000, 21, 0.4),
  ];
}
