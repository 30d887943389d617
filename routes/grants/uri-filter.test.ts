import { posix } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesGlob, mayOverlap } from './glob.ts';
import { UriFilter } from './uri-filter.ts';

const SEEDED = { seed: 2027, numRuns: 5000 };
const pieces = (...choices: string[]) =>
  fc.array(fc.constantFrom(...choices), { maxLength: 6 }).map((all) => all.join(''));

/** The files that different kinds of server would open for a URI. */
function pathsOf(uri: string) {
  const once = (text: string) =>
    text.replaceAll(/%([0-7][0-9a-f])/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
  return [uri.slice('file://'.length), URL.parse(uri)?.pathname ?? '/docs/']
    .flatMap((path) => [path, once(path), once(once(path))])
    .flatMap((path) => [path, path.replaceAll('\\', '/')])
    .map((path) => posix.normalize(path));
}

test('no URI that passes leads out of the allowed folder or into the denied one', async () => {
  const filter = new UriFilter('fx', [{ allow: ['file:///docs/*'], deny: ['file:///docs/secret/*'] }]);
  const tails = pieces(
    '/',
    '/',
    '\\',
    '%2f',
    '%252F',
    '.',
    '..',
    '%2e',
    '%252e',
    '\t',
    ' ',
    '?',
    '#',
    'a',
    'secret',
    'secret/',
    '%73ecret',
    '%zz',
  );
  let passed = 0;
  await fc.assert(
    fc.property(tails, (tail) => {
      const uri = `file:///docs/${tail}`;
      if (!filter.passes(uri)) return;
      passed++;
      for (const path of pathsOf(uri)) expect(path).toMatch(/^\/docs\/(?!secret\/)/);
    }),
    SEEDED,
  );
  expect(passed).toBeGreaterThan(1000);
});

test('two globs that match one text may overlap', async () => {
  const glob = pieces('a', 'b', '*', '?');
  await fc.assert(
    fc.property(
      glob,
      glob,
      pieces('a', 'b'),
      (one, other, text) => !(matchesGlob(one, text) && matchesGlob(other, text)) || mayOverlap(one, other),
    ),
    SEEDED,
  );
});

test.for([
  [{ allow: ['file:///*.md'] }, 'file:///key.pem?.md', false],
  [{ allow: ['file:///*.md'] }, 'file:///key.pem%00.md', false],
  [{ allow: ['file:///*.md'] }, 'file:///v1..v2/.hidden.md', true],
  [{ allow: ['https://a.example/*'] }, 'https://a.example%2F@b.example/', false],
  [{ allow: ['find://all?q=*'] }, 'find://all?q=cats', true],
  [{ allow: ['repo://acme/{repo}/readme'] }, 'repo://acme/app/readme', true],
  [{ allow: ['fx+file:///*'] }, 'file:///a', false],
  [{ allow: ['file:///*'] }, `file:///${'a'.repeat(9000)}`, false],
  [{ deny: ['https://a.example/admin'] }, 'https://me@A.example:443/admin/', false],
  [{ deny: ['file:///café/*'] }, 'file:///cafe%CC%81/%zz', false],
  [{ deny: ['file:///a'] }, 'file:///ab', true],
  [{}, 'file:///../a', true],
] as const)('the filter %j passes or refuses a URI as it should (%#)', ([filter, uri, passes]) => {
  expect(new UriFilter('fx', [filter as object]).passes(uri)).toBe(passes);
});
