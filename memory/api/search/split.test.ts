import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX } from '../../core/limits.ts';
import { split } from './split.ts';

const chunks = (text: string) => [...split(text)].map(({ start, end }) => text.slice(start, end));
const sections = (text: string) => [...split(text)].map(({ headings }) => headings.join(' > '));

test('a chunk starts at each heading, and knows the headings above it', () => {
  const text = 'Intro\n\n# A\n\n## B\none\n\nC\n-\ntwo\n\n# D\n\n# E\nthree';
  expect(chunks(text)).toEqual(['Intro\n\n', '# A\n\n## B\none\n\n', 'C\n-\ntwo\n\n', '# D\n\n', '# E\nthree']);
  expect(sections(text)).toEqual(['', 'A > B', 'A > C', 'D', 'E']);
});

test.for([
  ['a fence', '```sh\n# comment\n```'],
  ['a fence in a longer fence', '````\n```\n# comment\n```\n````'],
  ['a fence that never closes', '~~~\n# comment'],
  ['an indented block', '    # comment'],
  ['a fence in a list', '- item\n  ```\n  # comment\n  ```'],
  ['a fence in a quote', '> ```\n> # comment\n> ```'],
  ['an HTML comment', '<!--\n# comment\n-->'],
])('a # in %s is no heading', ([, block]) => {
  expect(sections(`# Top\n\ntext\n\n${block}\n`)).toEqual(['Top']);
});

test('front matter is no heading', () => {
  expect(sections('---\ntitle: x\n---\n# Top\ntext')).toEqual(['Top']);
});

test.for(['[a\n', '> # a\nb\n'])('the longest run of %j is split like any text', (unit) => {
  const text = unit.repeat(MAX.document / unit.length);
  expect(chunks(text).join('')).toBe(text);
});

test('a code block that fits in a chunk is kept whole', () => {
  const code = `\`\`\`\n${'line\n\n'.repeat(200)}\`\`\`\n`;
  expect(chunks(`# A\n\n${'word '.repeat(300)}\n\n${code}`)[1]).toBe(code);
});

test('chunks are bounded, hold whole characters, and together are the text', async () => {
  const marks = fc.constantFrom('# ', '## h\n', '\n', '\r\n', '\r', '\n\n', '```', '---\n', '> ', '- ', '\0', '\ufeff');
  const long = fc
    .tuple(fc.constantFrom('😀', 'a', 'ab ', '\n', '漢。'), fc.nat(3000))
    .map(([unit, n]) => unit.repeat(n));
  await fc.assert(
    fc.property(
      fc.array(fc.oneof(marks, marks, long, fc.string({ unit: 'grapheme' })), { maxLength: 30 }),
      (pieces) => {
        const parts = chunks(pieces.join(''));
        expect(parts.join('')).toBe(pieces.join(''));
        expect(parts.filter((part) => !part || part.length > MAX.chunk || !part.isWellFormed())).toEqual([]);
      },
    ),
    { seed: 7, numRuns: 400 },
  );
});
