// Deleting leaves nothing behind, through the built command on a real MongoDB.
import { expect } from 'vitest';
import { cortex, runCortex } from '../../../testing/cortex.ts';
import { callerAt, testApi } from '../../testing/api.ts';
import { test } from '../../testing/fixtures.ts';

const slow = { timeout: 90_000 };
const GONE = `note_${'0'.repeat(20)}`;
const relationId = (digit: number) => `rel_${String(digit).repeat(20)}`;

async function startApi(uri: string) {
  const run = runCortex(['memory', 'api', '--port=0', `--mongodb-uri=${uri}`]);
  const [, url] = await run.says(/"url":"(http:[^"]+)"/);
  await expect.poll(async () => (await fetch(`${url}/readyz`)).status, { timeout: 30_000 }).toBe(200);
  return { ...run, as: (workspace: string) => callerAt(url!, workspace) };
}

test('a relation that is made or imported while an end is forgotten does not outlive it', slow, async ({ mongod }) => {
  await using store = await testApi(mongod.uri('race'));
  await using api = await startApi(mongod.uri('race'));
  const ada = api.as('ada');
  const imported = (from: string, to: string) =>
    [
      { format: 'cortex-memory', version: 1 },
      { record: 'relation', from, to, type: 'is' },
      { record: 'end', records: 1 },
    ]
      .map((line) => JSON.stringify(line))
      .join('\n');
  for (let round = 0; round < 40; round++) {
    const [from, to] = await Promise.all([ada.note('from'), ada.note('to')]);
    const related = ada.relate(from, to).catch((error) => expect(error.status).toBe(404));
    await Promise.all([related, ada.import(imported(from, to)), ada.forget(round % 2 ? from : to)]);
  }
  expect(await store.db.relations.countDocuments()).toBe(0);
});

test('relations with a missing end go at the next start, and can be deleted before it', slow, async ({ mongod }) => {
  await using store = await testApi(mongod.uri('dangling'));
  const [one, other] = [await store.as('ada').note('one'), await store.as('ada').note('other')];
  const whole = await store.as('ada').relate(one, other);
  const dangle = () =>
    store.db.relations.insertMany([
      { _id: relationId(1), from: one, to: GONE, type: 'cites' },
      { _id: relationId(2), from: GONE, to: one, type: 'cites' },
    ]);
  const left = () => store.db.relations.distinct('_id');
  await dangle();
  await using api = await startApi(mongod.uri('dangling'));
  await expect.poll(left, { timeout: 20_000 }).toEqual([whole.id]);

  await dangle();
  const unlink = (workspace: string, id: string) => api.as(workspace).call(`relations/${id}`, { method: 'DELETE' });
  await expect(unlink('bob', relationId(1))).rejects.toMatchObject({ status: 404 });
  await unlink('ada', relationId(1));
  await unlink('ada', relationId(2));
  expect(await left()).toEqual([whole.id]);
});

test('a workspace can delete its relation to an entry that is no longer shared', slow, async ({ mongod }) => {
  await using api = await startApi(mongod.uri('unshared'));
  const [ada, bob] = [api.as('ada'), api.as('bob')];
  const open = await ada.note('open', { shared: true });
  const { id } = await bob.relate(await bob.note('mine'), open);
  await ada.edit(open, { revision: 1, shared: false });
  await bob.call(`relations/${id}`, { method: 'DELETE' });
  expect(await bob.export()).not.toContain(id);
});

test(
  "erase takes all that a workspace owns and the relations to it, and nothing of another's",
  slow,
  async ({ api, mongod }) => {
    const [ada, bob] = [api.as('ada'), api.as('bob')];
    const [open, own] = [await ada.note('quince', { shared: true }), await bob.note('quince', { shared: true })];
    await Promise.all([bob.relate(own, open), ada.relate(open, own), ada.say('talk', 'quince')]);
    // These entries are more than one transaction takes.
    for (const source of ['a', 'b', 'c']) await ada.ingest('quince '.repeat(40_000), { source });
    const kept = await bob.relate(own, own);
    const erase = (...args: string[]) => cortex(['memory', 'erase', `--mongodb-uri=${mongod.uri('memory')}`, ...args]);
    const counted = { code: 0, output: '{"entries":5,"shared":1}\n' };
    expect([await erase('ada', '--dry-run'), await erase('ada')]).toEqual([counted, counted]);
    expect(await api.db.entries.distinct('_id')).toEqual([own]);
    expect(await api.db.chunks.distinct('entry')).toEqual([own]);
    expect(await api.db.relations.distinct('_id')).toEqual([kept.id]);
    expect(await erase('*')).toEqual({ code: 1, output: 'cortex: "*" is not the name of a workspace\n' });
  },
);
