import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { RawObject } from './raw.ts';

function accepts(read: () => unknown) {
  try {
    read();
    return true;
  } catch (error) {
    expect(error).toBeInstanceOf(SyntaxError);
    return false;
  }
}

test('a value is accepted exactly when JSON.parse accepts it, whatever is put in or cut out', async () => {
  const pieces = [
    ...'"\\,:[]{}0-+.eEu \n\t\u0000\u001f!#é'.split(''),
    'NaN',
    'true',
    '\\u12',
    '\\u00e9',
    'x'.repeat(9),
    '',
  ];
  const json = fc.oneof(fc.json(), fc.json({ stringUnit: 'binary' }), fc.double().map(String));
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...pieces)), { maxLength: 2 });
  await fc.assert(
    fc.property(json, edits, (valid, changes) => {
      const characters = changes.reduce(
        (text, [at, cut, piece]) => text.toSpliced(at % (text.length + 1), cut, piece),
        Array.from(valid),
      );
      const text = `{"a":[${characters.join('')}]}`;
      expect(accepts(() => RawObject.validate(Buffer.from(text)))).toBe(accepts(() => JSON.parse(text)));
    }),
    { seed: 2027, numRuns: 10_000 },
  );
});

test('every byte is accepted or refused correctly at every place in a long string', () => {
  for (let byte = 0; byte < 256; byte++) {
    for (let at = 0; at < 40; at++) {
      const bytes = Buffer.from(`{"a":"${'x'.repeat(40)}"}`).fill(byte, 6 + at, 7 + at);
      expect(accepts(() => RawObject.validate(bytes))).toBe(accepts(() => JSON.parse(bytes.toString())));
    }
  }
});

test('a long string that is dense in escapes is accepted exactly when JSON.parse accepts it', async () => {
  const pieces = fc.array(fc.constantFrom('a', 'n', 'é', '\\\\', '\\"', '\\n', '\\u005c'), {
    minLength: 20,
    size: 'medium',
  });
  const holds = (valid: string[], at: number, piece: string) => {
    const text = `{"a":"${valid.toSpliced(at % valid.length, 0, piece).join('')}","b":"${'x'.repeat(16)}"}`;
    expect(accepts(() => RawObject.validate(Buffer.from(text)))).toBe(accepts(() => JSON.parse(text)));
  };
  const piece = fc.constantFrom('', '\\', '"', '\n', '\\a', '\\u00', '","c":"');
  await fc.assert(fc.property(pieces, fc.nat(), piece, holds), { seed: 22, numRuns: 5000 });
});
