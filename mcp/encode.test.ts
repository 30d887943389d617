import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeRequest } from './encode.ts';

test('a request reads back as it was given, whatever its arguments and however often it is written', async () => {
  const value = fc.oneof(fc.jsonValue(), fc.constant('é"'.repeat(9000)));
  const args = fc.oneof(fc.dictionary(fc.string(), value), value, fc.constant(undefined));
  await fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue()), args, (others, given) => {
      const request = { method: 'a"b', params: { ...others, arguments: given } };
      for (const id of [1, 'two']) {
        const expected = JSON.parse(JSON.stringify({ jsonrpc: '2.0', id, ...request }));
        expect(JSON.parse(String(encodeRequest(id, request)))).toEqual(expected);
      }
    }),
    { seed: 9, numRuns: 300 },
  );
});
