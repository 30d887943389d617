import { Readable } from 'node:stream';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonLines, LineSplitter, readLines } from './lines.ts';
import { outlineOf } from '../mcp/client/transport/outline.ts';

function split(bytes: Buffer, cuts: number[], limit: number) {
  const seen: (string | number | undefined)[] = [];
  const lines = new LineSplitter(limit, {
    line: (line) => seen.push(line.toString()),
    overlong: (head, tail) => seen.push(Number(outlineOf(head, tail).id)),
  });
  const edges = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  for (const [at, edge] of edges.slice(1).entries()) lines.push(bytes.subarray(edges[at], edge));
  return seen;
}

test('gives the same lines however the bytes were cut into chunks', async () => {
  const line = fc.string({ unit: 'grapheme', minLength: 1 });
  await fc.assert(
    fc.property(fc.array(line), fc.array(fc.nat(), { maxLength: 40 }), (lines, cuts) => {
      expect(split(Buffer.from(lines.map((one) => `${one}\n`).join('')), cuts, 10_000)).toEqual(lines);
    }),
    { seed: 2027, numRuns: 300 },
  );
});

test('names the call that a line past the limit answers, and goes on with the next line', async () => {
  await fc.assert(
    fc.property(fc.nat(), fc.boolean(), fc.array(fc.nat(), { maxLength: 200 }), (id, idLast, cuts) => {
      const result = { id: 5, text: 'x'.repeat(2000), inner: { id: 6 } };
      const long = JSON.stringify(idLast ? { result, jsonrpc: '2.0', id } : { jsonrpc: '2.0', id, result });
      expect(split(Buffer.from(`before\n${long}\nafter\n`), cuts, 500)).toEqual(['before', id, 'after']);
    }),
    { seed: 2027, numRuns: 200 },
  );
});

const read = (chunks: Buffer[]) => Array.fromAsync(jsonLines(Readable.from(chunks)));

test('jsonLines gives values that are the same wherever the stream is cut', async () => {
  const values = fc.array(fc.record({ text: fc.string({ unit: 'grapheme' }) }, { noNullPrototype: true }));
  const property = fc.asyncProperty(values, fc.integer({ min: 1, max: 40 }), async (sent, size) => {
    const bytes = Buffer.from(sent.map((value) => `${JSON.stringify(value)}\n\n`).join(''));
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.subarray(at * size, (at + 1) * size),
    );
    expect(await read(chunks)).toEqual(sent);
  });
  await fc.assert(property, { seed: 1 });
});

test('jsonLines drops a last line that was cut off', async () => {
  expect(await read([Buffer.from('{"a":1}\n{"a"')])).toEqual([{ a: 1 }]);
});

test('readLines gives empty lines too, and on request a last line with no line break', async () => {
  const lines = (text: string) => Array.fromAsync(readLines(Readable.from([Buffer.from(text)]), { keepLast: true }));
  expect(await lines('a\n\nb')).toEqual(['a', '', 'b']);
  expect(await lines('a\n\nb\n')).toEqual(['a', '', 'b']);
});
