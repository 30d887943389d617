// `cortex memory ingest` through a gateway, on a real MongoDB.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFile, rm, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect } from 'vitest';
import { cortex, runCortex, server, startDev } from '../../testing/cortex.ts';
import { callerAt } from '../../memory/testing/api.ts';
import { test as withMongod } from '../../memory/testing/fixtures.ts';
import { folderWith } from '../../testing/command.ts';
import { repositoryName } from './project.ts';

const test = withMongod
  .extend('services', { scope: 'file' }, async ({ mongod }, { onCleanup }) => {
    const api = runCortex(['memory', 'api', '--port=0', `--mongodb-uri=${mongod.uri('memory')}`]);
    const [, apiUrl] = await api.says(/"url":"(http:[^"]+)"/);
    const mcp = runCortex(['memory', 'mcp', '--port=0', `--api-url=${apiUrl}`]);
    const [, url] = await mcp.says(/"url":"(http:[^"]+)"/);
    const dev = await startDev([server('memory', { url: new URL('/mcp', url).href })]);
    onCleanup(() => Promise.all([dev.stop(), mcp.stop(), api.stop()]).then(() => {}));
    await expect.poll(async () => (await fetch(`${apiUrl}/readyz`)).status, { timeout: 30_000 }).toBe(200);
    return { local: callerAt(apiUrl!, 'local'), gateway: dev.origin };
  })
  .extend('memory', async ({ services: { local, gateway }, api: { db } }) => {
    await Promise.all([db.entries.deleteMany(), db.chunks.deleteMany()]);
    const documents = () => db.entries.find({ owner: 'local' }).sort({ source: 1 }).toArray();
    return {
      ...local,
      documents,
      texts: async () => Object.fromEntries((await documents()).map(({ source, content }) => [source, content])),
      async correct(fields: object) {
        const [{ _id, revision }] = await documents();
        await local.edit(_id, { revision, ...fields });
      },
      /** Resolves to the line of the first file. */
      async load(folder: string, ...args: string[]) {
        const { code, output } = await cortex(['memory', 'ingest', folder, '--url', gateway, ...args]);
        expect(code, output).toBe(0);
        return /^\[1\/\d+\] (.*)/m.exec(output)![1];
      },
      /** Stores a document as release 0.1.0 did: with no record of its file. */
      async inherit(source: string, title: string, content: string, revision = 1) {
        const now = new Date().toISOString();
        const id = `doc_${randomBytes(10).toString('hex')}`;
        const fields = { kind: 'document', owner: 'local', shared: false, tags: [], createdAt: now, updatedAt: now };
        const entry = { record: 'entry', id, ...fields, source, title, content, revision };
        const lines = [{ format: 'cortex-memory', version: 1 }, entry, { record: 'end', records: 1 }];
        expect(await local.import(lines.map((line) => JSON.stringify(line)).join('\n'))).toMatchObject({ added: 1 });
      },
    };
  });

const slow = { timeout: 90_000 };
const A = '# Shop\nOrders are kept in Postgres, and releases are on Monday.';
const B = '# Blog\nPosts are plain files.';
const TUESDAY = A.replace('Monday', 'Tuesday');

/** The kernel's clock for files lags by a tick, so the time is set. */
async function edit(path: string, content: string) {
  await writeFile(path, content);
  await utimes(path, new Date(), new Date(Date.now() + 1000));
}

test('folders of one name keep their own documents', slow, async ({ memory }) => {
  const root = folderWith({ 'projA/docs/README.md': A, 'projB/docs/README.md': B, 'old/projB/docs/README.md': A });
  expect(await memory.load(`${root}/projA/docs`)).toBe('created docs/README.md');
  expect(await memory.load(`${root}/projB/docs`)).toBe('created docs/README.md as "docs/README.md (projB)"');
  await memory.load(`${root}/old/projB/docs`);
  await edit(`${root}/projB/docs/README.md`, 'Rewritten.');
  await memory.load(`${root}/projB/docs`);
  expect(await memory.load(`${root}/projA/docs`)).toBe('unchanged docs/README.md');
  expect(await memory.texts()).toEqual({
    'docs/README.md': A,
    'docs/README.md (projB)': 'Rewritten.',
    'docs/README.md (projB 2)': A,
  });

  await memory.forget((await memory.documents())[0]!._id);
  expect(await memory.load(`${root}/projB/docs`)).toMatch(/^unchanged/);
});

test(
  'clones of a repository share their documents, and another repository of that name does not',
  slow,
  async ({ memory }) => {
    const root = folderWith({ 'one/app/docs/a.md': A, 'two/app/docs/a.md': 'Rewritten.' });
    const git = (folder: string, ...args: string[]) => execFileSync('git', ['-C', join(root, folder), ...args]);
    for (const folder of ['one/app', 'two/app']) git(folder, 'init', '--quiet');
    await memory.load(`${root}/one/app/docs`);
    git('one/app', 'remote', 'add', 'origin', 'git@git.example:shop/app.git');
    git('two/app', 'remote', 'add', 'origin', 'https://ci:secret@git.example/shop/app');
    expect(await memory.load(`${root}/one/app/docs`)).toBe('unchanged app/docs/a.md');
    expect(await memory.load(`${root}/two/app/docs`)).toBe('replaced app/docs/a.md');

    await rm(`${root}/two/app/.git`, { recursive: true });
    git('two/app', 'init', '--quiet');
    git('two/app', 'remote', 'add', 'origin', 'https://ci:secret@git.example/blog/app');
    await edit(`${root}/two/app/docs/a.md`, B);
    await memory.load(`${root}/two/app/docs`);
    expect(await memory.texts()).toEqual({ 'app/docs/a.md': 'Rewritten.', 'app/docs/a.md (git.example/blog/app)': B });
  },
);

test(
  'a clone of another name, or with a new remote, replaces documents only with a prefix',
  slow,
  async ({ memory }) => {
    const root = folderWith({ 'shop/docs/a.md': A, 'blog/docs/a.md': B, 'shop-main/docs/a.md': TUESDAY });
    const git = (folder: string, ...args: string[]) => execFileSync('git', ['-C', join(root, folder), ...args]);
    for (const folder of ['shop', 'blog', 'shop-main']) {
      git(folder, 'init', '--quiet');
      git(folder, 'remote', 'add', 'origin', 'https://git.example/acme/template');
    }
    await memory.load(`${root}/shop/docs`);
    expect(await memory.load(`${root}/blog/docs`)).toBe('created blog/docs/a.md');
    expect(await memory.load(`${root}/shop-main/docs`, '--prefix=shop/docs')).toBe('replaced shop/docs/a.md');

    git('shop', 'remote', 'set-url', 'origin', 'https://git.example/acme/shop');
    await memory.load(`${root}/shop/docs`, '--prefix=shop/docs');
    await edit(`${root}/shop/docs/a.md`, 'Rewritten.');
    await memory.load(`${root}/shop/docs`);
    expect(await memory.texts()).toEqual({ 'blog/docs/a.md': B, 'shop/docs/a.md': 'Rewritten.' });
  },
);

test('a prefix names the project, wherever its folder is', slow, async ({ memory }) => {
  const root = folderWith({ 'build-1/docs/a.md': A, 'build-2/docs/a.md': B });
  await memory.load(`${root}/build-1/docs`);
  expect(await memory.load(`${root}/build-2/docs`, '--prefix=docs')).toBe('replaced docs/a.md');
  expect(await memory.texts()).toEqual({ 'docs/a.md': B });
});

test('a correction stays until that part of the file changes', slow, async ({ memory }) => {
  const docs = join(folderWith({ 'docs/a.md': A }), 'docs');
  await memory.load(docs, '--shared');
  await memory.correct({ title: 'The shop', content: TUESDAY, shared: false });
  await edit(`${docs}/a.md`, await readFile(`${docs}/a.md`, 'utf8'));
  expect(await memory.load(docs, '--shared')).toBe('unchanged docs/a.md: a correction made in memory stays');
  expect(await memory.ingest(A, { title: 'Shop', source: 'docs/a.md' })).toMatchObject({ outcome: 'unchanged' });
  expect(await memory.documents()).toMatchObject([{ title: 'The shop', content: TUESDAY, shared: false }]);

  await edit(`${docs}/a.md`, `${A} Always.`);
  expect(await memory.load(docs, '--shared')).toMatch(/^replaced docs\/a.md: .* replaces a correction/);
  expect(await memory.documents()).toMatchObject([{ title: 'The shop', content: `${A} Always.`, shared: false }]);
});

test('a backup keeps which file a document came from, and its correction', slow, async ({ memory }) => {
  const root = folderWith({ 'projA/docs/a.md': A, 'projB/docs/a.md': A });
  await memory.load(`${root}/projA/docs`);
  await memory.correct({ content: TUESDAY });
  const backup = await memory.export();
  await memory.forget((await memory.documents())[0]!._id);
  await memory.import(backup);
  await memory.load(`${root}/projB/docs`);
  await edit(`${root}/projA/docs/a.md`, A);
  await memory.load(`${root}/projA/docs`);
  expect(await memory.texts()).toEqual({ 'docs/a.md': TUESDAY, 'docs/a.md (projB)': A });
});

test(
  "release 0.1.0's documents are taken up by the same text, and keep their corrections",
  slow,
  async ({ memory }) => {
    const names = ['retitled', 'same', 'then-corrected'];
    const root = folderWith(Object.fromEntries(names.map((name) => [`projA/docs/${name}.md`, A])));
    await memory.inherit('docs/retitled.md', 'The shop', A, 2);
    await memory.inherit('docs/same.md', 'Shop', A);
    await memory.inherit('docs/then-corrected.md', 'Shop', A);
    await memory.edit((await memory.documents()).at(-1)!._id, { revision: 1, title: 'Who knows', content: 'Ask Bob.' });
    for (const name of names) await edit(`${root}/projA/docs/${name}.md`, A);
    await memory.load(`${root}/projA/docs`);
    await edit(`${root}/projA/docs/same.md`, TUESDAY);
    await memory.load(`${root}/projA/docs`);
    expect(await memory.documents()).toMatchObject([
      { title: 'The shop', content: A },
      { title: 'Shop', content: TUESDAY },
      { title: 'Who knows', content: 'Ask Bob.' },
    ]);
  },
);

test("release 0.1.0's documents stay beside a file that is only like them", slow, async ({ memory }) => {
  const docs = join(folderWith({ 'projB/docs/newer.md': A, 'projB/docs/older.md': TUESDAY }), 'projB/docs');
  await memory.inherit('docs/newer.md', 'Shop', A);
  await memory.inherit('docs/older.md', 'Shop', A, 2);
  await edit(`${docs}/newer.md`, TUESDAY);
  await memory.load(docs);
  await edit(`${docs}/older.md`, B);
  await memory.load(docs);
  expect(await memory.texts()).toEqual({
    'docs/newer.md': A,
    'docs/newer.md (projB)': TUESDAY,
    'docs/older.md': A,
    'docs/older.md (projB)': B,
  });
});

test("a prefix takes up release 0.1.0's documents, and keeps a later correction", slow, async ({ memory }) => {
  const docs = join(folderWith({ 'docs/corrected.md': A, 'docs/edited.md': A }), 'docs');
  await memory.inherit('docs/corrected.md', 'Shop', TUESDAY, 2);
  await memory.inherit('docs/edited.md', 'Shop', A, 3);
  await edit(`${docs}/edited.md`, B);
  await memory.load(docs, '--prefix=docs');
  await memory.load(docs);
  expect(await memory.texts()).toEqual({ 'docs/corrected.md': TUESDAY, 'docs/edited.md': B });
});

test("release 0.1.0's documents are not replaced by another folder", slow, async ({ memory }) => {
  const root = folderWith({ 'projB/docs/alike.md': TUESDAY, 'projB/docs/unlike.md': B });
  await memory.inherit('docs/alike.md', 'Shop', A);
  await memory.inherit('docs/unlike.md', 'Shop', A, 2);
  await edit(`${root}/projB/docs/unlike.md`, B);
  await memory.load(`${root}/projB/docs`);
  const later = folderWith({ 'projC/docs/alike.md': TUESDAY });
  await memory.load(`${later}/projC/docs`);
  expect(await memory.texts()).toEqual({
    'docs/alike.md': A,
    'docs/alike.md (projB)': TUESDAY,
    'docs/alike.md (projC)': TUESDAY,
    'docs/unlike.md': A,
    'docs/unlike.md (projB)': B,
  });
});

test('every address of a repository gives one name, with no login in it', async () => {
  const word = fc.stringMatching(/^[a-z][a-z0-9-]{0,8}$/);
  const addressed = fc.property(word, word, word, fc.string(), (host, owner, name, password) => {
    const login = `ci:${encodeURIComponent(password)}@`;
    const starts = [
      `git@${host}:`,
      `${host}:`,
      `ssh://git@${host}:2222/`,
      `https://${host}/`,
      `https://${login}${host}/`,
    ];
    const addresses = starts.flatMap((start) => ['', '.git', '/'].map((end) => `${start}${owner}/${name}${end}\n`));
    expect(new Set(addresses.map(repositoryName))).toEqual(new Set([`${host}/${owner}/${name}`]));
  });
  await fc.assert(addressed, { seed: 13 });
});

test(
  'extensions count in any case, front matter gives the title, and what is left out is named',
  slow,
  async ({ memory, services }) => {
    const folder = folderWith({
      'README.MD': '\ufeff---\r\n# generated, do not edit\r\ntitle: "Shop: a guide"\r\n---\r\n# Intro\r\nText.',
      'NOTES.TXT': 'Plain.',
      'comment.md': '---\n# not a title\ndraft: true\n---\n# Real\nText.',
      'broken.md': '---\ntags: [a\n---\n# Still read\nText.',
      'version.md': '---\ntitle: 1.10\n---\nText.',
      'w.md': '---\nms.date: 1\ntitle: Dated\n---\nText.',
      'x.md': '+++\n# comment\ntitle = "Hugo"\n+++\nText.',
      'y.md': '---\n# only a comment\n---\nText.',
      'plan.pdf': '%PDF',
      '.drafts/a.md': 'Hidden.',
    });
    const { output } = await cortex(['memory', 'ingest', folder, '--url', services.gateway]);
    expect(output).toContain('Left out (hidden): .drafts\nLeft out (neither Markdown nor text): plan.pdf\n');
    expect((await memory.documents()).map(({ title }) => title)).toEqual([
      'NOTES',
      'Shop: a guide',
      'Still read',
      'Real',
      '1.10',
      'Dated',
      'Hugo',
      'y',
    ]);
  },
);

test(
  "--prune forgets the documents of this folder's deleted files, and no others",
  slow,
  async ({ memory, services }) => {
    const many = Object.fromEntries(Array.from({ length: 101 }, (_, n) => [`one/docs/many/${n}.md`, `Text ${n}`]));
    const folder = folderWith({
      ...many,
      'one/docs/a.md': A,
      'one/docs/b.md': B,
      'two/docs/b.md': 'Other',
      'two/docs/c.md': 'C',
    });
    const [one, two] = [join(folder, 'one/docs'), join(folder, 'two/docs')];
    const prune = async (path: string) =>
      (await cortex(['memory', 'ingest', path, '--url', services.gateway, '--prune'])).output;
    for (const path of [one, two]) await memory.load(path);
    await memory.ingest('By an agent.', { source: 'docs/z.md' });
    await memory.correct({ content: TUESDAY });
    for (const path of [join(one, 'many'), join(one, 'a.md'), join(two, 'b.md')]) await rm(path, { recursive: true });

    await memory.load(one);
    expect(await memory.documents()).toHaveLength(106);
    expect(await prune(one)).toMatch(/kept docs\/a.md: .*corrected[^]*1 unchanged, 101 dropped, 1 kept/);
    expect(Object.keys(await memory.texts())).toEqual([
      'docs/a.md',
      'docs/b.md',
      'docs/b.md (two)',
      'docs/c.md',
      'docs/z.md',
    ]);
    expect(await prune(two)).toContain('dropped docs/b.md (two)\n1 unchanged, 1 dropped');
  },
);

test(
  '--prune in a clone that lacks a file, or in a folder above, forgets nothing',
  slow,
  async ({ memory, services }) => {
    const folder = folderWith({ 'a/shop/docs/a.md': A, 'a/shop/docs/b.md': B, 'b/shop/docs/b.md': B });
    for (const clone of ['a/shop', 'b/shop']) {
      execFileSync('git', ['init', '-q', join(folder, clone)]);
      execFileSync('git', ['-C', join(folder, clone), 'remote', 'add', 'origin', 'https://git.example/shop']);
    }
    await memory.load(join(folder, 'a/shop/docs'));
    await memory.load(join(folder, 'a/shop/docs'), '--prefix=shop');
    for (const path of ['b/shop/docs', 'a/shop'])
      await cortex(['memory', 'ingest', join(folder, path), '--url', services.gateway, '--prune']);
    expect(Object.keys(await memory.texts())).toEqual(['shop/a.md', 'shop/b.md', 'shop/docs/a.md', 'shop/docs/b.md']);
  },
);
