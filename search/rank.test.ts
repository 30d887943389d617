import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Collection } from './collection.ts';
import { normalized } from './models/embedder.ts';
import { rank } from './rank.ts';
import { vectorOf } from './vectors.ts';

const vector = (parts: number[]) => vectorOf(normalized(Float32Array.from(parts)));

test('among thousands of documents, the nearest is found although only a shortlist is scored exactly', async () => {
  const all = await fc.sample(
    fc.array(fc.noBias(fc.integer({ min: -100, max: 100 })), { minLength: 96, maxLength: 96 }),
    {
      seed: 19,
      numRuns: 4000,
    },
  );
  const collection = await Collection.of(all.map(() => ({ title: 'tool', body: '' })));
  collection.vectors.push(...all.map(vector));
  const scopes = [{ collection, documents: [...all.keys()] }];
  for (const wanted of [0, 1234, 3999]) {
    const near = vector(all[wanted].map((part, at) => part + all[7][at] / 2));
    expect((await rank('other words', near, scopes, 1))[0].document).toBe(wanted);
  }
});

test('documents outside the scope change no score', async () => {
  const scores = async (bodies: string[]) => {
    const collection = await Collection.of(bodies.map((body) => ({ title: '', body })));
    return (await rank('red apple', undefined, [{ collection, documents: [0, 1] }], 5)).map(({ document, score }) => [
      document,
      score,
    ]);
  };
  const own = ['a red car', 'an apple and a pear'];
  expect(await scores([...own, 'red', 'red red', 'red apple'])).toEqual(await scores(own));
});
