// Listing entries by tag, with conversations folded, and a conversation from its middle.
import { expect } from 'vitest';
import { test } from '../../testing/fixtures.ts';

const ids = ({ items }) => items.map(({ id }) => id);

test("folding lists each of one's conversations once over all pages, and each shared message of another", async ({
  api,
}) => {
  const [ada, bob] = [api.as(), api.as()];
  await ada.say('long', 'One');
  const note = await ada.note('Between');
  const short = await ada.say('short', 'Alone');
  await ada.say('long', 'Two');
  const latest = await ada.say('long', 'Three');
  const offered = [await bob.say('long', 'Offered'), await bob.say('long', 'Offered too')];
  await bob.say('long', 'Private');
  for (const id of offered) await bob.edit(id, { revision: 1, shared: true });

  const listed = [];
  let cursor;
  do {
    const page = await ada.call('entries', { query: { fold: 'true', limit: 2, cursor } });
    listed.push(...page.items.map(({ id, messages }) => [id, messages]));
    cursor = page.cursor;
  } while (cursor);
  expect(listed).toEqual([
    [offered[1], 1],
    [offered[0], 1],
    [latest, 3],
    [short, 1],
    [note, undefined],
  ]);
  expect(ids(await ada.call('entries?fold=true&kind=note'))).toEqual([note]);
  for (const id of offered) await bob.forget(id);
});

test('a list keeps to the entries that have every tag', async ({ api }) => {
  const ada = api.as();
  const both = await ada.note('Both', { tags: ['a,b', 'c'] });
  const one = await ada.note('One', { tags: ['c'] });
  await api.as().note('Private', { tags: ['c'] });
  expect(ids(await ada.call('entries?tag=c'))).toEqual([one, both]);
  expect(ids(await ada.call('entries?tag=c&tag=a,b'))).toEqual([both]);
});

test('a conversation is read around a message, and from there to both ends', async ({ api }) => {
  const ada = api.as();
  const said: string[] = [];
  for (let n = 0; n < 9; n++) said.push(await ada.say('talk', `Message ${n}`));
  const read = (query: object, who = ada) => who.call('episodes', { query: { sessionId: 'talk', limit: 3, ...query } });

  const middle = await read({ around: said[5] });
  const before = await read({ before: middle.earlier });
  const first = await read({ before: before.earlier });
  expect([first, before, middle, await read({ cursor: middle.cursor })].flatMap(ids)).toEqual(said);
  expect([ids(middle), first.earlier]).toEqual([said.slice(4, 7), undefined]);
  expect(ids(await read({ cursor: before.cursor }))).toEqual(ids(middle));
  expect(await read({ around: said[1] })).not.toHaveProperty('earlier');

  expect(await read({ around: said[5] }, api.as())).toEqual({ items: [] });
  await ada.forget(said[5]!);
  expect(ids(await read({ around: said[5] }))).toEqual(said.slice(0, 3));
  await expect(read({ around: said[1], cursor: middle.cursor })).rejects.toThrow('only one of');
});
