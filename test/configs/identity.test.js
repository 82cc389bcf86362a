// Files in seeded spellings: wrap changes only the command lines, and unwrap gives back every byte.
import fc from 'fast-check';
import { parse as parseJsonc } from 'jsonc-parser';
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import { expect, test } from 'vitest';
import { newText, plan } from '../../dist/configs/change.js';
import { entriesIn } from '../../dist/configs/entries.js';
import { harnessesOn } from '../../dist/configs/harnesses.js';
import { installedWrapper } from '../../dist/configs/installation.js';
import { unwrapStep, wrapStep } from '../../dist/configs/steps.js';
import { perTier } from '../support/tier.js';

const settings = { seed: Number(process.env.SEED ?? 1), numRuns: perTier(300, 3000, 50_000) };
const harnesses = harnessesOn({ platform: process.platform, env: {}, home: '/nowhere' });

const oneOf = fc.constantFrom;
const concat = (...parts) =>
  fc
    .tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part)))
    .map((texts) => texts.join(''));
const shuffled = (parts) => fc.tuple(...parts).chain((all) => fc.shuffledSubarray(all, { minLength: all.length }));
const spaced = (...gaps) => fc.array(oneOf(...gaps), { maxLength: 3 }).map((chosen) => chosen.join(''));
const some = (part, most) => fc.array(fc.constant(part), { maxLength: most });
const optional = (part) => some(part, 1);

// biome-ignore lint/suspicious/noTemplateCurlyInString: a harness's placeholder
const COMMANDS = ['npx', './é😀', 'C:\\tools\\x.exe', '${TOOL:-uvx}', '{env:X}', '-x', 'run'];
const WORDS = [...COMMANDS, '', '--', 'a, "b"]', '// c', '# d', '/* e', '\t'];

function jsonFile(harness) {
  const gap = spaced(' ', '\t', '\n', '\n    ', '/* "x", [ */', '// "command": 1,\n');
  const string = (choices) =>
    oneOf(...choices).chain((text) => oneOf(JSON.stringify(text), JSON.stringify(text).replaceAll('p', '\\u0070')));
  const joined = (open, parts, close) =>
    parts.chain((all) => {
      const items = all.flatMap((item, i) => [gap, item, gap, i < all.length - 1 ? ',' : oneOf('', ',')]);
      return concat(open, ...items, gap, close);
    });
  const field = (name, value) => concat(JSON.stringify(name), gap, ':', gap, value);
  const object = (fields) => joined('{', fields.chain(shuffled), '}');
  const list = (items) => joined('[', items, ']');
  const words = some(string(WORDS), 3);
  const launch = harness.hasCommandList
    ? fc.constant([field('command', list(words.map((rest) => [string(COMMANDS), ...rest])))])
    : optional(field('args', list(words))).map((args) => [field('command', string(COMMANDS)), ...args]);
  const others = [field('n', oneOf('1.0', '1e3', '12345678901234567890', 'null')), field('env', '{"command": "x"}')];
  const entry = object(fc.tuple(launch, fc.subarray(others)).map((lists) => lists.flat()));
  const entries = fc.subarray(['a', 'b c', 'command2', '1']).map((names) => names.map((name) => field(name, entry)));
  return concat(gap, object(fc.constant([field(harness.servers[0][0], object(entries)), ...others])), gap);
}

function tomlFile() {
  const space = spaced(' ', '\t');
  const gap = spaced(' ', '\n', '\n  ', ' # "x", ]\n');
  const string = (choices) =>
    oneOf(...choices).chain((text) => oneOf(JSON.stringify(text), `'${text}'`, `'''\n${text}'''`));
  const list = some(string(WORDS), 3).chain((all) =>
    concat('[', ...all.flatMap((item, i) => [gap, item, gap, i < all.length - 1 ? ',' : oneOf('', ',')]), gap, ']'),
  );
  const pairs = (prefix) => {
    const pair = (name, value) => concat(space, prefix, oneOf(name, `"${name}"`), space, '=', space, value, space);
    const others = [
      pair('args', list),
      pair('n', oneOf('1_000', '0x10', '1979-05-27')),
      pair('env', '{ command = "x" }'),
    ];
    return fc.subarray(others).chain((chosen) => shuffled([pair('command', string(COMMANDS)), ...chosen]));
  };
  const lines = (prefix) =>
    pairs(prefix).chain((all) => concat(...all.flatMap((pair) => [pair, oneOf('\n', '# c\n\n')])));
  const inline = (prefix) => pairs(prefix).map((all) => `{${all.join(',')}}`);
  const table = concat('[mcp_servers."t.1"]\n', lines(''), '[mcp_servers."t.1".more]\ncommand = "x"\n');
  return fc.oneof(
    concat(lines('mcp_servers . a.'), 'mcp_servers.b = ', inline(''), '\n[[other]]\nn = 1\n'),
    concat('[mcp_servers]\n', lines("'a'."), 'b = ', inline(''), '\n', table),
    concat('mcp_servers = ', inline('a.')),
    concat(table, '[mcp_servers.last]\n', lines('')).map((text) => text.trimEnd()),
  );
}

function after(harness, text, step) {
  const file = { harness, scope: 'user', mayChange: true };
  const planned = plan({ file, entries: entriesIn(harness, text) }, step);
  expect(planned.changes.filter(({ problem }) => problem)).toEqual([]);
  return newText(planned, text);
}

test.for([
  ['gemini', jsonFile, parseJsonc],
  ['opencode', jsonFile, parseJsonc],
  ['codex', tomlFile, (text) => getStaticTOMLValue(parseTOML(text))],
])('%s', { timeout: 3_600_000 }, ([id, files, parse]) => {
  const harness = harnesses.find((row) => row.id === id);
  const read = (text) => parse(text.replace('\ufeff', ''));
  const property = fc.property(files(harness), oneOf('', '\ufeff'), oneOf('\n', '\r\n'), (body, mark, lineEnd) => {
    const original = mark + body.replaceAll('\n', lineEnd);
    const wrapped = after(harness, original, wrapStep({}));
    const expected = read(original);
    for (const entry of Object.values(expected[harness.servers[0][0]])) {
      const note = entry.args || harness.hasCommandList ? [] : ['--added-args'];
      const words = [installedWrapper(), 'run', ...note, '--', entry.command, entry.args ?? []].flat();
      Object.assign(entry, harness.hasCommandList ? { command: words } : { command: words[0], args: words.slice(1) });
    }
    expect(read(wrapped)).toEqual(expected);
    expect(wrapped.replaceAll(lineEnd, '')).not.toMatch(/[\r\n]/);
    expect(after(harness, wrapped, wrapStep({}))).toBe(wrapped);
    expect(after(harness, wrapped, unwrapStep)).toBe(original);
    const updated = after(harness, wrapped, wrapStep({ 'idle-timeout': '5m', label: '"\\\x7f\n' }));
    expect(after(harness, updated, unwrapStep)).toBe(original);
  });
  fc.assert(property, settings);
});
