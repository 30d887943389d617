import * as fc from 'fast-check';
import { expect } from 'vitest';
import { MAX } from '../../core/limits.ts';
import { testApi } from '../../testing/api.ts';
import { test } from '../../testing/fixtures.ts';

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

test('a small limit gives the first results of a large one', async ({ api }) => {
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

test('an old best match is found behind thousands of newer ones', async ({ api }) => {
  const ada = api.as();
  const old = await ada.note('Alpha it is, alpha.', { title: 'Alpha', tags: ['early'] });
  for (let n = 0; n < 2; n++) await ada.ingest(`# h${n}\nalpha and other words\n`.repeat(1500));
  expect((await ada.find('alpha'))[0]).toBe(old);
  expect(await ada.find('words alpha', { tags: ['early'] })).toEqual([old]);
});

test('a plural or a version of a name is found by the name', async ({ api }) => {
  const ada = api.as();
  const [tokens, login] = [await ada.note('JWTs expire hourly.'), await ada.note('We log in with OAuth2.')];
  const cards = await ada.note('Two GPUs are enough.');
  expect([await ada.find('JWT'), await ada.find('oauth'), await ada.find('gpu')]).toEqual([[tokens], [login], [cards]]);
});

test('a kind filters, an id finds its entry, and results go on past the first page', async ({ api }) => {
  const ada = api.as();
  const notes: string[] = [];
  for (let n = 0; n < 30; n++) notes.push(await ada.note(`Pager duty ${n}`));
  const [message, mention] = [await ada.say('monday', 'Pager duty'), await ada.note(`See ${notes[3]}.`)];
  expect(await ada.find('pager', { kind: 'episode' })).toEqual([message]);
  expect(await ada.find(` ${notes[3]} `, { limit: 2 })).toEqual([notes[3], mention]);
  expect(await api.as().find(notes[3])).toEqual([]);
  const page = (skip: number) => ada.call('search', { body: { query: 'pager', kind: 'note', limit: 25, skip } });
  const pages = [await page(0), await page(25)];
  expect(pages.map(({ more }) => more)).toEqual([true, false]);
  expect(pages.flatMap(({ results }) => results.map(({ id }) => id))).toEqual(notes.toReversed());
});

test('a reply is found by the words of its question, in its own conversation and until that is forgotten', async ({
  api,
}) => {
  const ada = api.as();
  const question = await ada.say('monday', `Which region do we deploy to? ${'Some background. '.repeat(400)}`);
  await ada.say('tuesday', 'Good morning.');
  const reply = await ada.say('monday', 'Frankfurt, as before.', 'assistant');
  expect(await ada.find('deploy region')).toEqual([question, reply]);
  await ada.forget(question);
  expect(await ada.find('deploy region')).toEqual([]);
});

test('a snippet is plain text, in which names keep their signs', async ({ api }) => {
  const ada = api.as();
  await ada.ingest(
    '---\ntitle: T\n---\n# Plan\n<!-- draft -->\n\n| a | b |\n|---|---|\n| **bold** | [link](http://x) |\n\n- `Vec<T>` in __init__.py, Map<K>',
  );
  expect((await ada.search('bold'))[0].snippet).toBe('a b bold link Vec<T> in __init__.py, Map<K>');
  const literal = String.raw`src/**/*.ts and test/**/*.ts, 2*3*4, \\nas\_old, <dependency>zebra</dependency>`;
  await ada.note(`## Paths\n**Mind** ${literal}`);
  expect((await ada.search('zebra'))[0].snippet).toBe(`Paths Mind ${literal}`);
});

test('what one replica has acknowledged, another finds at once', async ({ api, mongod }) => {
  await using other = await testApi(mongod.uri('memory'));
  const [here, there, busy] = [api.as('replicas'), other.as('replicas'), api.as()];
  for (let n = 0; n < 20; n++) {
    await busy.ingest(`# h\nnoise ${n}\n`.repeat(100));
    const id = await here.note(`zebra${'x'.repeat(n)}`);
    expect(await there.find(`zebra${'x'.repeat(n)}`)).toEqual([id]);
    await here.edit(id, { revision: 1, content: 'gone' });
    expect(await there.find(`zebra${'x'.repeat(n)}`)).toEqual([]);
  }
});

test('spaces take turns in a small memory, and one that cannot fit names the cause', async ({ mongod }) => {
  await using small = await testApi(mongod.uri('small'), undefined, { indexBytes: 300_000 });
  const all = [small.as(), small.as(), small.as()];
  for (const one of all) await one.ingest('# h\nsome text\n'.repeat(600));
  for (const one of [...all, ...all]) expect(await one.find('text')).toHaveLength(1);
  const large = small.as();
  await large.ingest('# h\nsome text\n'.repeat(2000), { shared: true });
  const search = async (who) => who.call('search', { body: { query: 'text' } });
  await expect.poll(async () => (await search(large)).note).toMatch('Raise the memory limit');
  expect((await Promise.all(all.map(search))).map(({ results }) => results.length)).toEqual([1, 1, 1]);
});

test("another workspace's text has no effect on scores", async ({ api }) => {
  const [ada, bob] = [api.as(), api.as()];
  await ada.note('merger plans');
  const before = await ada.search('merger');
  await bob.note('merger');
  expect(await ada.search('merger')).toEqual(before);
});
