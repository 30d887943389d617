import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { challengeIn } from './challenge.ts';

test.each([
  [401, 'Bearer', { status: 401 }],
  [
    401,
    'bearer scope=read,resource_metadata = "https://a/b?c=d"',
    { status: 401, scope: 'read', resourceMetadata: 'https://a/b?c=d' },
  ],
  [401, ['Basic scope="x"', 'Bearer scope="a b"', 'DPoP scope="y"'], { status: 401, scope: 'a b' }],
  [403, 'Bearer error="insufficient_scope", scope="write"', { status: 403, scope: 'write' }],
  [403, 'Bearer error="invalid_token"', undefined],
  [401, 'Basic realm="Bearer"', undefined],
  [401, undefined, undefined],
  [500, 'Bearer', undefined],
])('HTTP %i with %j is %j', (status, header, challenge) => {
  expect(challengeIn(status, header)).toEqual(challenge);
});

test('a quoted value comes back whole, whatever the values beside it hold', async () => {
  const pieces = fc.constantFrom('"', '\\', ',', ' ', 'scope=', 'Bearer', 'a');
  const value = fc.string({ unit: pieces, minLength: 1 });
  const quote = (text) => `"${text.replaceAll(/["\\]/g, '\\$&')}"`;
  const property = fc.property(value, value, (scope, other) => {
    const header = `Basic realm=${quote(other)}, Bearer scope=${quote(scope)}, error_description=${quote(other)}`;
    expect(challengeIn(401, header)).toEqual({ status: 401, scope });
  });
  await fc.assert(property, { seed: 16 });
});
