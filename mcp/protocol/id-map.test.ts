import { expect, test } from 'vitest';
import { IdMap } from './id-map.ts';

test('an id is taken once, is not given out again, and the rest stay in order', () => {
  const ids = new IdMap<string>();
  const [, second] = ['a', 'b', 'c'].map((value) => ids.add(value));
  expect([ids.take(second!), ids.take(second!), ids.take(NaN)]).toEqual(['b', undefined, undefined]);
  expect(ids.add('d')).toBe(4);
  expect([ids.size, ids.values()]).toEqual([3, ['a', 'c', 'd']]);
});
