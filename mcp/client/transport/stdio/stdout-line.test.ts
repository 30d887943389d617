import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { outlineOf } from '../outline.ts';
import { readStdoutLine } from './stdout-line.ts';

const seeded = { seed: 2027, numRuns: 500 };
const words = fc.string({
  unit: fc.constantFrom('50%', '\r', '.', ' ', '[INFO]', '{ busy }', '\u001B[0m', '\uFEFF', 'é', '"', '{"level":1}'),
});
const shuffled = (members: object) =>
  fc.shuffledSubarray(Object.entries(members), { minLength: Object.keys(members).length }).map(Object.fromEntries);

test('a reply is found after any words, with its members in any order', async () => {
  const reply = fc.jsonValue().chain((value) => shuffled({ jsonrpc: '2.0', id: 7, result: { id: 8, value } }));
  await fc.assert(
    fc.property(words, reply, fc.constantFrom('', '\r'), (before, sent, after) => {
      const { messages, broken } = readStdoutLine(Buffer.from(before + JSON.stringify(sent) + after));
      expect([messages, broken]).toMatchObject([[{ type: 'reply', id: 7 }], undefined]);
    }),
    seeded,
  );
});

test('words alone are no message', async () => {
  await fc.assert(
    fc.property(words, (text) => {
      expect(readStdoutLine(Buffer.from(text))).toEqual({ messages: [], text: Buffer.from(text) });
    }),
    seeded,
  );
});

test('a request counts after a carriage return, and not where a server logs it', () => {
  const request = '{"jsonrpc":"2.0","id":1,"method":"roots/list"}';
  expect(readStdoutLine(Buffer.from(`50%\r\u001B[K${request}`)).messages).toMatchObject([{ type: 'question' }]);
  expect(readStdoutLine(Buffer.from(`Received: ${request}`)).messages).toEqual([]);
});

test('the ends of a long message give its id and its kind, with its members in any order', async () => {
  const long = { id: 8, method: 'inner', text: 'x'.repeat(2000), last: { id: 9 }, code: 1 };
  const kinds = [{ result: long }, { error: long }, { method: 'sampling/createMessage', params: long }];
  const message = fc
    .tuple(fc.constantFrom(...kinds), fc.constantFrom(7, '7', undefined))
    .chain(([kind, id]) => shuffled({ jsonrpc: '2.0', id, ...kind }));
  await fc.assert(
    fc.property(message, fc.constantFrom('', ' '), (sent, space) => {
      const bytes = Buffer.from(JSON.stringify(sent, null, space));
      expect(outlineOf(bytes, bytes)).toEqual({ id: JSON.stringify(sent.id), hasMethod: 'method' in sent });
    }),
    seeded,
  );
});
