import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExact } from './exact.ts';
import { RawObject } from './raw.ts';
import { MAX_NESTING, NestingError, elementsOf, scanStats } from './scan.ts';
import { stringEnd } from './strings.ts';

const seeded = { seed: 2027, numRuns: 300 };
const awkward = fc.string({
  unit: fc.constantFrom('"', '\\', '{', '}', '[', ']', ',', ':', 'id', 'é', '😀', '\n', 'x'.repeat(31), 'x'.repeat(70)),
});
const value = fc.oneof(fc.jsonValue(), awkward, fc.array(awkward), fc.dictionary(awkward, awkward));
const object = fc.dictionary(fc.oneof(awkward, fc.constantFrom('id', 'result', 'method')), value);
const indent = fc.constantFrom('', ' ', '\t', '\r\n');
const asJson = (one: unknown) => JSON.parse(JSON.stringify(one));

test('finds the id and the result of a reply, wherever they stand and whatever the result holds', async () => {
  await fc.assert(
    fc.property(object, fc.nat(), fc.boolean(), indent, (result, id, idLast, space) => {
      const text = JSON.stringify(
        idLast ? { result, jsonrpc: '2.0', id } : { jsonrpc: '2.0', id, result },
        null,
        space,
      );
      const message = RawObject.scan(Buffer.from(text), 'result');
      expect(message.get('id')).toBe(id);
      expect(JSON.parse(message.object('result')!.toBuffer().toString())).toEqual(asJson(result));
    }),
    seeded,
  );
});

test('leaves the bytes of the members that an edit does not name', async () => {
  await fc.assert(
    fc.property(value, indent, (kept, space) => {
      const written = JSON.stringify(kept, null, space).replaceAll('é', String.raw`\u00e9`);
      const edited = RawObject.scan(Buffer.from(`{"gone":1,"kept":${written}}`)).with({ gone: undefined, added: [1] });
      expect(edited.toBuffer().toString()).toBe(`{"kept":${written},"added":[1]}`);
    }),
    seeded,
  );
});

test('refuses every reply that was cut short', async () => {
  await fc.assert(
    fc.property(object, fc.nat(), (result, cut) => {
      const whole = Buffer.from(JSON.stringify({ id: 1, result }));
      expect(() => RawObject.scan(whole.subarray(0, cut % whole.length), 'result')).toThrow(SyntaxError);
    }),
    seeded,
  );
});

test('splits an array into its elements', async () => {
  await fc.assert(
    fc.property(fc.array(value), indent, (values, space) => {
      const elements = elementsOf(Buffer.from(JSON.stringify(values, null, space)));
      expect(elements.map((bytes) => JSON.parse(bytes.toString()))).toEqual(asJson(values));
    }),
    seeded,
  );
});

test('finds the end of a string however dense its escapes are, and wherever it lies in memory', async () => {
  const unit = fc.constantFrom('"', '""', '\\', '\\"', '\n', 'é', 'x', '¢', 'ܢ', 'x'.repeat(70), 'a"'.repeat(1100));
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 120, size: 'max' }), fc.nat(7), (text, offset) => {
      const string = Buffer.from(`${' '.repeat(offset)}${JSON.stringify(text)}`).subarray(offset);
      expect(stringEnd(string, 1)).toBe(string.length - 1);
      expect(stringEnd(Buffer.concat([string, Buffer.from(',"a","b","c"')]), 1)).toBe(string.length - 1);
      expect(stringEnd(string.subarray(0, -1), 1)).toBe(string.length - 1);
    }),
    { ...seeded, numRuns: 2000 },
  );
});

test('scanStats counts nothing that is inside a string', () => {
  const text = String.raw`{"a":"[[[:1.0\":","a":[{"b":-1.5e-7}],"c":true}`;
  expect(scanStats(Buffer.from(text))).toEqual({ depth: 3, keys: 4, values: 5, inexact: false });
});

test('reads an escaped key as a parser does', () => {
  expect(RawObject.scan(Buffer.from(String.raw`{"\u0069d":7}`)).get('id')).toBe(7);
});

test('refuses nesting past the limit', () => {
  const nested = (depth: number) => Buffer.from(`{"a":${'['.repeat(depth)}${']'.repeat(depth)}}`);
  expect(RawObject.scan(nested(MAX_NESTING)).has('a')).toBe(true);
  expect(() => RawObject.scan(nested(MAX_NESTING + 1))).toThrow(NestingError);
});

test('every number keeps its digits through a parse and back', async () => {
  const number = fc.stringMatching(/^-?(0|[1-9]\d{0,22})(\.(0{0,8})\d{1,20})?([eE][-+]?\d{1,3})?$/);
  await fc.assert(
    fc.property(number, (digits) => {
      for (const text of [digits, `[${digits}]`, `{"a":${digits}}`, `[1,${digits}]`]) {
        expect(JSON.stringify(parseExact(text))).toBe(text);
      }
    }),
    { ...seeded, numRuns: 3000 },
  );
});
