import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Collection } from './collection.ts';
import { normalized } from './models/embedder.ts';
import { best, score } from './rank.ts';
import { quantized, QueryVector } from './vectors.ts';
import { termsIn, weigh } from './weights.ts';

const unit = (parts: number[]) => normalized(Float32Array.from(parts));

function scopeOf(texts: string[], findable = texts.map(() => 1)) {
  const collection = new Collection();
  for (const text of texts) collection.add(weigh(termsIn(text), 20));
  return { collection, findable: Uint8Array.from(findable) };
}

test('among thousands of documents, the nearest is found although only a shortlist is scored exactly', async () => {
  const parts = fc.array(fc.noBias(fc.integer({ min: -100, max: 100 })), { minLength: 96, maxLength: 96 });
  const all = await fc.sample(parts, { seed: 19, numRuns: 8000 });
  const scope = scopeOf(all.map(() => 'tool'));
  for (const [at, one] of all.entries()) scope.collection.vectors.set(at, quantized(unit(one)));
  for (const wanted of [0, 1234, 7999]) {
    const vector = new QueryVector(unit(all[wanted].map((part, at) => part + all[7][at] / 2)));
    const [hit] = best(score({ text: 'other words', vector, wordsWeight: 1 }, [scope]), 1);
    expect(hit.document).toBe(wanted);
    const exact = unit(all[wanted]).reduce((sum, part, at) => sum + part * vector.parts[at], 0);
    expect(Math.abs(hit.score - exact)).toBeLessThan(0.01);
  }
});

test('documents outside the scope change no score', () => {
  const scores = (scope) => [...score({ text: 'red apple', wordsWeight: 1 }, [scope])[0].scores];
  const own = ['a red car', 'an apple and a pear'];
  expect(scores(scopeOf([...own, 'red', 'red apple'], [1, 1, 0, 0]))).toEqual([...scores(scopeOf(own)), 0, 0]);
});

test('the best are those that a full sort gives, with one part of each whole', async () => {
  const wholes = { of: ({ document }) => document % 7, compare: (a, b) => b.document - a.document };
  const holds = (all: number[], limit: number) => {
    const sorted = [...all.keys()].filter((at) => all[at] > 0).sort((a, b) => all[b] - all[a] || b - a);
    const expected = [...Map.groupBy(sorted, (at) => at % 7).values()].map(([first]) => first).slice(0, limit);
    const hits = best([{ scope: scopeOf([]), scores: Float32Array.from(all) }], limit, wholes);
    expect(hits.map(({ document }) => document)).toEqual(expected);
  };
  await fc.assert(fc.asyncProperty(fc.array(fc.nat(5), { size: 'medium' }), fc.integer({ min: 1, max: 9 }), holds), {
    seed: 19,
  });
});
