import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { startSidecar } from './server.ts';
import { plantedToken, route, silent, table, testSidecar } from '../testing/tables.ts';
import { decode, enumField, EXT_MCP, field, grpcClient, mcpRequest, PASS_BYTES } from '../testing/wire.ts';

const HEALTH = '/grpc.health.v1.Health';
const routes = [
  route('browser', { rewriteLoopback: 'caller', redactSecrets: true }),
  route('files', {
    rewriteLoopback: 'elsewhere',
    deny: [
      { when: "has(args.path) && args.path.startsWith('/etc')", message: 'Stay out of /etc.' },
      { when: "has(args.url) && args.url.contains('elsewhere')", message: 'Not there.' },
      { when: "workspace == 'guest'", message: 'No guests.' },
    ],
  }),
  route('broken', { deny: [{ when: 'tool ==' }] }),
];

async function connect(...setup: Parameters<typeof testSidecar>) {
  const sidecar = await testSidecar(...setup);
  const client = grpcClient(sidecar.port);
  onTestFinished(client.close);
  const check = async (...request: Parameters<typeof mcpRequest>) =>
    (await client.call(`${EXT_MCP}/CheckRequest`, mcpRequest(...request))).body;
  return { sidecar, client, check };
}

const call = (args: object) => JSON.stringify({ name: 't', arguments: args });
const reasonOf = (body: Buffer) => String(decode(decode(body)[3]?.[0])[2]);

test('a pass is the two bytes 0A 00, also for a server that the table does not have', async () => {
  const { check } = await connect(routes);
  expect(await check('files', '{ "name": "t", "arguments": { "path": "/tmp" } }')).toEqual(PASS_BYTES);
  expect(await check('other', call({ url: 'localhost' }))).toEqual(PASS_BYTES);
});

test('a mutation replaces params, and keeps the digits of numbers', async () => {
  const { check } = await connect(routes);
  const params = (host: string) =>
    `{"name":"localhost","arguments":{"id":9007199254740993,"x":1.0,"a":[{"u":"http://${host}:3000/"}]}}`;
  expect(await check('browser', params('LocalHost'))).toEqual(field(2, params('host.docker.internal')));
  expect(await check('browser', params('[::1]'), { workspace: 'alice' })).toEqual(field(2, params('ws-alice')));
});

test("a denial is PERMISSION_DENIED, with the rule's message", async () => {
  const { check } = await connect(routes);
  expect(await check('files', call({ path: '/etc/passwd' }))).toEqual(
    field(3, enumField(1, 1), field(2, 'Stay out of /etc.'), field(3, '{"rule":"deny[0]"}')),
  );
  expect(reasonOf(await check('files', call({}), { workspace: 'guest' }))).toBe('No guests.');
});

test('rules see the arguments after the rewrite', async () => {
  const { check } = await connect(routes);
  expect(reasonOf(await check('files', call({ url: 'http://localhost/' })))).toBe('Not there.');
});

test('a duplicate key reaches the server only as the rules read it', async () => {
  const { check } = await connect(routes);
  const twice = String.raw`{"name":"t","arguments":{"path":"/etc/passwd","p\u0061th" :"/tmp"}}`;
  expect(await check('files', twice)).toEqual(field(2, call({ path: '/tmp' })));
  expect(await check('files', call({ a: '":', 'b\\': [{ a: 1 }] }))).toEqual(PASS_BYTES);
});

test.for([
  ['cut short', '{"name":"t","argu'],
  ['empty', ''],
  ['a list', '[]'],
  ['not UTF-8', Buffer.from('{"name":"t","arguments":{"path":"\xff"}}', 'latin1')],
] as const)('input that is %s passes, unless the server has deny rules', async ([, params]) => {
  const { check } = await connect(routes);
  expect(await check('browser', params)).toEqual(PASS_BYTES);
  expect(reasonOf(await check('files', params))).toMatch(/cannot be read/);
});

test('nesting too deep to follow is denied, and the sidecar lives on', async () => {
  const { check } = await connect(routes);
  const deep = `{"name":"t","arguments":{"path":${'['.repeat(200_000)}${']'.repeat(200_000)}}}`;
  expect(reasonOf(await check('files', deep))).toMatch(/could not judge/);
  expect(await check('files', call({}))).toEqual(PASS_BYTES);
});

test('a rule that does not compile refuses every call', async () => {
  const { check } = await connect(routes);
  expect(reasonOf(await check('broken', call({})))).toMatch(/deny\[0\]\.when does not compile/);
});

test('CheckResponse masks a result for the servers that ask', async () => {
  const { client } = await connect(routes);
  const result = (text: string) => JSON.stringify({ content: [{ type: 'text', text }] });
  const check = async (...servers: string[]) => {
    const message = [...servers.map((name) => field(1, name)), field(2, 'tools/call'), field(4, result(plantedToken))];
    return (await client.call(`${EXT_MCP}/CheckResponse`, Buffer.concat(message))).body;
  };
  expect(await check('files')).toEqual(PASS_BYTES);
  expect(await check('browser')).toEqual(field(2, result('[REDACTED]')));
  expect(await check('browser', 'files')).toEqual(field(2, result('[REDACTED]')));
});

test('a list request has no params, and passes', async () => {
  const { client } = await connect(routes);
  const message = Buffer.concat([field(1, 'files'), field(1, 'broken'), field(2, 'tools/list')]);
  expect(await client.call(`${EXT_MCP}/CheckRequest`, message)).toEqual({ status: 0, body: PASS_BYTES });
});

test("a payload as large as the gateway's limit is checked", async () => {
  const { check } = await connect(routes);
  const text = 'x'.repeat(48 * 1024 * 1024);
  const body = await check('browser', call({ text, url: 'localhost' }));
  expect(body.equals(field(2, call({ text, url: 'host.docker.internal' })))).toBe(true);
});

test('until a table comes, checks fail and health is NOT_SERVING', async () => {
  const { client, sidecar } = await connect();
  const watch = client.open(`${HEALTH}/Watch`, Buffer.alloc(0)).on('error', () => {});
  const watched = async () => (await once(watch, 'data'))[0].subarray(5);
  expect(await watched()).toEqual(enumField(1, 2));
  expect((await client.call(`${EXT_MCP}/CheckRequest`, mcpRequest('files', '{}'))).status).toBe(14);
  expect((await client.call(`${HEALTH}/Check`, Buffer.alloc(0))).body).toEqual(enumField(1, 2));

  sidecar.update(table());
  expect(await watched()).toEqual(enumField(1, 1));
  expect((await client.call(`${HEALTH}/Check`, field(1, EXT_MCP.slice(1)))).body).toEqual(enumField(1, 1));
  expect((await client.call(`${HEALTH}/Check`, field(1, 'other'))).status).toBe(5);
});

test('beyond loopback the sidecar does not start without a token', async () => {
  await expect(startSidecar({ host: '0.0.0.0', port: 0, log: silent })).rejects.toThrow(/CORTEX_GUARDRAILS_TOKEN/);
});

test('with a token, every service but health demands the token', async () => {
  const { client } = await connect(routes, { token: 'sesame' });
  const status = async (path: string, authorization?: string) =>
    (await client.call(path, Buffer.alloc(0), authorization ? { authorization } : {})).status;
  expect(await status(`${EXT_MCP}/CheckRequest`)).toBe(16);
  expect(await status(`${EXT_MCP}/CheckResponse`, 'Bearer wrong')).toBe(16);
  expect(await status('/cortex.guardrails.v1.Checks/Stream')).toBe(16);
  expect(await status(`${EXT_MCP}/CheckRequest`, 'Bearer sesame')).toBe(0);
  expect(await status(`${HEALTH}/Check`)).toBe(0);
});
