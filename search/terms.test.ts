import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { queryTerms, tokens } from './terms.ts';

const stored = (text: string) => Array.from(tokens(text), ({ term }) => term);

// Databases hold these terms. If this test has to change, so does SCHEMA_VERSION.
test.for([
  ['Running retries', 'run retri'],
  ['parseHTTPResponse', 'parsehttprespons pars http respons'],
  ['MAX_RETRY_COUNT', 'maxretrycount max retri count'],
  ['src/auth-flow/token.ts', 'src/authflow/token.ts src authflow auth flow token ts'],
  ['Crème Straße Łódź', 'creme strass lodz'],
  ['C++ and C#', 'c++ and c#'],
  ['sha256 APIs', 'sha256 sha 256 api'],
  ['数据库', '数据 数 据库 据 库'],
  ['Redisを使う', 'redi を使 を 使う 使 う'],
])('%s is stored as %s', ([text, terms]) => {
  expect(stored(text!).join(' ')).toBe(terms);
});

test('a query drops its stop words, unless it has nothing else', () => {
  expect(queryTerms('What did we decide about the cache?')).toEqual(['decid', 'cach']);
  expect(queryTerms('the who')).toEqual(['the', 'who']);
});

test('any text yields short, well-formed terms that lie within it, and is found by its own words', async () => {
  const piece = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('a/b', '_', 'Xy', '漢字', 'ｶﾞ', 'é', '#', ' '));
  await fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const text = pieces.join('');
      for (const { term, start, end } of tokens(text)) {
        expect(term.length > 0 && term.length <= 64 && term.isWellFormed()).toBe(true);
        expect(start >= 0 && start <= end && end <= text.length).toBe(true);
      }
      expect(stored(`before ${text} after`)).toEqual(expect.arrayContaining(queryTerms(text)));
    }),
    { seed: 7, numRuns: 500 },
  );
});
