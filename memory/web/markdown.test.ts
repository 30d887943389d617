import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { htmlOf } from './markdown.ts';

const PIECES = [
  ...'<>"\'`*[]()!|#&:\\ \n'.split(''),
  '\n\n',
  '```',
  '---',
  '> ',
  '- ',
  '](',
  '![',
  '[a]: ',
  '[a]',
  '|a|\n|:-:|\n',
  'mark',
  '<img src=x onerror=y>',

  'javascript:x',
  'JaVa&#x09;script:x',
  'data:image/png;base64,x',
  'https://example.com/',
  '//example.com',
  '" onclick="x',
];

const ELEMENT = /<\/?(?:p|h[3-6]|[uo]l|li|blockquote|pre|code|table|thead|tbody|t[rhd]|em|strong|s|hr|br|mark|a)/
  .source;
const ATTRIBUTE = / (?:data-span|start|tabindex|class|target|rel)="[\w ]+"| href="(?:https?:\/\/|mailto:)[^"<>]*"/
  .source;
const ALLOWED = new RegExp(`${ELEMENT}(?:${ATTRIBUTE})*>`, 'gi');

test('whatever the text, its HTML has only harmless elements and attributes', async () => {
  const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 40, size: 'max' }).map((pieces) => pieces.join(''));
  const property = fc.property(texts, fc.boolean(), fc.boolean(), (text, plain, isInformal) => {
    expect(htmlOf(text, { query: 'mark img onclick', plain, isInformal }).replace(ALLOWED, '')).not.toMatch(/[<>]/);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('quotes stay text where parsing them would stall the page', () => {
  expect(htmlOf('> # a\nb\n'.repeat(3))).toContain('<blockquote');
  expect(htmlOf('> # a\nb\n'.repeat(5000))).not.toContain('<blockquote');
});

test('a text file is not taken for Markdown', () => {
  expect(htmlOf('# a *b*', { plain: true })).toContain('># a *b*</p>');
});

test.for([
  '2*3*4 is 24',
  'See __init__.py',
  'Lint src/**/*.ts and lib/**/*.js',
  'Drop *.log and tmp*',
  String.raw`At \\host\_share`,
])('a note keeps the signs of %s', (text) => {
  expect(htmlOf(`${text}, **now**`, { isInformal: true })).toContain(`>${text}, <strong>now</strong></p>`);
});
