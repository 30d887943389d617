import { SignJWT } from 'jose';
import { MongoClient } from 'mongodb';
import { expect } from 'vitest';
import { TOOLS } from '../core/grants.ts';
import { MAX } from '../core/limits.ts';
import { callerAt, CREDENTIAL, quiet, testApi } from '../testing/api.ts';
import { test } from '../testing/fixtures.ts';
import { Database } from './storage/database.ts';

const ids = (items) => items.map(({ id }) => id);
const refused = (work: Promise<unknown>, status: number) => expect(work).rejects.toMatchObject({ status });

const pass = (claims: object, key = CREDENTIAL) =>
  new SignJWT({ sub: 'ada', aud: 'memory', exp: Date.now() / 1000 + 60, tools: TOOLS, ...claims })
    .setProtectedHeader({ alg: 'HS256' })
    .sign(Buffer.from(key));

test('a request needs the credential and a workspace, which no argument can name', async ({ api }) => {
  await refused(callerAt(api.url, 'ada', 'a guess').note('x'), 401);
  await refused(api.as().call('entries', { headers: { 'x-cortex-workspace': 'ada' } }), 401);
  await refused(api.as().call('entries', { headers: { authorization: `Bearer ${CREDENTIAL}` } }), 401);
  await refused(api.as('*').note('x'), 401);
  await refused(api.as().note('x', { owner: 'ada' }), 400);
});

test('a signed token acts as its subject, whatever the header says, and only with its tools', async ({ api }) => {
  const holder = async (claims: object, key?: string) => callerAt(api.url, 'bob', await pass(claims, key));
  const id = await (await holder({})).note('x');
  expect((await api.as('ada').read(id)).owner).toBe('ada');
  for (const claims of [{ aud: 'github' }, { exp: 1 }, { exp: undefined }, { sub: undefined }]) {
    await refused((await holder(claims)).read(id), 401);
  }
  await refused((await holder({}, 'another key')).read(id), 401);
  await refused((await holder({ tools: undefined })).read(id), 403);

  const reader = await holder({ tools: ['recall'] });
  expect((await reader.read(id)).id).toBe(id);
  for (const act of [() => reader.forget(id), () => reader.edit(id, { revision: 1 }), () => reader.find('x')]) {
    await refused(act(), 403);
  }
  const document = await api.as('ada').ingest('text');
  await refused((await holder({ tools: ['recall', 'remember'] })).edit(document.id, { revision: 1 }), 403);
});

test('with no credential, other hosts, other origins and plain forms are refused', async ({ mongod }) => {
  await using local = await testApi(mongod.uri('memory'), { localWorkspace: 'local' });
  const status = async (headers: Record<string, string>) =>
    (await local.app.inject({ method: 'POST', url: '/api/search', headers, body: { query: 'x' } })).statusCode;
  expect(await status({})).toBe(200);
  expect(await status({ host: 'rebound.example' })).toBe(403);
  expect(await status({ origin: 'http://localhost:1' })).toBe(403);
  expect(await status({ 'content-type': 'text/plain' })).toBe(415);
});

test('a private entry looks missing to other workspaces, and only its owner can change a shared entry', async ({
  api,
}) => {
  const [ada, bob] = [api.as(), api.as()];
  const [secret, open, beyond] = [
    await ada.note('quince'),
    await ada.note('a', { shared: true }),
    await ada.note('b', { shared: true }),
  ];
  const own = await bob.note('mine');
  const hidden = await ada.relate(open, secret);
  await ada.relate(secret, beyond);

  expect(await bob.find('quince')).toEqual([]);
  expect(ids((await bob.call('entries')).items)).toEqual([own, beyond, open]);
  expect(await bob.graph(open, 4)).toMatchObject({ nodes: [{ id: open }], relations: [], truncated: false });
  expect(await bob.export()).not.toContain('quince');
  const unlink = () => bob.call(`relations/${hidden.id}`, { method: 'DELETE' });
  const changes = [
    () => bob.forget(secret),
    () => bob.edit(secret, { revision: 2 }),
    () => bob.relate(secret, own),
    unlink,
  ];
  const reads = [() => bob.read(secret), () => bob.graph(secret), () => bob.relate(own, secret)];
  for (const act of [...changes, ...reads]) await refused(act(), 404);

  await ada.edit(secret, { revision: 1, shared: true });
  expect(await bob.find('quince')).toEqual([secret]);
  expect(ids((await bob.graph(open)).nodes)).toEqual([open, secret, beyond]);
  for (const act of changes) await refused(act(), 403);
  await bob.relate(own, secret);
  expect(ids((await ada.graph(secret)).nodes)).not.toContain(own);

  await ada.edit(secret, { revision: 2, shared: false });
  expect(await bob.find('quince')).toEqual([]);
  expect((await bob.graph(own)).relations).toEqual([]);
  await Promise.all([ada.forget(open), ada.forget(beyond)]);
});

test('the same source replaces that document alone, which keeps its id and relations', async ({ api }) => {
  const [ada, bob] = [api.as(), api.as()];
  const first = await ada.ingest('# A\napple\n# B\nbanana', { source: 'a.md' });
  const others = [await ada.ingest('apple', { source: 'b.md' }), await bob.ingest('apple', { source: 'a.md' })];
  await ada.relate(first.id, others[0].id);
  expect(first).toMatchObject({ outcome: 'created', chunks: 2 });
  expect(await ada.ingest('cherry', { source: 'a.md' })).toMatchObject({
    id: first.id,
    outcome: 'replaced',
    chunks: 1,
  });
  expect((await ada.ingest('cherry', { source: 'a.md' })).outcome).toBe('unchanged');
  expect([await ada.find('apple banana'), await bob.find('apple')]).toEqual(others.map(({ id }) => [id]));
  expect((await ada.graph(first.id)).relations).toHaveLength(1);
});

test('racing ingests of one source leave one whole version, and a refused one leaves the old', async ({ api }) => {
  const ada = api.as();
  const versions = ['ant', 'bee', 'cow', 'doe'].map((word, index) => `# h\n${word}\n`.repeat(20 + index));
  const [{ id }] = await Promise.all(versions.map((content) => ada.ingest(content, { source: 'race.md' })));
  await expect(ada.ingest('# h\n'.repeat(MAX.chunks + 1), { source: 'race.md' })).rejects.toThrow('2000 sections');
  const { content, revision } = await ada.read(id);
  const chunks = await api.db.chunks.find({ entry: id }).sort({ offset: 1 }).toArray();
  expect([revision, chunks.map(({ text }) => text).join('')]).toEqual([4, content]);
  expect(versions).toContain(content);
});

test('an edit is searchable at once, and one made on an old revision is refused', async ({ api }) => {
  const ada = api.as();
  const id = await ada.note('Use MySQL.', { title: 'Storage', tags: ['db'] });
  expect(await ada.edit(id, { revision: 1, content: 'Use SQLite.', title: null })).not.toHaveProperty('title');
  expect([await ada.find('storage'), await ada.find('sqlite', { tags: ['db'] })]).toEqual([[], [id]]);
  await refused(ada.edit(id, { revision: 1, content: 'Stale.' }), 409);
  await refused(ada.edit(id, { revision: 2, content: 'x'.repeat(MAX.note + 1) }), 400);
});

test('the walk goes both ways, through cycles, to its depth, and forgetting takes the relations too', async ({
  api,
}) => {
  const ada = api.as();
  const [a, b, c, d] = await Promise.all([ada.note('a'), ada.note('b'), ada.note('c'), ada.note('d')]);
  for (const [from, to] of [
    [a, b],
    [b, a],
    [c, b],
    [c, d],
    [a, b],
    [d, d],
  ])
    await ada.relate(from!, to!);
  expect(ids((await ada.graph(a, 1)).nodes)).toEqual([a, b]);
  expect(ids((await ada.graph(a)).nodes)).toEqual([a, b, c]);
  const whole = await ada.graph(a, 4);
  expect([whole.nodes.map(({ depth }) => depth), whole.relations.length]).toEqual([[0, 1, 2, 3], 5]);
  await ada.forget(b);
  expect(await api.db.relations.countDocuments({ $or: [{ from: b }, { to: b }] })).toBe(0);
  expect(await api.db.chunks.countDocuments({ entry: b })).toBe(0);
});

test('a large graph is cut short, and marked as truncated', async ({ api }) => {
  const ada = api.as();
  const hub = await ada.note('hub');
  await Promise.all(Array.from({ length: MAX.nodes }, async (_, n) => ada.relate(await ada.note(`spoke ${n}`), hub)));
  const { nodes, truncated } = await ada.graph(hub);
  expect([nodes.length, truncated]).toEqual([MAX.nodes, true]);
});

test('cursors give each item once, while more are written', async ({ api }) => {
  const ada = api.as();
  const said: string[] = [];
  for (let n = 0; n < 7; n++) said.push(await ada.say(`talk ${n % 3}`, `message ${n}`));
  async function all(path: string, query = {}) {
    const items = [];
    for (let cursor; ; await ada.note('meanwhile')) {
      const page = await ada.call(path, { query: { ...query, limit: 2, cursor } });
      items.push(...page.items);
      if (!(cursor = page.cursor)) return items;
    }
  }
  expect(ids(await all('entries'))).toEqual(said.toReversed());
  expect(ids(await all('entries', { kind: 'episode' }))).toEqual(said.toReversed());
  expect(ids(await all('episodes', { sessionId: 'talk 0' }))).toEqual([said[0], said[3], said[6]]);
  expect(await all('conversations')).toMatchObject([
    { sessionId: 'talk 0', messages: 3, opening: 'message 0' },
    { sessionId: 'talk 2' },
    { sessionId: 'talk 1' },
  ]);
  expect(await ada.read(said[3]!)).toMatchObject({ previous: said[0], next: said[6] });
  expect((await api.as().call('episodes', { query: { sessionId: 'talk 0' } })).items).toEqual([]);
  await expect(ada.call('entries', { query: { cursor: 'nonsense' } })).rejects.toThrow('cursor of an earlier page');
});

test('bad input is refused with the field and the limit', async ({ api }) => {
  const ada = api.as();
  await expect(ada.note('x'.repeat(MAX.note + 1))).rejects.toThrow('content: must be at most 20000 characters');
  await expect(ada.note(' \n')).rejects.toThrow('content: must not be blank');
  await expect(ada.note('\ud83d')).rejects.toThrow('surrogate');
  const varied = Array.from({ length: MAX.terms }, (_, n) => String.fromCharCode(0x4e00 + (n % 3000))).join('');
  await expect(ada.ingest(varied)).rejects.toThrow('100000 search terms');
  await expect(ada.read('42')).rejects.toThrow('id: must be the id of an entry');
  await expect(ada.graph(await ada.note('x'), 5)).rejects.toThrow('maxDepth');
  const headers = { authorization: `Bearer ${CREDENTIAL}`, 'x-cortex-workspace': 'ada' };
  const body = { content: 'x'.repeat(MAX.bodyBytes) };
  expect((await api.app.inject({ method: 'POST', url: '/api/notes', headers, body })).json().message).toMatch('4 MiB');
});

test('OpenAPI describes the routes with their limits', async ({ api }) => {
  const { paths } = await api.as().call('openapi.json');
  expect(paths['/api/notes'].post.requestBody.content['application/json'].schema.properties.content.maxLength).toBe(
    MAX.note,
  );
  expect(Object.keys(paths['/api/entries/{id}']).sort()).toEqual(['delete', 'get', 'patch']);
});

test('writes ask for a journaled majority, and a database of a later schema is left alone', async ({ api, mongod }) => {
  expect(api.db.entries.writeConcern).toMatchObject({ w: 'majority', journal: true });
  await using client = new MongoClient(mongod.uri('later'));
  await client.db().collection('meta').insertOne({ _id: 'schema', version: 3 });
  const db = new Database(mongod.uri('later'), quiet);
  await expect(db.prepareEventually().finally(() => db.close())).rejects.toThrow('schema version 3');
  expect(await client.db().collections()).toHaveLength(1);
});
