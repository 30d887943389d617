import { evaluate } from '@marcbachmann/cel-js';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { split } from './splits.ts';
import { denyRules } from './testing/denial.ts';

test("our split gives the same parts as the library's split", async () => {
  const text = (maxLength: number) => fc.string({ unit: fc.constantFrom('a', '/'), maxLength });
  await fc.assert(
    fc.property(text(12), text(2), fc.bigInt(-1n, 6n), (s, separator, limit) => {
      expect(split(s, separator, limit)).toEqual(evaluate('s.split(separator, limit)', { s, separator, limit }));
    }),
    { seed: 6, numRuns: 1000 },
  );
});

test('a rule that would split an argument into millions of parts denies', () => {
  const rules = denyRules([{ when: "'..' in args.path.split('/') || args.path.split('/', 2)[0] == 'etc'" }]);
  const denialOf = (path: string) => rules.evaluate({ name: 'read', arguments: { path } }, 'w')?.message;
  expect([denialOf('a/b'), denialOf('a/../b'), denialOf('etc/b')].map(Boolean)).toEqual([false, true, true]);
  expect(denialOf('/'.repeat(2_000_000))).toMatch(/more than 1000000 parts/);
});
