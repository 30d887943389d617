import * as fc from 'fast-check';
import { MongoClient } from 'mongodb';
import { expect } from 'vitest';
import { MAX } from '../../core/limits.ts';
import { test } from '../../testing/fixtures.ts';
import { COMMON } from './search.ts';

test('one search covers all three kinds, with stemming, a snippet and the source', async ({ api }) => {
  const ada = api.as();
  const note = await ada.note('We are retrying failed payments.');
  const message = await ada.say('monday', 'It retried twice.');
  const text = `# Guide\nHello.\n## Faults\n${'Filler words. '.repeat(60)}The client retries with backoff. ${'More. '.repeat(60)}`;
  const { id } = await ada.ingest(text, { source: 'docs/guide.md' });
  await ada.note('Unrelated.');

  const results = await ada.search('retry');
  expect(results.map((hit) => hit.id).sort()).toEqual([id, message, note]);
  expect(results.find((hit) => hit.id === id)).toMatchObject({
    source: 'docs/guide.md',
    section: 'Guide > Faults',
    offset: text.indexOf('## Faults'),
    snippet: expect.stringMatching(/^….*The client retries with backoff.*…$/),
  });
});

test('identifiers, paths, accented and CJK text are found, whole or in part', async ({ api }) => {
  const ada = api.as();
  for (const [content, ...queries] of [
    ['Call getUserById() first.', 'getUserById', 'get_user_by_id', 'user'],
    ['Set MAX_POOL_SIZE=4.', 'MAX_POOL_SIZE', 'maxPoolSize', 'pool'],
    ['See src/billing/invoice.ts:42', 'src/billing/invoice.ts', 'invoice.ts', 'billing'],
    ['Le café de Zürich', 'cafe', 'ZURICH', 'cafe\u0301'],
    ['我们决定使用数据库存储会话', '数据库', '会话', '库'],
    ['キャッシュを無効にする', 'キャッシュ', 'ｷｬｯｼｭ', '無効'],
    ['데이터베이스를 선택했다', '데이터베이스'],
  ]) {
    const id = await ada.note(content!);
    for (const query of queries) expect(await ada.find(query), query).toEqual([id]);
  }
});

test('a rare word outranks common ones, a title outranks a mention, and an exact name outranks its parts', async ({
  api,
}) => {
  const ada = api.as();
  for (let n = 0; n < 30; n++) await ada.note(`The service config of service ${n} has a config file.`);
  const rare = await ada.note('Kafka was picked after a long talk about many other things that we could have used.');
  expect((await ada.find('which service config uses kafka'))[0]).toBe(rare);

  const titled = await ada.note('Decided on Friday.', { title: 'Sharding' });
  const mention = await ada.note('Sharding came up.');
  expect(await ada.find('sharding')).toEqual([titled, mention]);

  const exact = await ada.note('Beware of flushWriteQueue.');
  await ada.note('Flush the write queue.');
  expect((await ada.find('flushWriteQueue'))[0]).toBe(exact);
});

test('tags filter, and limit bounds the results, whose text is bounded too', async ({ api }) => {
  const ada = api.as();
  const both = await ada.note('deploy '.repeat(2000), { tags: ['web', 'prod'] });
  await ada.note('deploy', { tags: ['web'] });
  await ada.note('other', { tags: ['web', 'prod'] });
  await ada.note('deploy');
  const results = await ada.search('deploy', { tags: ['web', 'prod'] });
  expect(results.map(({ id }) => id)).toEqual([both]);
  expect(results[0].snippet.length).toBeLessThanOrEqual(MAX.snippet);
  expect(await ada.find('deploy', { limit: 2 })).toHaveLength(2);
  expect(await ada.find('deploy')).toHaveLength(3);
});

test('a query is text, never an operator or a pattern', async ({ api }) => {
  const ada = api.as();
  const id = await ada.note('Never push with --force.');
  for (const query of ['-force', 'push -force', '"force push"', '$force', '/force/']) {
    expect(await ada.find(query), query).toEqual([id]);
  }
  for (const query of ['.*', 'f.rce', 'pu*', '$where', '{"$ne":null}']) expect(await ada.find(query)).toEqual([]);
  await expect(ada.call('search', { body: { query: { $ne: '' } } })).rejects.toMatchObject({ status: 400 });
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: 'binary' }), async (noise) => {
      expect(await ada.find(`force ${noise}`)).toEqual([id]);
    }),
    { seed: 7, numRuns: 60 },
  );
});

test('stopping early gives the same first results as scoring everything', async ({ api }) => {
  const ada = api.as();
  const word = fc.nat(99).map((n) => `w${String.fromCharCode(97 + Math.floor(Math.sqrt(n)))}`);
  const text = fc.array(word, { minLength: 1, maxLength: 8 }).map((words) => words.join(' '));
  for (const content of await fc.sample(text, { seed: 7, numRuns: MAX.hits })) await ada.note(content);
  await fc.assert(
    fc.asyncProperty(text, async (query) => {
      expect(await ada.find(query, { limit: 2 })).toEqual((await ada.find(query, { limit: MAX.hits })).slice(0, 2));
    }),
    { seed: 7, numRuns: 30 },
  );
});

test('an old entry is found by common words together, or by its tag', async ({ api }) => {
  const ada = api.as();
  const old = await ada.note('alpha with beta', { tags: ['early'] });
  for (const word of ['alpha', 'beta', 'alpha', 'beta']) await ada.ingest(`# h\n${word}\n`.repeat(COMMON * 0.6));
  expect((await ada.find('alpha beta'))[0]).toBe(old);
  expect(await ada.find('alpha', { tags: ['early'] })).toEqual([old]);
});

test('common words are looked up together through the sparsest word, wherever it stands in the query', async ({
  api,
  mongod,
}) => {
  const ada = api.as();
  const old = await ada.note('dense with sparse');
  for (const word of ['sparse', 'dense', 'dense']) await ada.ingest(`# h\n${word}\n`.repeat(COMMON));
  await using client = new MongoClient(mongod.uri('memory'));
  await client.db().setProfilingLevel('all');
  for (const query of ['dense sparse', 'sparse dense']) expect((await ada.find(query))[0]).toBe(old);
  await client.db().setProfilingLevel('off');
  const [costliest] = await client.db().collection('system.profile').find().sort({ docsExamined: -1 }).toArray();
  expect(costliest.docsExamined).toBe(COMMON + 1);
});

test("another workspace's text has no effect on scores", async ({ api }) => {
  const [ada, bob] = [api.as(), api.as()];
  await ada.note('merger plans');
  const before = await ada.search('merger');
  await bob.note('merger');
  expect(await ada.search('merger')).toEqual(before);
});
