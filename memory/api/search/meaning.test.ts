// Search with the real default model. The notes and questions are model-labelled.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MongoClient } from 'mongodb';
import { expect } from 'vitest';
import { DEFAULT_MODEL } from '../../../search/models/download.ts';
import { startModel } from '../../../search/models/thread.ts';
import { folderOf, isFetched } from '../../../search/testing/models.ts';
import { testApi } from '../../testing/api.ts';
import { test as withMongod } from '../../testing/fixtures.ts';
import { dropUnusedIndexes } from '../maintenance/sweep.ts';

const test = withMongod.skipIf(!isFetched(DEFAULT_MODEL));
const model = { digest: 'default', open: () => startModel(folderOf(DEFAULT_MODEL)) };
const drained = (who) =>
  expect.poll(() => who.call('backlog'), { timeout: 30_000 }).toEqual({ chunks: 0, hasModel: true });

const ASKED = {
  'Orders are kept in Postgres, because reports need SQL joins.': 'which database do we use?',
  'Customers are charged by credit card through Stripe.': 'how do we take payments',
  'The API answers 429 after 100 requests in a minute.': 'is there throttling on endpoints',
  'Passwords are hashed with argon2 before they are stored.': 'how are login credentials protected',
  'New versions go out on Tuesday mornings, never on a Friday.': 'what day do we release',
  'Photos are shrunk to thumbnails on upload.': 'image resizing',
  'The office dog is allergic to chicken.': 'what can the puppy not eat',
  'All screens must be translated into French and German.': 'which languages does the app support',
  'Staff get thirty days of paid holiday a year.': 'vacation policy for employees',
  'The nightly job copies the disks to a bucket, so that they can be restored.': 'do we have backups',
  'Use pnpm, since npm takes minutes to install dependencies.': 'which package manager',
  'When the site is down, phone whoever is on call.': 'who to contact in an outage',
};

test('a question in other words finds its note, also right after the note was stored', async ({ mongod }) => {
  await using api = await testApi(mongod.uri('asked'), undefined, { model });
  const [ada, ids] = [api.as(), new Map()];
  for (const [note, question] of Object.entries(ASKED)) ids.set(question, await ada.note(note));
  const missed = [];
  for (const [question, id] of ids) if (!(await ada.find(question, { limit: 3 })).includes(id)) missed.push(question);
  // The default model is small, and does not tie throttling to a count of requests.
  expect(missed).toEqual(['is there throttling on endpoints']);
  expect(await ada.call('search', { body: { query: 'xylophone' } })).toEqual({ results: [], more: false });
});

test('what was stored with no model shows as a backlog, and is embedded after a restart and after a change of model', async ({
  mongod,
}) => {
  const uri = mongod.uri('backlog');
  await using without = await testApi(uri);
  const { id } = await without.as('ada').ingest('# Pets\nThe dog sleeps.\n'.repeat(300));
  expect(await without.as('ada').call('backlog')).toEqual({ chunks: 300, hasModel: false });
  expect(await without.as('bob').call('backlog')).toMatchObject({ chunks: 0 });
  expect(await without.as('ada').call('search', { body: { query: 'dog' } })).toMatchObject({
    results: [{ id }],
    note: expect.stringContaining('words alone'),
  });
  expect(await without.as('ada').find('puppy')).toEqual([]);

  for (const digest of ['first', 'second']) {
    await using api = await testApi(uri, undefined, { model: { ...model, digest } });
    await drained(api.as('ada'));
    expect(await api.as('ada').find('puppy')).toEqual([id]);
    expect(await api.db.chunks.distinct('model')).toEqual([digest]);
  }
});

test("private entries change nothing in another's results", async ({ mongod }) => {
  await using api = await testApi(mongod.uri('apart'), undefined, { model });
  const [ada, bob] = [api.as(), api.as()];
  for (const note of Object.keys(ASKED)) await ada.note(note);
  const results = () => ada.call('search', { body: { query: 'the database of orders' } });
  const before = await results();
  await bob.ingest('# Orders\nThe database of orders.\n'.repeat(200));
  expect(await results()).toEqual(before);
  await drained(bob);
  expect(await results()).toEqual(before);
});

test('a database of release 0.1.0 is embedded by itself, and loses the indexes that only that release used', async ({
  mongod,
}) => {
  await using client = new MongoClient(mongod.uri('first'));
  const lines = readFileSync(join(import.meta.dirname, '../../testing/database-v1.jsonl'), 'utf8')
    .trim()
    .split('\n');
  for (const { collection, record } of lines.map((line) => JSON.parse(line)))
    await client.db().collection(collection).insertOne(record);
  for (const field of ['terms', 'tags'])
    await client
      .db()
      .collection('chunks')
      .createIndex({ space: 1, [field]: 1, updatedAt: -1, _id: 1 });

  await using api = await testApi(mongod.uri('first'), undefined, { model });
  await drained(api.as('team'));
  expect(await api.as('team').find('recovery')).not.toEqual([]);
  await dropUnusedIndexes(api.db);
  expect(Object.keys(await api.db.chunks.indexInformation()).sort()).toEqual(['_id_', 'entry_1', 'model_1', 'space_1']);
});
