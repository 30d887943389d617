// Every kind of client against every kind of server.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startFixture } from '../../testing/fixture.ts';
import { CLIENT_KINDS, connect, type Loose, type TestClient } from '../../testing/clients.ts';
import { fixtureCommand, server, startAdapter, startDev, type Dev } from '../../testing/cortex.ts';
import { modern, open, post, rpc, session, toolCall } from '../../testing/wire.ts';

const SERVERS = ['legacy-stdio', 'modern-stdio', 'legacy-http', 'modern-http', 'events', 'oldest', 'adapted'];
let dev: Dev;
let others: { stop(): Promise<unknown> }[];

beforeAll(async () => {
  const [legacy, current, sse, oldest, adapter] = (others = await Promise.all([
    startFixture(['--era', 'legacy']),
    startFixture(['--era', 'modern']),
    startFixture(['--era', 'legacy', '--transport', 'sse']),
    startFixture(['--era', 'legacy', '--transport', 'sse', '--version', '2024-11-05']),
    startAdapter(fixtureCommand('legacy')),
  ])) as Loose[];
  dev = await startDev([
    server('legacy-stdio', { command: fixtureCommand('legacy') }),
    server('modern-stdio', { command: fixtureCommand('modern') }),
    server('legacy-http', { url: legacy.url }),
    server('modern-http', { url: current.url }),
    server('events', { url: sse.url, transport: 'sse' }),
    // Its transport is found out.
    server('oldest', { url: oldest.url }),
    server('adapted', { url: adapter.url }),
  ]);
});
afterAll(() => Promise.all([dev, ...others].map((one) => one.stop())));

describe.each(CLIENT_KINDS)('a %s client', (kind) => {
  let client: TestClient;
  beforeAll(async () => {
    client = await connect(kind, dev.url, {
      elicit: ({ message }) => ({ action: 'accept', content: { answer: `about ${message}` } }),
      sample: () => ({ role: 'assistant', model: 'test', content: { type: 'text', text: 'sampled words' } }),
      roots: () => ({ roots: [{ uri: 'file:///the-root' }] }),
    });
  });
  afterAll(() => client.sdk.close());

  describe.each(SERVERS)('with the %s server', (name) => {
    test('answers its elicitation, sampling and roots', async () => {
      expect(await client.text(`${name}_ask`, { message: kind })).toContain(`about ${kind}`);
      expect(await client.text(`${name}_test_sampling`, { prompt: 'hello' })).toContain('sampled words');
      const roots = (await client.tools()).find((tool) => tool.startsWith(`${name}_test_input_required_result_list`))!;
      expect(await client.text(roots)).toContain('the-root');
    });

    test('hears that a resource has changed', async () => {
      const uri = `${name}+test://watched-resource`;
      const stream = kind === 'v2 modern' && (await client.sdk.listen({ resourceSubscriptions: [uri] }));
      if (!stream) await client.sdk.subscribeResource({ uri });
      await client.call(`${name}_touch`, { uri: 'test://watched-resource' });
      await expect.poll(() => client.heard.map(({ params }) => params?.uri)).toContain(uri);
      await (stream ? stream.close() : client.sdk.unsubscribeResource({ uri }));
    });
  });
});

describe.each(SERVERS)('the %s server', (name) => {
  test("gives each era its own code for a missing resource, and no legacy client the modern era's 404", async () => {
    const read = rpc('resources/read', { uri: `${name}+test://nothing` });
    const headers = await session(dev.url);
    expect(await post(dev.url, read, headers)).toMatchObject({ status: 200, error: { code: -32_002 } });
    expect(await post(dev.url, ...modern(read))).toMatchObject({ status: 200, error: { code: -32_602 } });
    expect(await post(dev.url, rpc('no/such'), headers)).toMatchObject({ status: 200, error: { code: -32_601 } });
    expect(await post(dev.url, ...modern(rpc('no/such')))).toMatchObject({ status: 404, error: { code: -32_601 } });
  });

  test('sends a modern client log lines only when it asks for them', async () => {
    const call = (_meta: object) => rpc('tools/call', { name: `${name}_test_tool_with_logging`, _meta });
    const lines = async (_meta: object) => (await post(dev.url, ...modern(call(_meta)))).messages.length - 1;
    expect(await lines({})).toBe(0);
    expect(await lines({ 'io.modelcontextprotocol/logLevel': 'error' })).toBe(0);
    expect(await lines({ 'io.modelcontextprotocol/logLevel': 'info' })).toBe(3);
  });
});

test('a suspended call runs once, and its state works once and for its own tool alone', async () => {
  const ask = (extra = {}, name = 'legacy-http_ask') =>
    post(
      dev.url,
      ...modern(rpc('tools/call', { name, arguments: { message: 'once' }, ...extra }), { elicitation: {} }),
    );
  const asked = async () =>
    JSON.parse((await post(dev.url, ...modern(toolCall('legacy-http_history')))).result.content[0].text).calls.filter(
      (name: string) => name === 'ask',
    ).length;
  const before = await asked();
  const { requestState, inputRequests } = (await ask()).result;
  const retry = { requestState, inputResponses: { [Object.keys(inputRequests)[0]!]: { action: 'decline' } } };

  expect((await ask(retry, 'legacy-http_count')).error.message).toContain('requestState');
  expect((await ask(retry)).result.content[0].text).toContain('decline');
  expect((await ask(retry)).error.message).toContain('requestState');
  expect(await asked()).toBe(before + 1);
});

test("a legacy server's demand to visit a URL is a question to a modern client, and the other way round", async () => {
  for (const [kind, name] of [
    ['v2 modern', 'legacy-http'],
    ['v1', 'modern-http'],
  ] as const) {
    const visits: Loose[] = [];
    await using client = await connect(kind, dev.url, {
      elicit: (params) => (visits.push(params), { action: 'accept' }),
    });
    expect((await client.call(`${name}_ask_url`)).isError).toBeFalsy();
    expect(visits).toMatchObject([{ mode: 'url' }]);
  }
});

test('a legacy client gets structured output as an object, and no schema that says otherwise', async () => {
  await using client = await connect('v1', dev.url);
  const { tools } = await client.sdk.listTools();
  expect(tools.find(({ name }: Loose) => name === 'modern-http_structured')).not.toHaveProperty('outputSchema');
  expect((await client.call('modern-http_structured')).structuredContent.result).toBeInstanceOf(Array);
});

test.each(['2024-11-05', '2025-03-26'])(
  'a %s client gets no kind of content that came later',
  async (protocolVersion) => {
    const { result } = await post(
      dev.url,
      toolCall('modern-http_links'),
      await session(dev.url, {}, { protocolVersion }),
    );
    expect(result.content.map(({ type }: Loose) => type)).not.toContain('resource_link');
    expect(JSON.stringify(result.content[0])).toContain('modern-http+test://static-text');
    expect(result).not.toHaveProperty('resultType');
  },
);

test('a batch is answered in the one revision that has batches', async () => {
  const batch = [
    rpc('ping', {}, 'a'),
    { jsonrpc: '2.0', method: 'notifications/initialized' },
    toolCall('events_test_simple_text', {}, 2),
  ];
  const answered = await post(dev.url, batch, await session(dev.url, {}, { protocolVersion: '2025-03-26' }));
  expect(JSON.parse(answered.text).map(({ id }: Loose) => id)).toEqual(['a', 2]);
  expect(await post(dev.url, batch, await session(dev.url))).toMatchObject({ status: 400 });
});

test('the headers of a modern server are built from the final body, also for a legacy client', async () => {
  await using client = await connect('v1', dev.url);
  expect((await client.json('modern-http_whoami')).headers).toMatchObject({
    'mcp-name': 'whoami',
    'mcp-method': 'tools/call',
  });
  const { inputSchema } = (await client.sdk.listTools()).tools.find(
    ({ name }: Loose) => name === 'modern-http_test_custom_headers',
  );
  const strings = Object.entries<Loose>(inputSchema.properties).filter(([, { type }]) => type === 'string');
  const result = await client.call(
    'modern-http_test_custom_headers',
    Object.fromEntries(strings.map(([key]) => [key, ' é\n'])),
  );
  expect(result.isError).toBeFalsy();
});

test('POST /sse answers one message as plain JSON, with 204 for a notification where /mcp gives 202', async () => {
  for (const [path, name] of [
    ['/sse', 'events_wait'],
    ['/adapted/sse', 'wait'],
  ]) {
    const call = rpc('tools/call', { name, arguments: { ms: 10, label: 'plain' }, _meta: { progressToken: 1 } });
    const answer = await post(dev.origin + path, call);
    expect(answer).toMatchObject({
      headers: { 'content-type': 'application/json' },
      result: { content: [{ text: 'plain' }] },
    });
  }
  const notification = { jsonrpc: '2.0', method: 'notifications/initialized' };
  expect((await post(`${dev.origin}/sse`, notification)).status).toBe(204);
  expect((await post(`${dev.url}/http`, notification, await session(dev.url))).status).toBe(202);
});

test('a deleted session is gone, with its stream and its calls', async () => {
  const headers = await session(dev.url);
  using stream = await open(dev.url, undefined, headers);
  expect((await open(dev.url, undefined, headers, 'DELETE')).status).toBe(204);
  await stream.text;
  expect((await post(dev.url, rpc('ping'), headers)).status).toBe(404);
});

// These come last: for a while after a cancellation, a process's questions could be the cancelled call's, and are refused.
describe.each(CLIENT_KINDS)('a %s client', (kind) => {
  describe.each(SERVERS)('with the %s server', (name) => {
    test('hears progress, and cancels', async () => {
      await using client = await connect(kind, dev.url);
      const [label, abort] = [`${kind} ${name}`, new AbortController()];
      const options = { signal: abort.signal, onprogress: () => abort.abort() };
      await expect(client.call(`${name}_wait`, { ms: 20_000, label }, options)).rejects.toThrow(/abort/i);
      await expect
        .poll(async () => (await client.json(`${name}_history`)).waits)
        .toContainEqual({ label, event: 'cancel' });
    });
  });
});
