import { Client as ModernClient, StreamableHTTPClientTransport as ModernTransport } from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished } from 'vitest';
import { freePort } from '../../testing/port.ts';
import { TOOLS } from '../core/grants.ts';
import { MAX } from '../core/limits.ts';
import { CREDENTIAL, quiet } from '../testing/api.ts';
import { test } from '../testing/fixtures.ts';
import { createMcp } from './app.ts';

const GATEWAY = { authorization: `Bearer ${CREDENTIAL}` };
const ADA = { ...GATEWAY, 'x-cortex-workspace': 'ada' };

async function connect(apiUrl: string, headers: Record<string, string>, modern = false) {
  const app = createMcp({ apiUrl, credential: CREDENTIAL, version: '1', log: quiet });
  const url = new URL('/mcp', await app.listen({ host: '127.0.0.1', port: 0 }));
  const info = { name: 'test', version: '1' };
  const client = modern
    ? new ModernClient(info, { versionNegotiation: { mode: { pin: '2026-07-28' } } })
    : new Client(info);
  onTestFinished(async () => {
    await client.close();
    await app.close();
  });
  await client.connect(
    new (modern ? ModernTransport : StreamableHTTPClientTransport)(url, { requestInit: { headers } }),
  );
  // From here on the client checks each result against its output schema.
  const { tools } = await client.listTools();
  async function call(name: string, args: Record<string, unknown>) {
    const result = await client.callTool({ name, arguments: args });
    if (result.isError) throw new Error(result.content[0].text);
    expect(JSON.parse(result.content[0].text)).toEqual(result.structuredContent);
    return result.structuredContent;
  }
  return { tools, call };
}

for (const era of ['legacy', 'modern']) {
  test(`every tool works for a ${era} client`, async ({ api }) => {
    const { call } = await connect(api.url, { ...GATEWAY, 'x-cortex-workspace': era }, era === 'modern');
    const note = await call('remember', { content: 'Queues use NATS.', title: 'Queues', tags: ['infra'] });
    const document = await call('ingest_document', { title: 'NATS', content: '# Use\nPublish.', source: 'nats.md' });
    const message = await call('store_episodic', { sessionId: 's', role: 'user', content: 'Why NATS?' });
    expect((await call('search_knowledge', { query: 'nats' })).results).toHaveLength(3);
    expect((await call('search_knowledge', { query: 'nats', tags: ['infra'] })).results).toMatchObject([note]);
    expect(await call('recall', { id: message.id })).toMatchObject({ content: 'Why NATS?', owner: era });
    const relation = await call('relate', { from: note.id, to: document.id, type: 'explained_by' });
    expect((await call('query_graph', { entityId: document.id })).relations).toEqual([relation]);
    await call('forget', { id: relation.id });
    expect((await call('query_graph', { entityId: document.id, maxDepth: 1 })).relations).toEqual([]);
    await call('forget', { id: note.id });
    await expect(call('recall', { id: note.id })).rejects.toThrow(`There is no ${note.id}`);
  });
}

test('the tools are listed with no workspace, but not called, and nothing works without the credential', async ({
  api,
}) => {
  const { tools, call } = await connect(api.url, GATEWAY);
  const named = (hint: string) => tools.filter(({ annotations }) => annotations[hint]).map(({ name }) => name);
  expect(tools.filter((tool) => tool.description && tool.outputSchema).map(({ name }) => name)).toEqual(TOOLS);
  expect(named('readOnlyHint')).toEqual(['search_knowledge', 'recall', 'query_graph']);
  expect(named('destructiveHint')).toEqual(['ingest_document', 'forget']);
  await expect(call('search_knowledge', { query: 'x' })).rejects.toThrow('names no workspace');
  await expect(connect(api.url, { 'x-cortex-workspace': 'ada' })).rejects.toThrow('credential');
});

test('a long document is recalled in bounded pages that add up to it', async ({ api }) => {
  const { call } = await connect(api.url, ADA);
  const content = `x${'😀'.repeat(25_000)}`;
  const { id } = await call('ingest_document', { title: 'Long', content });
  const pages = [await call('recall', { id })];
  while (pages.at(-1).nextOffset) pages.push(await call('recall', { id, offset: pages.at(-1).nextOffset }));
  expect(pages.map((page) => page.content).join('')).toBe(content);
  expect(pages.map((page) => page.content.length <= MAX.recall)).toEqual([true, true, true]);
  await expect(call('recall', { id, offset: 60_000 })).rejects.toThrow('only 50001 characters');
});

test('a model is told what is wrong with its arguments, or that the API is away', async () => {
  const { call } = await connect(`http://127.0.0.1:${await freePort()}`, ADA);
  await expect(call('recall', { id: '../export' })).rejects.toThrow('must be the id of an entry');
  await expect(call('remember', { content: 'x', workspace: 'bob' })).rejects.toThrow('workspace');
  await expect(call('remember', { content: 'x' })).rejects.toThrow('memory-api does not answer');
});

test('a note belongs to the person whom the gateway names', async ({ api }) => {
  const person = 'a'.repeat(32);
  const headers = { ...GATEWAY, 'x-cortex-workspace': 'people' };
  const [own, token] = [
    await connect(api.url, { ...headers, 'x-cortex-person-id': person }),
    await connect(api.url, headers),
  ];
  const { id } = await own.call('remember', { content: 'Only mine.' });
  expect(await own.call('search_knowledge', { query: 'mine' })).toMatchObject({
    results: [{ id, owner: 'people', person }],
  });
  await expect(token.call('recall', { id })).rejects.toThrow('There is no');
});
