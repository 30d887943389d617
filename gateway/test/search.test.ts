// Tool search by words and by meaning, with real models.
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { DEFAULT_MODEL } from '../../search/models/download.ts';
import { folderOf, isFetched, MINI_LM } from '../../search/testing/models.ts';
import { temporaryFolder } from '../../store/testing/temporary.ts';
import { connect, type Loose } from '../../testing/clients.ts';
import { secret, server, startDev, workspace } from '../../testing/cortex.ts';
import { library, tool } from '../../testing/servers/shelf.ts';

const TOOLS = [
  { ...tool('get_forecast', 'Temperature and chance of rain in a city.'), annotations: { readOnlyHint: true } },
  tool('send_mail', 'Deliver an email to a recipient.'),
  tool('verifyJWT', 'Checks the signature of an OAuth2 token.'),
  tool('find_place', '搜索附近的餐厅'),
  tool('drop_table', `Erase a database table. ${'Long. '.repeat(100)}`),
];
const office = (tools: object[] = TOOLS) => server('office', library({ tools }));
const settings = (searchModel: object) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'cortex-settings' },
  data: { searchModel: JSON.stringify(searchModel) },
});

async function start(resources: object[], env = {}, as?: string) {
  const dev = await startDev(resources, { args: ['--tool-search'], env: { CORTEX_MODELS: temporaryFolder(), ...env } });
  onTestFinished(dev.stop);
  const client = await connect('v1', dev.url, { as });
  onTestFinished(client[Symbol.asyncDispose]);
  const search = (query: string, limit?: number) => client.json('cortex_search_tools', { query, limit });
  const best = async (query: string) => search(query).then(({ tools, note }) => [tools[0]?.name, note].join());
  return { dev, client, search, best };
}

async function serve(listener: RequestListener) {
  const web = createServer(listener).listen(0, '127.0.0.1');
  await once(web, 'listening');
  onTestFinished(() => web.close().closeAllConnections());
  return `http://127.0.0.1:${(web.address() as AddressInfo).port}`;
}

test('with no model, search goes by stems, identifiers, acronyms and CJK, and says so', async () => {
  const { best, search } = await start([office()]);
  const queries = { 'delivering emails': 'send_mail', JWTs: 'verifyJWT', oauth: 'verifyJWT', 餐厅: 'find_place' };
  for (const [query, name] of Object.entries(queries))
    expect(await best(query)).toMatch(new RegExp(`^office_${name},.*by words alone`));
  expect((await search('will it be sunny')).tools).toEqual([]);
});

test('only the best results have schemas, and an exact name brings any other', async () => {
  const { search } = await start([office()]);
  const { tools } = await search('office');
  expect(tools.map(({ inputSchema }: Loose) => !!inputSchema)).toEqual([true, true, true, false, false]);
  expect(tools[4]).toEqual({ name: 'office_drop_table', description: expect.stringMatching(/^.{200}…$/) });
  expect((await search('office_drop_table', 1)).tools).toEqual([{ ...TOOLS[4], name: 'office_drop_table' }]);
});

test('a read-only tool has a way to be called that is itself read-only, and no other tool can take it', async () => {
  const { client, search } = await start([office()]);
  const listed = (await client.sdk.listTools()).tools.find(({ name }: Loose) => name === 'cortex_call_read_only_tool');
  expect([listed.annotations.readOnlyHint, (await search('rain')).tools[0].readOnly]).toEqual([true, true]);
  const call = (name: string) => client.call(listed.name, { name });
  expect((await call('office_get_forecast')).isError).toBeUndefined();
  expect((await call('office_drop_table')).content[0].text).toContain('is not read-only');
});

test.skipIf(!isFetched(DEFAULT_MODEL))(
  'the default model is fetched once, by its digest, and finds what was meant within the grant',
  async () => {
    const asked: string[] = [];
    const HF_ENDPOINT = await serve(({ url = '' }, response) => {
      asked.push(url);
      if (url.startsWith('/spoilt/')) response.end('{}');
      else createReadStream(join(folderOf(DEFAULT_MODEL), basename(url))).pipe(response);
    });
    const CORTEX_MODELS = temporaryFolder();
    const spoilt = await start([office()], { HF_ENDPOINT: `${HF_ENDPOINT}/spoilt`, CORTEX_MODELS });
    expect(await spoilt.best('rain')).toContain('by words alone');
    await spoilt.dev.says(/does not have the pinned digest/);

    const first = await start([office()], { HF_ENDPOINT, CORTEX_MODELS });
    await expect.poll(() => first.best('will it be sunny')).toBe('office_get_forecast,');
    await first.dev.says(/Fetched 24 MiB of model.safetensors/);
    asked.length = 0;
    const denied = workspace('a', { servers: [{ name: '*', tools: { deny: ['get_forecast'] } }] });
    const second = await start([office(), ...denied], { HF_ENDPOINT, CORTEX_MODELS }, 'a');
    await expect.poll(() => second.best('write a message to my colleague')).toBe('office_send_mail,');
    for (const query of ['will it be sunny', 'office_get_forecast'])
      expect(JSON.stringify(await second.search(query))).not.toContain('forecast');
    expect(asked).toEqual([]);
  },
  60_000,
);

test.skipIf(!isFetched(MINI_LM))(
  'a folder with an ONNX model takes its place',
  async () => {
    const { best } = await start([office(), settings({ folder: folderOf(MINI_LM) })]);
    await expect.poll(() => best('will it be sunny'), { timeout: 50_000 }).toBe('office_get_forecast,');
  },
  60_000,
);

test('an endpoint is sent each definition once, whatever the workspace, and a failure leaves the words', async () => {
  const [sent, state] = [[] as string[], { status: 200 }];
  const url = await serve((request, response) => {
    void json(request).then(({ input, model }: Loose) => {
      sent.push(...input.map((text: string) => `${request.url} ${request.headers.authorization} ${model} ${text}`));
      const data = input.map((text: string, index: number) => ({
        index,
        embedding: /rain|sunny/.test(text) ? [2, 0] : [0, 2],
      }));
      response
        .writeHead(input.join().includes('Long.') ? 413 : state.status)
        .end(JSON.stringify({ data: data.reverse() }));
    });
  });
  const rest = [
    settings({ url: `${url}/v1`, model: 'small', secretName: 'ai' }),
    secret('ai', { key: 'the-key\n' }),
    ...workspace('a'),
    ...workspace('b', { servers: [{ name: 'office' }] }),
  ];
  const { dev, best } = await start([office(), ...rest], {}, 'a');
  expect(await best('sunny')).toBe('office_get_forecast,');
  await using other = await connect('v1', dev.url, { as: 'b' });
  await other.call('cortex_search_tools', { query: 'sunny' });
  await dev.save([office([...TOOLS, tool('added')]), ...rest]);
  await expect.poll(() => best('added')).toBe('office_added,');
  // The first batch is refused for its long text, and is sent again in single texts.
  expect(sent.filter((line) => line.includes('office'))).toHaveLength(2 * TOOLS.length + 1);
  expect(sent).toContain('/v1/embeddings Bearer the-key small office send mail: Deliver an email to a recipient.');
  state.status = 500;
  expect(await best('rain')).toMatch(/^office_get_forecast,.*by words alone/);
});
