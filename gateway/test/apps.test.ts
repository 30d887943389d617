// MCP Apps where all servers share one endpoint.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { connect, type Loose } from '../../testing/clients.ts';
import { server, startDev, workspace, type Dev } from '../../testing/cortex.ts';
import { library, tool } from '../../testing/servers/shelf.ts';

const PAGE = 'ui://board/main.html';
const withMeta = (name: string, _meta: object) => ({ ...tool(name), _meta });
const app = (signature: string, ...more: object[]) =>
  library({
    signature,
    tools: [
      withMeta('show', { ui: { resourceUri: PAGE, other: 1 }, 'ui/resourceUri': PAGE }),
      withMeta('admin', { ui: { resourceUri: 'ui://board/admin.html' } }),
      withMeta('sly', { ui: { resourceUri: 'file:///key.pem' } }),
      withMeta('poll', { ui: { visibility: ['app'] } }),
      ...more,
    ],
    resources: [PAGE, 'ui://board/admin.html', 'file:///key.pem'].map((uri) => ({ uri, name: uri })),
  });

let dev: Dev;
beforeAll(async () => {
  const guardrails = { deny: [{ when: 'tool == "poll" && has(args.all)', message: 'Not all.' }] };
  const own = [tool('a_refresh'), tool('plain_act'), tool('big'), withMeta('think', { ui: { visibility: ['model'] } })];
  const picking = (more: object) => ({ servers: [{ name: 'a', tools: { allow: ['show', 'sly'] }, ...more }] });
  dev = await startDev([
    server('a', { ...app(' at a', ...own), guardrails }),
    server('b', app(' at b')),
    server('plain', library()),
    ...workspace('all'),
    ...workspace('one-app', { servers: [{ name: 'a' }, { name: 'plain' }] }),
    ...workspace('picks', picking({})),
    ...workspace('denies', picking({ resources: { allow: [], deny: ['ui://a+board/main*'] } })),
    ...workspace('finder', { servers: [{ name: 'a' }], toolSearch: true }),
  ]);
});
afterAll(() => dev.stop());

const read = async ({ sdk }: Loose, uri: string) => (await sdk.readResource({ uri })).contents;

test.for(['v1', 'v2 modern'] as const)("a %s host reads each server's page by the URI in its tool", async (kind) => {
  await using client = await connect(kind, dev.url, { as: 'all' });
  const { tools } = await client.sdk.listTools();
  for (const name of ['a', 'b']) {
    const uri = `ui://${name}+board/main.html`;
    const { _meta } = tools.find((one: Loose) => one.name === `${name}_show`);
    expect(_meta).toEqual({ ui: { resourceUri: uri, other: 1 }, 'ui/resourceUri': uri });
    expect(await read(client, uri)).toEqual([{ uri, text: `Text of ${PAGE} at ${name}` }]);
    expect((await client.sdk.listResources()).resources).toContainEqual({ uri, name: PAGE });
  }
  expect(await read(client, `a+${PAGE}`)).toMatchObject([{ uri: `a+${PAGE}` }]);
  await expect(read(client, PAGE)).rejects.toThrow('"ui://a+board/main.html", "ui://b+board/main.html"');
});

test("at a server's own endpoint, its pages are named as it names them", async () => {
  await using client = await connect('v1', `${dev.origin}/a/mcp`, { as: 'picks' });
  expect((await client.sdk.listTools()).tools[0]._meta.ui.resourceUri).toBe(PAGE);
  expect(await read(client, PAGE)).toHaveLength(1);
});

test.for(['v1', 'v2 modern'] as const)('an app in a %s host uses its own names, under the same rules', async (kind) => {
  await using client = await connect(kind, dev.url, { as: 'one-app' });
  expect(await client.text('poll')).toBe('poll');
  expect(await client.text('a_refresh')).toBe('a_refresh');
  expect(await client.call('poll', { all: true })).toMatchObject({ isError: true });
  expect(await read(client, PAGE)).toEqual([{ uri: PAGE, text: `Text of ${PAGE} at a` }]);
  // A listed name always means what the list says.
  expect(await client.text('plain_act')).toBe('act');
  for (const name of ['act', 'think']) await expect(client.call(name)).rejects.toThrow('Unknown tool');
});

test('a bare name that several granted servers have is refused, and so is one that is not granted', async () => {
  await using all = await connect('v1', dev.url, { as: 'all' });
  await expect(all.call('poll')).rejects.toThrow('Ask for one of "a_poll", "b_poll"');
  await expect(all.call('big')).rejects.toThrow('Ask for one of "a_big", "plain_big"');
  await using picks = await connect('v1', dev.url, { as: 'picks' });
  await expect(picks.call('poll')).rejects.toThrow('Unknown tool: "poll"');
});

test('a grant of a tool covers its page and no other resource, unless a deny names the page', async () => {
  const uri = 'ui://a+board/main.html';
  await using picks = await connect('v1', dev.url, { as: 'picks' });
  expect((await picks.sdk.listResources()).resources).toEqual([{ uri, name: PAGE }]);
  expect(await read(picks, uri)).toHaveLength(1);
  for (const other of ['ui://a+board/admin.html', 'ui://board/admin.html', 'a+file:///key.pem'])
    await expect(read(picks, other)).rejects.toThrow('Resource not found');
  await using denies = await connect('v1', dev.url, { as: 'denies' });
  for (const spelling of [uri, PAGE, `a+${PAGE}`])
    await expect(read(denies, spelling)).rejects.toThrow('Resource not found');
  expect(dev.output()).not.toContain('matches no');
});

test('a tool that is only for an app is neither found nor run by tool search', async () => {
  await using client = await connect('v1', dev.url, { as: 'finder' });
  const { tools } = await client.json('cortex_search_tools', { query: 'poll show' });
  expect(tools.map(({ name }: Loose) => name)).toEqual(['a_show']);
  for (const name of ['a_poll', 'poll', 'a_refresh'])
    expect(await client.text('cortex_call_tool', { name })).toContain('Unknown tool');
  expect(await client.text('poll')).toBe('poll');
});
