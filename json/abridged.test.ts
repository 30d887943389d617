import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Abridged } from './abridged.ts';
import { RawObject } from './raw.ts';

const PIECES = ['a', 'é', '😀', '\\\\', '\\"', '\\n', '\\u00e9', '\\ud83d\\ude00', ':', '{'];
const unit = fc.array(fc.constantFrom(...PIECES), { minLength: 1 }).map((pieces) => pieces.join(''));
const literal = fc
  .tuple(unit, fc.boolean())
  .map(([text, isLong]) => `"${text.repeat(isLong ? 40_000 / text.length : 1)}"`);
const document = fc
  .array(literal, { minLength: 5, maxLength: 5 })
  .map(([a, b, c, d, e]) => `{"2":${a},"in":{${b} :[${c},1],"__proto__":${d}},"1":${e}}`);

test('wherever a string is cut, the value reads as the whole text does, and each member finds its whole text', async () => {
  const holds = (text: string) => {
    const abridged = new Abridged(Buffer.from(text));
    const value = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(abridged.bytes));
    abridged.restore(value);
    expect(JSON.stringify(value) === JSON.stringify(JSON.parse(text))).toBe(true);
    const [short, whole] = [abridged.bytes, Buffer.from(text)].map((bytes) => RawObject.scan(bytes));
    for (const key of ['2', 'in', '1']) expect(abridged.wholeOf(short.bytes(key)).equals(whole.bytes(key))).toBe(true);
  };
  await fc.assert(fc.property(document, holds), { seed: 22, numRuns: 100 });
});

test('a long string is cut, and a fault in the part that is cut is still found', () => {
  const long = 'a'.repeat(100_000);
  expect(new Abridged(Buffer.from(`["${long}"]`)).bytes.length).toBeLessThan(10_000);
  for (const fault of ['\n"]', '\\x"]', '\\u12"]', ''])
    expect(() => new Abridged(Buffer.from(`["${long}${fault}`))).toThrow('at byte 100002');
});
