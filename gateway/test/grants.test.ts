// A grant's resources and prompts, through `cortex dev`.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { decode, field, grpcServer, PASS_BYTES } from '../../guardrails-sidecar/testing/wire.ts';
import { connect, type Loose } from '../../testing/clients.ts';
import { server, startDev, workspace, type Dev } from '../../testing/cortex.ts';
import { library } from '../../testing/servers/shelf.ts';
import { bearer, post, rpc } from '../../testing/wire.ts';

const granted = (grant: object) => ({ servers: [{ name: 'fx', ...grant }] });
const DOCS = { allow: ['file:///docs/*'], deny: ['file:///docs/private/*'] };

async function ask(dev: Dev, as: string, method: string, params: object = {}): Promise<Loose> {
  const { result, error } = await post(`${dev.origin}/sse`, rpc(method, params), bearer(as));
  return result ?? error.message;
}

async function listed(dev: Dev, as: string) {
  const { prompts } = await ask(dev, as, 'prompts/list');
  const { resources } = await ask(dev, as, 'resources/list');
  const { resourceTemplates } = await ask(dev, as, 'resources/templates/list');
  return [...prompts, ...resources, ...resourceTemplates].map((one) => one.uri ?? one.uriTemplate ?? one.name);
}

const completion = (uri: string, value = '') => ({
  ref: { type: 'ref/resource', uri },
  argument: { name: 'path', value },
});

test('a grant with tools.allow has no resources and no prompts, and one with tools.deny has all', async () => {
  await using dev = await startDev([
    server('fx', library()),
    ...workspace('narrow', granted({ tools: { allow: ['act'] } })),
    ...workspace('wide', granted({ tools: { deny: ['big'] } })),
  ]);
  const requests = [
    ['resources/read', { uri: 'fx+file:///key.pem' }],
    ['prompts/get', { name: 'fx_leak' }],
    ['completion/complete', completion('fx+file:///{path}')],
    ['completion/complete', { ref: { type: 'ref/prompt', name: 'fx_leak' }, argument: { name: 'a', value: '' } }],
  ] as const;
  for (const [method, params] of requests) {
    expect(await ask(dev, 'narrow', method, params)).toEqual(
      expect.stringMatching(/^(Resource not found|Unknown prompt)/),
    );
    expect(await ask(dev, 'wide', method, params)).toBeTypeOf('object');
  }
  expect(await listed(dev, 'narrow')).toEqual([]);
  expect(await listed(dev, 'wide')).toHaveLength(8);

  await using alone = await connect('v2 modern', `${dev.origin}/fx/mcp`, { as: 'narrow' });
  await expect(alone.sdk.readResource({ uri: 'file:///key.pem' })).rejects.toThrow('not found');
  expect(await alone.text('act')).toBe('act');
});

describe('a grant that names resources and prompts', () => {
  let dev: Dev;
  let processor: Awaited<ReturnType<typeof grpcServer>>;
  const RENAMED: Loose = {
    'file:///docs/out': { uri: 'file:///key.pem' },
    'file:///docs/in': { uri: 'file:///docs/a.md' },
  };
  const files = (resources: object) => [
    server('fx', {
      ...library(),
      guardrails: {
        processors: [{ address: `127.0.0.1:${processor.port}`, methods: { 'resources/read': 'request' } }],
      },
    }),
    ...workspace('reader', granted({ tools: { allow: ['act'] }, prompts: { deny: ['fx_leak'] }, resources })),
    ...workspace('all-but', granted({ resources: { deny: ['fx+file:///key.pem', 'db://{table}'] } })),
  ];
  const read = (uri: string, as = 'reader') => ask(dev, as, 'resources/read', { uri: `fx+${uri}` });

  beforeAll(async () => {
    processor = await grpcServer((_path: string, message: Buffer) => {
      const renamed = RENAMED[JSON.parse(String(decode(message)[4])).uri];
      return renamed ? field(2, JSON.stringify(renamed)) : PASS_BYTES;
    });
    dev = await startDev(files(DOCS));
  });
  afterAll(async () => {
    await dev.stop();
    processor.close();
  });

  test('lists what passes, and the templates that can make it', async () => {
    expect(await listed(dev, 'reader')).toEqual([
      'fx_greet',
      'fx+file:///docs/a.md',
      'fx+file:///docs/open/{path}',
      'fx+file:///{path}',
    ]);
    expect(await listed(dev, 'all-but')).not.toContain('fx+db://{table}');
    expect(await ask(dev, 'reader', 'prompts/get', { name: 'fx_leak' })).toMatch('Unknown prompt');
  });

  test('reads a URI that no list holds, as it was written', async () => {
    const uri = 'file:///docs/open/a%20b..c.md?v=2';
    expect((await read(uri)).contents).toEqual([{ uri: `fx+${uri}`, text: `Text of ${uri}` }]);
  });

  test.for([
    'file:///key.pem',
    'file:///docs/private/b.md',
    'file:///docs/../key.pem',
    'file:///docs/%2e%2E/key.pem',
    'file:///docs/%252e%252e%252fkey.pem',
    'file:///docs/..%5Ckey.pem',
    'file:///docs/.\t./key.pem',
    'file:///docs/./private/b.md',
    'file:///docs//private/b.md',
    'file:///docs/%70rivate%2Fb.md',
    'file:///docs/PRIVATE/b.md',
  ])('does not allow %j', async (uri) => {
    expect(await read(uri)).toMatch('Resource not found');
  });

  test.for([
    'file:///key.pem?x',
    'file:///key.pem#x',
    'file://localhost/key.pem',
    'file://any/key.pem',
    'FILE:key.pem',
    'db://users',
  ])('denies %j', async (uri) => {
    expect(await read(uri, 'all-but')).toMatch('Resource not found');
  });

  test('leaves what is denied out of a read that answers with several resources', async () => {
    const { contents } = await read('file:///docs/');
    expect(contents.map(({ uri }: Loose) => uri)).toEqual(['fx+file:///docs/', 'fx+file:///docs/a.md']);
  });

  test('holds for a read that a processor has pointed elsewhere', async () => {
    expect(await read('file:///docs/out')).toMatch('was not granted');
    expect((await read('file:///docs/in')).contents[0].text).toBe('Text of file:///docs/a.md');
  });

  test('completes only a template whose every URI it may read', async () => {
    const complete = (uri: string, value?: string) =>
      ask(dev, 'reader', 'completion/complete', completion(`fx+${uri}`, value));
    expect((await complete('file:///docs/open/{path}')).completion.values).toEqual(['one']);
    expect(await complete('file:///docs/open/{path}', '../private/')).toMatch('not found');
    expect(await complete('file:///{path}')).toMatch('not found');
  });

  test('tells a subscriber only of what it may read now', async () => {
    await using client = await connect('v1', dev.url, { as: 'reader' });
    const method = 'notifications/resources/updated';
    const updates = () => client.heard.filter((one) => one.method === method).map(({ params }) => params.uri);
    const touch = (...paths: string[]) =>
      client.call('fx_act', { tell: paths.map((path) => ({ method, params: { uri: `file:///docs/${path}` } })) });
    await expect(client.sdk.subscribeResource({ uri: 'fx+file:///key.pem' })).rejects.toThrow('not found');
    await client.sdk.subscribeResource({ uri: 'fx+file:///docs/' });
    await touch('private/b.md', 'a.md');
    await expect.poll(updates).toEqual(['fx+file:///docs/a.md']);

    await dev.save(files({ ...DOCS, deny: ['*/a.md'] }));
    await expect.poll(() => listed(dev, 'reader')).not.toContain('fx+file:///docs/a.md');
    await touch('a.md', 'c.md');
    await expect.poll(updates).toEqual(['fx+file:///docs/a.md', 'fx+file:///docs/c.md']);
  });
});
