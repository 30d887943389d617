import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { mapTexts } from './own-uris.ts';

test('every text at any depth is mapped in a copy, and a value with no change is itself', async () => {
  const upper = (text: string) => text.toUpperCase();
  await fc.assert(
    fc.property(fc.json(), (json) => {
      const value = JSON.parse(json);
      const expected = JSON.parse(json, (_key, one) => (typeof one === 'string' ? upper(one) : one));
      expect(JSON.stringify(mapTexts(value, upper))).toBe(JSON.stringify(expected));
      expect(JSON.stringify(value)).toBe(json);
      expect(mapTexts(value, (text) => text)).toBe(value);
    }),
    { seed: 15, numRuns: 300 },
  );
});
