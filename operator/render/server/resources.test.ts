import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseQuantity, processesWithin, resourcesOf } from './resources.ts';

test.for([
  ['1Gi', 2 ** 30],
  ['1.5Ki', 1536],
  ['500m', 0.5],
  ['2G', 2e9],
  ['1e3', 1000],
  ['1E', 1e18],
  [0.25, 0.25],
  ['Mi', NaN],
  ['plenty', NaN],
] as const)('%s is %d', ([quantity, value]) => expect(parseQuantity(quantity)).toBe(value));

test('a default never puts a request above its limit', async () => {
  const quantity = fc
    .tuple(fc.integer({ min: 1, max: 9999 }), fc.constantFrom('m', '', 'k', 'M', 'Mi', 'Gi'))
    .map((parts) => parts.join(''));
  const property = fc.property(fc.constantFrom('requests', 'limits'), quantity, quantity, (side, cpu, memory) => {
    const { requests, limits } = resourcesOf({ [side]: { cpu, memory } });
    for (const name of Object.keys(limits))
      expect(parseQuantity(requests[name])).toBeLessThanOrEqual(parseQuantity(limits[name]));
  });
  await fc.assert(property, { seed: 1 });
});

test('the default memory limit holds seven processes, or as many as were asked for', () => {
  const within = (processes?: number) => processesWithin(resourcesOf({}, processes).limits.memory);
  expect([within(), within(30), processesWithin('64Mi')]).toEqual([7, 30, 1]);
});
