import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { EventStream } from './event-stream.ts';

test('events come out as they went in, however long their lines and wherever the chunks end', async () => {
  const line = fc.string({ unit: fc.constantFrom('é', 'Ā', '0', ':', 'data: ', 'x😀'.repeat(1500)), maxLength: 8 });
  const event = fc.record({ comment: line, data: fc.array(line, { minLength: 1, maxLength: 2 }) });
  const sizes = fc.array(fc.constantFrom(1, 7, 4096, 5001), { minLength: 1 });
  await fc.assert(
    fc.property(
      fc.array(event, { maxLength: 3 }),
      fc.constantFrom('\n', '\r\n', '\r'),
      sizes,
      (events, end, chunks) => {
        const lines = events.flatMap(({ comment, data }) => [`:${comment}`, ...data.map((one) => `data: ${one}`), '']);
        const bytes = Buffer.from(lines.map((one) => one + end).join(''));
        const seen: string[] = [];
        const stream = new EventStream((data) => seen.push(String(data)));
        for (let at = 0, turn = 0; at < bytes.length;)
          stream.feed(bytes.subarray(at, (at += chunks[turn++ % chunks.length]!)));
        expect(seen).toEqual(events.map(({ data }) => data.join('\n')));
      },
    ),
    { seed: 9, numRuns: 200 },
  );
});

test('a keep-alive leaves nothing held, and a comment within an event does', () => {
  const stream = new EventStream(() => {});
  const states = [': ping\n\n', ': ping\r\n\r\n', 'data: a\n: ping\n'].map((text) => stream.feed(Buffer.from(text)));
  expect(states).toEqual(['between events', 'between events', undefined]);
});
