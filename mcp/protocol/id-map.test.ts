import { expect, test } from 'vitest';
import { IdMap } from './id-map.ts';

test('a ticket is taken once, is not given out again, and the rest stay in order', () => {
  const tickets = new IdMap<string>();
  const [, second] = ['a', 'b', 'c'].map((value) => tickets.add(value));
  expect([tickets.take(second!), tickets.take(second!), tickets.take(NaN)]).toEqual(['b', undefined, undefined]);
  expect(tickets.add('d')).toBe(4);
  expect([tickets.size, tickets.values()]).toEqual([3, ['a', 'c', 'd']]);
});
