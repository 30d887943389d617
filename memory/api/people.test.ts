// A person's private entries are their own, and what a workspace stored stays the workspace's.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SignJWT } from 'jose';
import { MongoClient } from 'mongodb';
import { expect } from 'vitest';
import { cortex } from '../../testing/cortex.ts';
import { callerAt, CREDENTIAL, testApi, type TestApi } from '../testing/api.ts';
import { test } from '../testing/fixtures.ts';

const [ADA, BOB] = ['a'.repeat(32), 'b'.repeat(32)];
const NOT_FOUND = { status: 404 };

const membersOf = (api: TestApi, workspace: string) => ({
  token: api.as(workspace),
  ada: api.as(`${workspace}~${ADA}`),
  bob: api.as(`${workspace}~${BOB}`),
});

// The first release wrote these files. They must never be edited.
const written = (name: string) => readFileSync(join(import.meta.dirname, '../testing', name), 'utf8');

test('nothing that a person stores in private changes any answer to another', async ({ api }) => {
  const { token, ada, bob } = membersOf(api, 'quiet');
  const { id: manual } = await token.ingest('The cache expires.', { source: 'manual.md' });
  await bob.relate(await bob.note('My cache is warm.', { tags: ['x'] }), manual);
  await bob.say('monday', 'Is the cache warm?');
  const others = [token, bob, api.as(`elsewhere~${ADA}`)];
  const answers = () =>
    Promise.all(
      others.flatMap((who) => [
        who.search('cache expires'),
        who.search('cache', { tags: ['x'] }),
        who.call('entries'),
        who.call('conversations'),
        who.call('episodes', { query: { sessionId: 'monday' } }),
        who.export(),
        ...[who.graph(manual), who.read(manual)].map((answer) => answer.catch(String)),
      ]),
    );
  const before = await answers();

  const note = await ada.note('The cache expires too soon.', { tags: ['x'] });
  const document = await ada.ingest('The cache is mine.', { source: 'manual.md' });
  const message = await ada.say('monday', 'The cache expires.');
  const relation = await ada.relate(note, manual);
  await expect(ada.relate(manual, note)).rejects.toThrow('the other way round');
  expect(new Set(await ada.find('cache'))).toEqual(new Set([manual, note, document.id, message]));
  expect(await ada.read(note)).toMatchObject({ owner: 'quiet', person: ADA, shared: false });
  expect(await ada.ingest('It is still mine.', { source: 'manual.md' })).toMatchObject({ id: document.id });

  for (const who of others) {
    const tries = [
      () => who.read(note),
      () => who.graph(note),
      () => who.edit(note, { revision: 1, shared: true }),
      () => who.forget(note),
      () => who.relate(note, manual),
      () => who.call(`relations/${relation.id}`, { method: 'DELETE' }),
    ];
    for (const attempt of tries) await expect(attempt()).rejects.toMatchObject(NOT_FOUND);
  }
  expect(await answers()).toEqual(before);
});

test("only the person changes what they have shared, and an edit leaves the workspace's entry the workspace's", async ({
  api,
}) => {
  const { token, ada, bob } = membersOf(api, 'sharing');
  const [own, common] = [await ada.note('Mine.', { shared: true }), await token.note('Ours.')];
  for (const who of [token, bob]) {
    expect(await who.read(own)).toMatchObject({ content: 'Mine.' });
    await expect(who.forget(own)).rejects.toMatchObject({ status: 403 });
  }
  await ada.edit(own, { revision: 1, shared: false });
  await expect(bob.read(own)).rejects.toMatchObject(NOT_FOUND);
  await ada.edit(common, { revision: 1, content: 'Still ours.' });
  expect(await token.read(common)).toMatchObject({ content: 'Still ours.' });
});

test("the dashboard's pass says who the person is, and no header beside it does", async ({ api }) => {
  const note = await membersOf(api, 'web').ada.note('Mine.');
  const withPass = async (person?: unknown) => {
    const pass = new SignJWT({ sub: 'web', aud: 'memory', tools: ['recall'], person }).setExpirationTime('1m');
    const token = await pass.setProtectedHeader({ alg: 'HS256' }).sign(Buffer.from(CREDENTIAL));
    return callerAt(api.url, `web~${ADA}`, token).read(note);
  };
  expect(await withPass(ADA)).toMatchObject({ id: note });
  for (const person of [BOB, undefined]) await expect(withPass(person)).rejects.toMatchObject(NOT_FOUND);
  for (const person of ['', '*', 7]) await expect(withPass(person)).rejects.toMatchObject({ status: 401 });
});

test('a backup keeps each entry with its person, and an erase takes one person or all', async ({ mongod }) => {
  await using api = await testApi(mongod.uri('live'));
  await using restored = await testApi(mongod.uri('restored'));
  const run = async (database: string, args: string[], input?: string) =>
    (await cortex(['memory', ...args, '--mongodb-uri', mongod.uri(database)], input)).output;
  const { token, ada, bob } = membersOf(api, 'team');
  const [common, ofAda, ofBob] = [await token.note('plan'), await ada.note('plan'), await bob.note('plan')];
  const kept = await api.as(`team-2~${ADA}`).note('plan');
  await ada.relate(ofAda, common);

  const backup = await run('live', ['export', '--workspace=team']);
  expect(await run('restored', ['import', '-', '--workspace=new'], backup)).toMatch('Added 4 records, and skipped 0');
  const moved = membersOf(restored, 'new');
  expect(await moved.token.find('plan')).toEqual([common]);
  expect((await moved.bob.find('plan')).sort()).toEqual([common, ofBob].sort());
  expect((await moved.ada.graph(common)).relations).toHaveLength(1);

  const own = await run('live', ['export', '--workspace=team', `--person=${BOB}`]);
  expect(await run('live', ['erase', 'team', `--person=${BOB}`])).toMatch('"entries":1');
  expect((await token.import(own)).message).toMatch("Line 2: this is a person's entry");
  expect(await bob.import(own)).toEqual({ added: 1, skipped: 0 });
  expect(await token.find('plan')).toEqual([common]);

  const query = { uid: 'next', createdBy: new Date(Date.now() + 1).toISOString(), isNew: 'true' };
  expect(await token.call('owners/team/inheritance', { query })).toEqual({ entries: 3 });
  expect(await run('live', ['erase', 'team'])).toMatch('"entries":3');
  expect([await api.db.entries.distinct('_id'), await api.db.chunks.distinct('entry')]).toEqual([[kept], [kept]]);
});

test("a database of version 1 stays its workspace's, and keeps that version until a person writes", async ({
  mongod,
}) => {
  await using client = new MongoClient(mongod.uri('first'));
  const lines = written('database-v1.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  for (const { collection, record } of lines) await client.db().collection(collection).insertOne(record);
  await using api = await testApi(mongod.uri('first'));
  const { token, ada, bob } = membersOf(api, 'team');

  const entries = lines.filter(({ collection }) => collection === 'entries').map(({ record }) => record);
  expect(entries).toHaveLength(4);
  for (const who of [token, ada, bob]) {
    expect(await who.find('restore')).toHaveLength(4);
    for (const { _id, space: _space, ...fields } of entries)
      expect(await who.read(_id)).toEqual({ id: _id, ...fields });
    expect((await who.call('conversations')).items).toMatchObject([{ sessionId: 'monday', messages: 1 }]);
    expect((await who.graph((await who.find('monthly'))[0]!)).relations).toMatchObject([{ type: 'follows' }]);
  }
  expect(await api.as(`other~${ADA}`).find('restore')).toHaveLength(1);

  const version = async () => (await api.db.meta.findOne({ _id: 'schema' }))?.version;
  await token.note('x');
  expect(await version()).toBe(1);
  await Promise.all([ada.note('x'), bob.note('x')]);
  expect(await version()).toBe(2);
});

test("an export of version 1 is seen by its workspace's token and people", async ({ mongod }) => {
  await cortex(['memory', 'import', '-', '--mongodb-uri', mongod.uri('exported')], written('export-v1.jsonl'));
  await using api = await testApi(mongod.uri('exported'));
  for (const who of Object.values(membersOf(api, 'ada'))) expect(await who.find('restore')).toHaveLength(3);
});
