import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect } from 'vitest';
import { cortex } from '../../../testing/cortex.ts';
import { MAX } from '../../core/limits.ts';
import { CREDENTIAL, testApi, type TestApi } from '../../testing/api.ts';
import { test } from '../../testing/fixtures.ts';

// An export that the first release wrote. The file must never be edited.
const V1 = readFileSync(join(import.meta.dirname, '../../testing/export-v1.jsonl'), 'utf8');

test(
  'an export imported into an empty database gives the same answers',
  { timeout: 90_000 },
  async ({ api, mongod }) => {
    const [ada, bob] = [api.as('ada'), api.as('bob')];
    const noise = await fc.sample(fc.string({ unit: 'binary' }), { seed: 7, numRuns: 12 });
    const manual = (
      await ada.ingest('# Cache\r\nIt expires.\u2028\n# 数据库\ncache\0', { source: 'm.md', shared: true })
    ).id;
    for (const [index, text] of noise.entries()) {
      const who = index % 2 ? ada : bob;
      await who.relate(await who.note(`cache ${text}`, { tags: [`t${index % 3}`], shared: index % 3 === 0 }), manual);
      await who.say(`talk ${index % 3}`, `${text} expired`);
    }
    const answers = (from: TestApi) =>
      Promise.all(
        [from.as('ada'), from.as('bob')].flatMap((who) => [
          ...['cache', 'expiring cache', '数据'].map((query) => who.search(query)),
          who.search('cache', { tags: ['t0'] }),
          who.graph(manual),
          who.read(manual),
          who.call('entries'),
          who.call('conversations'),
          who.export().then((text) =>
            text
              .trim()
              .split('\n')
              .map((line) => JSON.parse(line)),
          ),
        ]),
      );

    const { output } = await cortex(['memory', 'export', '--mongodb-uri', mongod.uri('memory')]);
    const restore = () => cortex(['memory', 'import', '-', '--mongodb-uri', mongod.uri('restored')], output);
    expect(await restore()).toEqual({ code: 0, output: 'Added 37 records, and skipped 0.\n' });
    await using restored = await testApi(mongod.uri('restored'));
    expect(await answers(restored)).toEqual(await answers(api));
    expect((await restore()).output).toMatch('Added 0 records, and skipped 37.');
  },
);

test('a version 1 export opens, as the workspace that imports it, and cannot take over what is there', async ({
  api,
}) => {
  const [carol, dan] = [api.as('carol'), api.as('dan')];
  expect(await carol.import(V1)).toEqual({ added: 4, skipped: 0 });
  expect((await carol.search('restore')).map(({ owner }) => owner)).toEqual(['carol', 'carol', 'carol']);
  expect(await dan.import(V1.replace('follows', 'forged'))).toEqual({ added: 4, skipped: 0 });
  expect(await dan.import(V1.replace('follows', 'forged'))).toEqual({ added: 0, skipped: 4 });
  const copies = (await dan.search('restore')).filter(({ owner }) => owner === 'dan');
  expect(copies).toHaveLength(3);
  expect((await dan.graph(copies.find(({ kind }) => kind === 'note').id)).relations).toMatchObject([
    { type: 'forged' },
  ]);
  expect((await carol.graph('note_00000000000000000003')).relations).toMatchObject([{ type: 'follows' }]);
});

test('a damaged export is refused with the line', async ({ api }) => {
  const refusal = async (text: string) => (await api.as().import(text)).message;
  const fresh = V1.replaceAll('_0', '_f');
  expect(await refusal('{"a":1}')).toMatch(/^Line 1: .*not an export/);
  expect(await refusal(fresh.replace('"version":1', '"version":3'))).toMatch('upgrade Cortex');
  expect(await refusal(fresh.replace('"role":"user",', ''))).toMatch(/^Line 3: .*role.*added so far: 1/);
  expect(await refusal(fresh.slice(0, 100))).toMatch(/^Line 2: .*JSON/);
  expect(await refusal(fresh.replace(/.*"end".*/, ''))).toMatch('cut short');
  expect(await refusal('x'.repeat(MAX.bodyBytes + 200_000))).toMatch('longer than 4 MiB');
});

test('blank lines count in the line number, and a fault is answered though much input follows it', async ({ api }) => {
  const [header] = V1.split('\n');
  const { message } = await api.as().import(`${header}\r\n\n\nnot JSON\n${'{}\n'.repeat(5_000_000)}`);
  expect(message).toMatch(/^Line 4: .*JSON/);
});

test('an export that an editor has saved with a BOM and CRLF opens, and one in UTF-16 names the cause', async ({
  api,
}) => {
  const text = `\ufeff${V1.replaceAll('_0', '_e').replaceAll('\n', '\r\n')}`;
  expect(await api.as().import(text)).toEqual({ added: 4, skipped: 0 });
  expect((await api.as().import(Buffer.from(text, 'utf16le'))).message).toMatch('UTF-16');
});

test('`--workspace` copies entries, with their versions and relations, to another workspace of the same database', async ({
  api,
  mongod,
}) => {
  const [from, to] = [api.as('from'), api.as('to')];
  const [first, second] = [await from.note('Quartz is slow.'), await from.note('So we left quartz.')];
  await from.edit(first, { revision: 1, content: 'Quartz is very slow.' });
  await from.relate(second, first);
  const before = await from.export();
  const copy = () => cortex(['memory', 'import', '-', '--workspace=to', '--mongodb-uri', mongod.uri('memory')], before);
  expect((await copy()).output).toBe('Added 4 records, and skipped 0.\n');
  expect((await copy()).output).toMatch('Added 0 records, and skipped 4.');
  const [own] = await to.find('very slow');
  expect(await to.call(`entries/${own}/versions/1`)).toMatchObject({ content: 'Quartz is slow.' });
  expect((await to.graph(own)).nodes.map(({ owner }) => owner)).toEqual(['to', 'to']);
  expect(await from.export()).toBe(before);
});

test('an export holds one moment, however much is written while it runs', async ({ api }) => {
  const ada = api.as();
  const ids = [];
  for (let n = 0; n < 120; n++) ids.push(await ada.note(`${n} ${'-'.repeat(1500)}`));
  let isWriting = true;
  const writes = (async () => {
    for (let revision = 1; isWriting; revision++) {
      await ada.relate(await ada.note(`new ${revision}`), ids[0]);
      await ada.edit(ids[0], { revision, content: `revision ${revision + 1}` });
    }
  })();
  for (let round = 0; round < 8; round++) {
    const lines = (await ada.export())
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const entries = new Map(lines.filter(({ record }) => record === 'entry').map((entry) => [entry.id, entry]));
    expect(lines.filter(({ record, from }) => record === 'relation' && !entries.has(from))).toEqual([]);
    const versions = lines.filter(({ record }) => record === 'version').map(({ revision }) => revision);
    expect(Math.max(0, ...versions)).toBe(entries.get(ids[0]).revision - 1);
  }
  isWriting = false;
  await writes;
});

test('an export that its caller has left does not keep them from the next', async ({ api }) => {
  const ada = api.as('leaving');
  for (let n = 0; n < 8; n++) await ada.ingest(`${n} ${'-'.repeat(MAX.document - 2)}`);
  const headers = { authorization: `Bearer ${CREDENTIAL}`, 'x-cortex-workspace': 'leaving' };
  for (const signal of [AbortSignal.timeout(15), undefined]) {
    const response = await fetch(`${api.url}/api/export`, { headers, signal }).catch(() => {});
    await response?.body?.cancel().catch(() => {});
    await expect.poll(() => ada.export()).toContain('"record":"end"');
  }
});
