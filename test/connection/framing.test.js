// For a longer search: FUZZ_RUNS=1000000 FUZZ_SEED=$RANDOM npx vitest run test/connection/framing
import { JSONRPCMessageSchema } from '@modelcontextprotocol/sdk/types.js';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { LineReader } from '../../dist/connection/line-reader.js';
import { parseMessage, textOf } from '../../dist/connection/message.js';

const settings = { numRuns: Number(process.env.FUZZ_RUNS ?? 1000), seed: Number(process.env.FUZZ_SEED ?? 1) };
if (process.env.FUZZ_RUNS) vi.setConfig({ testTimeout: 0 });

const chunkSizes = fc.array(fc.integer({ min: 1, max: 80 }), { minLength: 1 });

const TOO_LONG = Symbol('a line over the limit');

function read(bytes, sizes, limit) {
  const lines = [];
  let isSkipping = false;
  const skip = (_, endsLine) => {
    if (!isSkipping) lines.push(TOO_LONG);
    isSkipping = !endsLine;
  };
  const reader = new LineReader(limit, (line) => lines.push(textOf(line)), skip);
  for (let start = 0, turn = 0; start < bytes.length; turn++) {
    const end = start + sizes[turn % sizes.length];
    reader.push(bytes.subarray(start, end));
    start = end;
  }
  return lines;
}

test('any bytes, cut anywhere, give the lines that splitting the whole would', () => {
  const byte = fc.oneof(fc.constantFrom(0x0a, 0x0d), fc.nat(255), fc.nat(255), fc.constantFrom(0xf0, 0x9f, 0x99, 0x82));
  const property = fc.property(fc.array(byte, { size: 'large' }), chunkSizes, fc.nat(60), (values, sizes, limit) => {
    const bytes = Buffer.from(values);
    const pieces = bytes.toString('latin1').split('\n');
    const lines = pieces.map((piece) =>
      piece.length > limit ? TOO_LONG : Buffer.from(piece.replace(/\r$/, ''), 'latin1').toString(),
    );
    // The last piece has no line end, so it counts only once it is too long.
    if (lines.at(-1) !== TOO_LONG) lines.pop();
    expect(read(bytes, sizes, limit)).toEqual(lines);
  });
  fc.assert(property, settings);
});

test('messages survive any cutting, with either line end', () => {
  const message = fc.record({
    jsonrpc: fc.constant('2.0'),
    method: fc.string({ unit: 'binary' }),
    params: fc.record({ value: fc.jsonValue({ stringUnit: 'binary', maxDepth: 2 }) }),
  });
  const property = fc.property(fc.array(message), fc.constantFrom('\n', '\r\n'), chunkSizes, (messages, end, sizes) => {
    const sent = messages.map((each) => JSON.stringify(each));
    const lines = read(Buffer.from(sent.map((line) => line + end).join('')), sizes, 1e6);
    expect(lines.map((line) => JSON.stringify(parseMessage(line)))).toEqual(sent);
  });
  fc.assert(property, settings);
});

function accepts(line) {
  try {
    return Boolean(parseMessage(line));
  } catch (error) {
    if (error.code !== 'ERR_CONTAINED_BAD_MESSAGE') throw error;
    return false;
  }
}

test("an envelope is accepted exactly when the SDK's schema accepts it", () => {
  const odd = fc.constantFrom(null, true, 1.5, 7, 'text', [], {});
  const mostly = (good) => fc.oneof({ arbitrary: good, weight: 4 }, odd);
  const jsonrpc = mostly(fc.constant('2.0'));
  const id = mostly(fc.oneof(fc.integer(), fc.string()));
  const error = mostly(fc.record({ code: mostly(fc.integer()), message: mostly(fc.string()) }));
  const fields = mostly(fc.constant({ a: 1 }));
  const some = (model) => fc.record({ jsonrpc, id, ...model }, { requiredKeys: ['jsonrpc'] });
  const envelope = fc.oneof(
    some({ method: mostly(fc.string()), params: fields }),
    some({ method: mostly(fc.string()), result: fields, error }),
    odd,
  );
  const property = fc.property(envelope, (value) => {
    const line = JSON.stringify(value);
    expect(accepts(line)).toBe(JSONRPCMessageSchema.safeParse(JSON.parse(line)).success);
  });
  fc.assert(property, settings);
});

test('any other text is refused with a coded error', () => {
  const property = fc.property(fc.oneof(fc.string({ unit: 'binary' }), fc.json()), (line) => {
    expect(accepts(line)).toBe(false);
  });
  fc.assert(property, settings);
});
