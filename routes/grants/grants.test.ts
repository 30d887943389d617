import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesGlob } from './glob.ts';
import { grantedFilters, passes } from './grants.ts';

test('a glob matches what the same regular expression does', async () => {
  const text = (...letters: string[]) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
  await fc.assert(
    fc.property(text('a', 'b', '.', '*', '?'), text('a', 'b', '.', '*'), (glob, name) => {
      const pattern = glob.replaceAll('.', '\\.').replaceAll('?', '.').replaceAll('*', '.*');
      expect(matchesGlob(glob, name)).toBe(new RegExp(`^${pattern}$`).test(name));
    }),
    { seed: 2027, numRuns: 3000 },
  );
});

test('a deny in any matching grant wins, and nothing is granted by default', () => {
  const grants = [{ name: '*' }, { name: 'git*', tools: { deny: ['delete_*'] } }];
  expect(passes(grantedFilters(grants, 'github'), 'delete_file')).toBe(false);
  expect(passes(grantedFilters(grants, 'github'), 'get_file')).toBe(true);
  expect(passes(grantedFilters(grants, 'files'), 'delete_file')).toBe(true);
  expect(passes(grantedFilters([], 'files'), 'get_file')).toBe(false);
  expect(passes([{ allow: [] }], 'get_file')).toBe(false);
});
