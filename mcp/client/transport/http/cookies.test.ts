import { validateHeaderValue } from 'node:http';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Cookies } from './cookies.ts';

const A = { headers: {}, owner: 'a', ownerUid: '1' };

function after(lines: string[], { origin = 'http://s', given = undefined as string | undefined, sender = A } = {}) {
  const cookies = new Cookies(() => false);
  cookies.store(A, lines);
  return cookies.header(sender, origin, given);
}

test('a value goes back as it came, and the last of a name wins', () => {
  expect(after(['a=1', 'b="x%20y=="; Path=/', 'a=2', 'bare', '=3'])).toBe('b="x%20y=="; a=2');
});

test('Max-Age counts before Expires', () => {
  const past = 'Expires=Thu, 01 Jan 1970 00:00:00 GMT';
  expect(after([`a=1; ${past}`, `b=1; ${past}; max-age=60`, 'c=1; Max-Age=-1', 'd=1; Expires=soon'])).toBe('b=1; d=1');
});

test('a Secure cookie goes over https alone', () => {
  expect(['http://s', 'https://s'].map((origin) => after(['a=1; Secure'], { origin }))).toEqual([undefined, 'a=1']);
});

test("a spec's own cookie wins", () => {
  expect(after(['a=1', 'b=1'], { given: 'a=mine' })).toBe('a=mine; b=1');
});

test('a later owner of the same name starts with none', () => {
  expect(after(['a=1'], { sender: { ...A, ownerUid: '2' } })).toBeUndefined();
});

test('whatever a server sets, the header stays valid and bounded', async () => {
  const line = fc.string({
    unit: fc.oneof(fc.constantFrom('=', ';'), fc.string({ unit: 'binary-ascii', maxLength: 3 })),
  });
  const property = fc.property(fc.array(line, { maxLength: 300, size: 'max' }), (lines) => {
    const header = after(lines) ?? '';
    validateHeaderValue('cookie', header);
    expect(header.split(';').length).toBeLessThanOrEqual(50);
  });
  await fc.assert(property, { seed: 15, numRuns: 50 });
});
