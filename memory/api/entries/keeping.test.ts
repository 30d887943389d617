// Earlier versions, retried writes, and the audit of changes.
import { expect } from 'vitest';
import { MAX } from '../../core/limits.ts';
import { callerAt, quiet, testApi } from '../../testing/api.ts';
import { test } from '../../testing/fixtures.ts';

test('an edit and an ingest keep the versions before them, up to a bound, until the entry is forgotten', async ({
  api,
}) => {
  const ada = api.as();
  const { id } = await ada.ingest('Text 1', { source: 'a.md' });
  await ada.edit(id, { revision: 1, content: 'Text 2', tags: ['two'] });
  await ada.ingest('Text 3', { source: 'a.md' });
  await ada.edit(id, { revision: 3, shared: true });
  const revisions = async () => (await ada.call(`entries/${id}/versions`)).items.map(({ revision }) => revision);
  expect(await revisions()).toEqual([2, 1]);
  expect(await ada.call(`entries/${id}/versions/2`)).toMatchObject({
    title: 'Manual',
    content: 'Text 2',
    tags: ['two'],
  });
  expect(await ada.find('1')).toEqual([]);

  for (let n = 0; n < MAX.versions + 2; n++) await ada.ingest(`Later ${n}`, { source: 'a.md' });
  expect(await revisions()).toEqual(Array.from({ length: MAX.versions }, (_, n) => MAX.versions + 5 - n));
  await ada.forget(id);
  expect(await api.db.versions.countDocuments({ entry: id })).toBe(0);
});

test('sharing an entry does not show what it held before', async ({ api }) => {
  const [ada, bob] = [api.as(), api.as()];
  const id = await ada.note('The salary is 90,000.');
  await ada.edit(id, { revision: 1, content: 'The salary is agreed.', shared: true });
  for (const path of ['versions', 'versions/1'])
    await expect(bob.call(`entries/${id}/${path}`)).rejects.toMatchObject({ status: 403 });
  await ada.forget(id);
});

test('a write that is sent again stores one entry, however the tries overlap', async ({ api }) => {
  const [ada, bob] = [api.as(), api.as()];
  const ids = await Promise.all(Array.from({ length: 10 }, () => ada.note('Use tabs.', { tags: ['style'] })));
  expect(new Set(ids).size).toBe(1);
  expect(await ada.find('tabs')).toEqual([ids[0]]);
  expect((await ada.ingest('Long text.')).id).toBe((await ada.ingest('Long text.')).id);

  const others = [await ada.note('Use tabs.'), await bob.note('Use tabs.', { tags: ['style'] })];
  await ada.edit(ids[0], { revision: 1, content: 'Use spaces.' });
  expect(new Set([ids[0], ...others, await ada.note('Use tabs.', { tags: ['style'] })]).size).toBe(4);
  expect(await ada.say('monday', 'Yes.')).not.toBe(await ada.say('monday', 'Yes.'));
});

test('each change and export leaves an audit line with no text in it, also when it is refused', async ({ mongod }) => {
  const lines = [];
  const log = { ...quiet, info: (fields) => fields.audit && lines.push(JSON.parse(JSON.stringify(fields))) };
  await using api = await testApi(mongod.uri('audit'), undefined, { log });
  const personId = 'a'.repeat(32);
  const [ada, bob] = [api.as(`team~${personId}`), api.as('bob')];
  const id = await ada.note('A secret.');
  await Promise.all([ada.read(id), ada.search('secret')]);
  await ada.edit(id, { revision: 1, shared: true });
  await bob.forget(id).catch(() => {});
  await callerAt(api.url, 'bob', 'wrong')
    .forget(id)
    .catch(() => {});
  await ada.export();
  await ada.forget(id);
  const byAda = { audit: true, workspace: 'team', personId, status: 200 };
  expect(lines).toEqual([
    { ...byAda, action: 'POST /api/notes', id, shared: false },
    { ...byAda, action: 'PATCH /api/entries/:id', id, shared: true },
    { audit: true, workspace: 'bob', action: 'DELETE /api/entries/:id', id, status: 403 },
    { audit: true, action: 'DELETE /api/entries/:id', id, status: 401 },
    { ...byAda, action: 'GET /api/export' },
    { ...byAda, action: 'DELETE /api/entries/:id', id },
  ]);
});
