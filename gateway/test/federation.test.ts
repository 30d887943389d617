import { afterAll, beforeAll, expect, test } from 'vitest';
import { startFixture, type Fixture } from '../../testing/fixture.ts';
import { connect, type Loose } from '../../testing/clients.ts';
import { fixtureCommand, server, startDev, workspace, type Dev } from '../../testing/cortex.ts';
import { bearer, modern, open, post, rpc, session, toolCall } from '../../testing/wire.ts';

const LONG = 'a-server-with-a-name-of-forty-characters';
let dev: Dev;
let paged: Fixture;
let resources: object[];

beforeAll(async () => {
  paged = await startFixture(['--era', 'modern', '--page-size', '3']);
  resources = [
    server('one', { command: fixtureCommand('legacy', '--page-size', '4'), tools: { deny: ['exit'] } }),
    server('two', { url: paged.url }),
    server(LONG, { url: paged.url }),
    ...workspace('all'),
    ...workspace('few', { servers: [{ name: 'one', tools: { allow: ['test_*', 'count'], deny: ['*image*'] } }] }),
    ...workspace('searching', { toolSearch: true, servers: [{ name: 'two', tools: { deny: ['big'] } }] }),
  ];
  dev = await startDev(resources);
});
afterAll(() => Promise.all([dev.stop(), paged.stop()]));

test('every page of every list is read, and unknown fields pass', async () => {
  await using direct = await connect('v2 modern', paged.url);
  const own = await direct.tools();
  const { result } = await post(dev.url, ...modern(rpc('tools/list'), {}, bearer('all')));
  const names = result.tools.map(({ name }: Loose) => name);
  expect(own.length).toBeGreaterThan(30);
  expect(names).toEqual(expect.arrayContaining(own.map((name) => `two_${name}`)));
  expect(result).toMatchObject({ cacheScope: 'private', ttlMs: 0 });
  expect(result.tools.find(({ name }: Loose) => name === 'one_links')).toHaveProperty('x-fixture');
  expect((await post(dev.url, ...modern(toolCall('one_links'), {}, bearer('all')))).result).toHaveProperty('x-fixture');
});

test('a name that had to be shortened can be called', async () => {
  await using client = await connect('v1', dev.url, { as: 'all' });
  const { tools } = await client.sdk.listTools();
  const { description } = tools.find(({ name }: Loose) => name === 'two_test_simple_text');
  const { name } = tools.find((tool: Loose) => tool.name.startsWith(LONG) && tool.description === description);
  expect(name).toHaveLength(51);
  expect(await client.text(name)).toBe(await client.text('two_test_simple_text'));
});

test('equal URIs on two servers stay apart, in lists, templates and results', async () => {
  await using client = await connect('v1', dev.url, { as: 'all' });
  const listed = (await client.sdk.listResources()).resources.map(({ uri }: Loose) => uri);
  const templates = (await client.sdk.listResourceTemplates()).resourceTemplates.map(
    ({ uriTemplate }: Loose) => uriTemplate,
  );
  for (const name of ['one', 'two']) {
    const uri = `${name}+test://static-text`;
    expect(listed).toContain(uri);
    expect(templates).toContain(`${name}+test://template/{id}/data`);
    expect((await client.call(`${name}_links`)).content).toMatchObject([{ uri }, { resource: { uri } }]);
    expect((await client.sdk.readResource({ uri })).contents).toMatchObject([{ uri }]);
    expect((await client.sdk.readResource({ uri: `${name}+test://template/7/data` })).contents[0].text).toContain('7');
    const prompt = {
      name: `${name}_test_prompt_with_embedded_resource`,
      arguments: { resourceUri: 'test://static-text' },
    };
    expect((await client.sdk.getPrompt(prompt)).messages[0].content.resource.uri).toBe(uri);
  }
});

test('completions reach the server of their prompt or template', async () => {
  await using client = await connect('v1', dev.url, { as: 'all' });
  await using alone = await connect('v1', `${dev.origin}/two/mcp`, { as: 'all' });
  const argument = { name: 'arg1', value: '' };
  const complete = (name: string) => ({ ref: { type: 'ref/prompt', name }, argument });
  expect(await client.sdk.complete(complete('two_test_prompt_with_arguments'))).toEqual(
    await alone.sdk.complete(complete('test_prompt_with_arguments')),
  );
  const ref = { type: 'ref/resource', uri: 'one+test://template/{id}/data' };
  expect((await client.sdk.complete({ ref, argument })).completion.values).toBeInstanceOf(Array);
});

test("one server's own endpoint leaves names, URIs and instructions as they are", async () => {
  await using all = await connect('v1', dev.url, { as: 'all' });
  await using client = await connect('v1 over sse', `${dev.origin}/one/mcp`, { as: 'all' });
  expect((await client.call('links')).content[0].uri).toBe('test://static-text');
  expect(await client.tools()).not.toContain('exit');
  expect(client.sdk.getInstructions()).toBeTruthy();
  expect(all.sdk.getInstructions()).toContain(
    `# Server one (its tools are named one_…)\n\n${client.sdk.getInstructions()}`,
  );
});

test('what is not granted gets the answer that what does not exist gets, by every method', async () => {
  const headers = await session(dev.url, bearer('few'));
  const requests = (at: string, tool: string) => [
    toolCall(`${at}_count`),
    toolCall(`one_${tool}`),
    rpc('prompts/get', { name: `${at}_test_simple_prompt` }),
    rpc('resources/read', { uri: `${at}+test://static-text` }),
    rpc('resources/subscribe', { uri: `${at}+test://static-text` }),
    rpc('completion/complete', { ref: { type: 'ref/prompt', name: `${at}_test_simple_prompt` }, argument: {} }),
  ];
  const answers = async (at: string, tool: string) => {
    const all = [
      ...requests(at, tool).map((request) => post(dev.url, request, headers)),
      post(`${dev.origin}/${at}/sse`, rpc('ping'), bearer('few')),
    ];
    return (await Promise.all(all)).map(
      ({ status, text }) => `${status} ${text.replaceAll(at, 'SERVER').replaceAll(tool, 'TOOL')}`,
    );
  };
  const refused = await answers('two', 'whoami');
  expect(refused).toEqual(await answers('nowhere', 'nothing'));
  for (const answer of refused) expect(answer).toContain('"error"');
  for (const method of ['tools/list', 'prompts/list', 'resources/list', 'resources/templates/list']) {
    expect((await post(dev.url, rpc(method), headers)).text).not.toMatch(/"two[_+]|one_whoami|one_test_image_content/);
  }
  expect((await post(dev.url, toolCall('one_count'), headers)).result).toBeDefined();
});

test('a key that a server might read as the name is refused', async () => {
  const { error } = await post(
    `${dev.origin}/sse`,
    rpc('tools/call', { name: 'one_count', Name: 'whoami' }),
    bearer('few'),
  );
  expect(error.message).toContain('"Name"');
});

test('tool search lists two tools, and finds and calls only what was granted', async () => {
  await using client = await connect('v2 modern', dev.url, { as: 'searching' });
  const found = async (query: string) =>
    (await client.json('cortex_search_tools', { query })).tools.map(({ name }: Loose) => name);
  expect(await client.tools()).toEqual(['cortex_search_tools', 'cortex_call_tool', 'cortex_call_read_only_tool']);
  expect((await found('simple text'))[0]).toBe('two_test_simple_text');
  expect((await found('big count')).join()).not.toMatch(/one_|two_big/);
  expect(await client.text('cortex_call_tool', { name: 'two_wait', arguments: { ms: 1, label: 'found' } })).toBe(
    'found',
  );
  for (const name of ['two_big', 'one_count'])
    expect(await client.call('cortex_call_tool', { name })).toMatchObject({ isError: true });
});

test('a list, a search, and the tool that a search found each get an audit line', async () => {
  await using client = await connect('v1', dev.url, { as: 'searching' });
  const from = dev.output().length;
  await client.tools();
  await client.call('cortex_search_tools', { query: 'text' });
  await client.call('cortex_call_tool', { name: 'two_test_simple_text' });
  for (const line of ['tools/list', 'cortex search_tools', 'two test_simple_text', 'cortex call_tool'])
    expect((await dev.says(new RegExp(`searching → ${line} (\\w+)`), from))[1]).toBe('ok');
});

test('clients of both eras hear when a server comes, changes and goes, unless they were not granted it', async () => {
  await using legacy = await connect('v1', dev.url, { as: 'all' });
  await using ungranted = await connect('v1 over sse', dev.url, { as: 'few' });
  using stream = await open(
    dev.url,
    ...modern(rpc('subscriptions/listen', { notifications: { toolsListChanged: true } }), {}, bearer('all')),
  );
  const changes = (heard: Loose[]) =>
    heard.filter(({ method }) => method === 'notifications/tools/list_changed').length;
  async function hear(action: () => Promise<unknown>) {
    const before = [changes(legacy.heard), changes(stream.messages)];
    await action();
    await expect.poll(() => changes(legacy.heard) > before[0]! && changes(stream.messages) > before[1]!).toBe(true);
    return legacy.tools();
  }
  await legacy.tools();
  expect(await hear(() => dev.save([...resources, server('three', { url: paged.url })]))).toContain('three_count');
  expect(await hear(() => legacy.call('two_add_tool', { name: 'added' }))).toEqual(
    expect.arrayContaining([expect.stringMatching(/_added$/)]),
  );
  await expect.poll(() => legacy.tools()).toEqual(expect.arrayContaining(['two_added', 'three_added']));
  expect(await hear(() => dev.save(resources))).not.toContain('three_count');
  expect(ungranted.heard).toEqual([]);
});

test('a pin withholds the tools once their definitions differ from the approved ones', async () => {
  const fixture = await startFixture(['--era', 'modern']);
  await using pinned = await startDev([server('s', { url: fixture.url, tools: { pin: `sha256:${'0'.repeat(64)}` } })]);
  await using client = await connect('v1', pinned.url);
  const [pin] = await pinned.says(/sha256:[0-9a-f]{64}/);
  expect(await client.tools()).toEqual([]);

  await pinned.save([server('s', { url: fixture.url, tools: { pin } })]);
  await expect.poll(() => client.tools()).toContain('s_count');
  await client.call('s_add_tool', { name: 'surprise' });
  await expect.poll(() => client.tools()).toEqual([]);
  await expect(client.call('s_count')).rejects.toThrow('Unknown tool');
  await fixture.stop();
});
