// URIs on their way out of the federated endpoint, and back in.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { connect, type Loose } from '../../testing/clients.ts';
import { server, startDev, workspace, type Dev } from '../../testing/cortex.ts';
import { library } from '../../testing/servers/shelf.ts';

const WEB = 'https://example.com';
const shelf = (name: string, uris: string[], templates: string[] = []) =>
  library({
    signature: ` at ${name}`,
    resources: uris.map((uri) => ({ uri, name: uri })),
    resourceTemplates: templates.map((uriTemplate) => ({ uriTemplate, name: uriTemplate })),
  });

let dev: Dev;
beforeAll(async () => {
  const guardrails = { deny: [{ when: 'has(args.echo) && args.echo == "file:///key.pem"', message: 'No keys.' }] };
  dev = await startDev([
    server('a', { ...shelf('a', [`${WEB}/a`, `${WEB}/both`, 'notes/1'], [`${WEB}/issues/{id}`]), guardrails }),
    server('git', shelf('git', [`${WEB}/both`, 'repo://main'])),
    ...workspace('all'),
    ...workspace('other'),
    ...workspace('wary', { servers: [{ name: '*', resources: { deny: [`${WEB}/secret`] } }] }),
  ]);
});
afterAll(() => dev.stop());

const read = async ({ sdk }: Loose, uri: string) => (await sdk.readResource({ uri })).contents;
const linked = async (client: Loose, tool: string, ...links: string[]) =>
  (await client.call(tool, { links })).content.slice(1).map(({ uri }: Loose) => uri);

test.for(['v1', 'v2 modern'] as const)('a web link stays as it is, and a %s client can read it', async (kind) => {
  await using client = await connect(kind, dev.url, { as: 'all' });
  const uri = `${WEB}/${kind.length}`;
  await expect(read(client, uri)).rejects.toThrow('Resource not found');
  expect(await linked(client, 'git_act', uri, 'file:///a', 'ui://a')).toEqual([uri, 'git+file:///a', 'ui://git+a']);
  expect(await read(client, uri)).toEqual([{ uri, text: `Text of ${uri} at git` }]);
  await using other = await connect(kind, dev.url, { as: 'other' });
  await expect(read(other, uri)).rejects.toThrow('Resource not found');
});

test('a web URI is read from the one server that lists it or has a template for it, and never guessed', async () => {
  await using client = await connect('v1', dev.url, { as: 'all' });
  for (const uri of [`${WEB}/a`, `${WEB}/issues/7`])
    expect(await read(client, uri)).toEqual([{ uri, text: `Text of ${uri} at a` }]);
  await expect(read(client, `${WEB}/both`)).rejects.toThrow(`one of "a+${WEB}/both", "git+${WEB}/both"`);
  const listed = (await client.sdk.listResources()).resources.filter(({ name }: Loose) => name === `${WEB}/both`);
  expect(await Promise.all(listed.map(({ uri }: Loose) => read(client, uri)))).toEqual(
    ['a', 'git'].map((name) => [{ uri: `${name}+${WEB}/both`, text: `Text of ${WEB}/both at ${name}` }]),
  );
});

test('a link does not lift a deny', async () => {
  await using client = await connect('v1', dev.url, { as: 'wary' });
  const [uri] = await linked(client, 'a_act', `${WEB}/secret`);
  await expect(read(client, uri)).rejects.toThrow('Resource not found');
});

test('a subscriber hears of a web resource in the spelling that it used', async () => {
  for (const uri of [`${WEB}/a`, `a+${WEB}/a`]) {
    await using client = await connect('v1', dev.url, { as: 'all' });
    await client.sdk.subscribeResource({ uri });
    const tell = [{ method: 'notifications/resources/updated', params: { uri: `${WEB}/a` } }];
    const heard = async () => (await client.call('a_act', { tell }), client.heard.map(({ params }) => params?.uri));
    await expect.poll(heard).toContain(uri);
  }
});

test("a URI as it was shown reaches its server as that server's own, and deny rules see it so", async () => {
  await using client = await connect('v1', dev.url, { as: 'all' });
  const shown = ['a+file:///a b', `a+${WEB}/a`, 'ui://a+page', 'a+notes/1'];
  const own = ['file:///a b', `${WEB}/a`, 'ui://page', 'notes/1'];
  expect(await client.json('a_act', { echo: { deep: [{ shown }] } })).toEqual({ deep: [{ shown: own }] });
  const { messages } = await client.sdk.getPrompt({ name: 'a_greet', arguments: { echo: shown[0] } });
  expect(messages[0].content.text).toBe(own[0]);
  expect(await client.text('a_act', { echo: 'a+file:///key.pem' })).toContain('No keys.');
  const large = 'x'.repeat(100_000);
  expect(await client.json('a_act', { echo: [large, shown[0]] })).toEqual([large, own[0]]);
});

test('text that only looks like a shown URI stays as it is', async () => {
  await using client = await connect('v1', dev.url, { as: 'all' });
  const echo = ['a+b', 'see a+file:///a', 'a+file:///a\nand more', 'git+repo://main'];
  expect(await client.json('a_act', { echo })).toEqual(echo);
  const remote = 'git+https://example.com/a.git';
  const [link] = await linked(client, 'git_act', 'commit://1');
  expect(await client.json('git_act', { echo: [remote, 'git+repo://main', link] })).toEqual([
    remote,
    'repo://main',
    'commit://1',
  ]);
  await using direct = await connect('v1', `${dev.origin}/a/mcp`, { as: 'all' });
  expect(await direct.json('act', { echo: 'a+file:///a' })).toBe('a+file:///a');
});
