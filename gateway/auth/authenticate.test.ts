import { jwtVerify } from 'jose';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { serverCredential } from '../../routes/credentials.ts';
import { connect } from '../../testing/clients.ts';
import { fixtureCommand, secret, server, startDev, tokenOf, workspace, type Dev } from '../../testing/cortex.ts';
import { bearer, modern, open, post, rpc, session, toolCall } from '../../testing/wire.ts';

const fixed = [
  server('s', { command: fixtureCommand('legacy') }),
  ...workspace('b', { servers: [{ name: 's', tools: { allow: ['count'] } }] }),
  ...workspace('none', {}),
  ...workspace('slow', { servers: [{ name: 's' }], rateLimit: { callsPerMinute: 3 } }),
];
let dev: Dev;
const status = async (headers: object) => (await post(`${dev.origin}/sse`, rpc('ping'), { ...headers })).status;

beforeAll(async () => {
  dev = await startDev([...fixed, ...workspace('a')]);
});
beforeEach(async () => {
  await dev.save([...fixed, ...workspace('a')]);
  while (!(await post(`${dev.origin}/sse`, toolCall('s_count'), bearer('a'))).result);
});
afterAll(() => dev.stop());

test('every endpoint demands a token', async () => {
  for (const path of ['/mcp', '/mcp/http', '/sse', '/messages', '/s/mcp', '/s/sse', '/nowhere/mcp']) {
    const answer = await post(dev.origin + path, rpc('ping'));
    expect(answer).toMatchObject({ status: 401, headers: { 'www-authenticate': 'Bearer realm="cortex"' } });
  }
  expect((await open(`${dev.origin}/sse`)).status).toBe(401);
  expect(await status(bearer('unknown'))).toBe(401);
  expect(await status({ authorization: `bearer  ${tokenOf('a')}` })).toBe(200);
});

test('a session id, a stream id and a suspended call are of no use under another token', async () => {
  const headers = await session(dev.url, bearer('a'));
  expect((await post(dev.url, rpc('ping'), headers)).status).toBe(200);
  expect((await post(dev.url, rpc('ping'), { ...headers, ...bearer('b') })).status).toBe(404);
  expect(
    (await post(dev.url, rpc('ping'), { ...headers, 'mcp-session-id': `x${headers['mcp-session-id']}` })).status,
  ).toBe(404);

  using stream = await open(`${dev.origin}/sse`, undefined, bearer('a'));
  await expect.poll(() => stream.texts).toHaveLength(1);
  expect((await post(dev.origin + stream.texts[0], rpc('ping'), bearer('b'))).status).toBe(404);

  const ask = (as: string, extra = {}) =>
    post(
      dev.url,
      ...modern(
        rpc('tools/call', { name: 's_ask', arguments: { message: 'm' }, ...extra }),
        { elicitation: {} },
        bearer(as),
      ),
    );
  const { requestState } = (await ask('a')).result;
  expect((await ask('slow', { requestState })).error.message).toContain('requestState');
});

test.each([
  ['rotated', [workspace('a')[0]!, secret('ws-a', { token: 'another-token-altogether' })]],
  ['suspended', workspace('a', { suspend: true })],
  ['deleted', []],
])('a %s workspace loses its streams and its running calls at once', async (_, changed) => {
  const headers = await session(dev.url, bearer('a'));
  const wait = rpc('tools/call', {
    name: 's_wait',
    arguments: { ms: 60_000, label: 'x' },
    _meta: { progressToken: 1 },
  });
  const streams = await Promise.all([
    open(dev.url, undefined, headers),
    open(`${dev.origin}/sse`, undefined, bearer('a')),
    open(dev.url, ...modern(rpc('subscriptions/listen', { notifications: {} }), {}, bearer('a'))),
    open(dev.url, wait, headers),
  ]);
  await dev.save([...fixed, ...changed]);
  expect((await Promise.all(streams.map(({ text }) => text))).at(-1)).toContain('revoked');
  expect((await post(dev.url, rpc('ping'), headers)).status).toBe(401);
});

test('a grant that is withdrawn holds for an open session, and silences its subscriptions', async () => {
  await using client = await connect('v1', dev.url, { as: 'a' });
  await client.sdk.subscribeResource({ uri: 's+test://watched-resource' });
  await client.call('s_log_later', { text: 'too late', ms: 1500 });
  await dev.save([...fixed, ...workspace('a', {})]);
  await expect.poll(() => client.tools()).toEqual([]);
  await expect(client.call('s_count')).rejects.toThrow('Unknown tool');
  await new Promise((resolve) => setTimeout(resolve, 1700));
  expect(client.heard.map(({ method }) => method).filter((method) => !method.endsWith('list_changed'))).toEqual([]);
});

test('calls past the rate limit are told when to try again, and lists are not counted', async () => {
  const call = (request: object) => post(`${dev.origin}/sse`, request, bearer('slow'));
  const answers = await Promise.all(Array.from({ length: 6 }, () => call(toolCall('s_count'))));
  const { error } = answers.findLast((answer) => answer.error);
  expect(answers.filter(({ result }) => result).length).toBeLessThanOrEqual(3);
  expect(error.message).toMatch(/limit of 3 tool calls a minute; try again in \d+s/);
  expect(error.data.retryAfterMs).toBeLessThanOrEqual(20_000);
  expect((await call(rpc('tools/list'))).result).toBeDefined();
});

const basic = (as: string) => ({ authorization: `Basic ${btoa(`anyone:${tokenOf(as)}`)}` });
const guard = (path: string, headers = {}) =>
  open(`${dev.origin}/_auth/${path}`, undefined, { 'x-forwarded-host': 'app.example', ...headers });

test("a workspace's web route opens to its own token alone, which is not handed on", async () => {
  expect(await guard('workspace/a')).toMatchObject({
    status: 401,
    headers: { 'www-authenticate': expect.stringMatching(/^Basic /) },
  });
  expect((await guard('workspace/a', basic('b'))).status).toBe(401);
  for (const headers of [basic('a'), bearer('a')]) {
    const answer = await guard('workspace/a', headers);
    expect(answer).toMatchObject({ status: 200, headers: { 'x-cortex-workspace': 'a' } });
    expect(answer.headers).not.toHaveProperty('authorization');
  }
});

test.each([
  [{ origin: 'https://app.example' }, 200],
  [{ origin: 'https://evil.example' }, 403],
  [{ 'sec-fetch-site': 'same-origin', origin: 'https://app.example' }, 200],
  [{ 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'empty', 'x-forwarded-method': 'GET' }, 403],
  [{ 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document', 'x-forwarded-method': 'POST' }, 403],
  [{ 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document', 'x-forwarded-method': 'GET' }, 200],
])('a browser that sends %o gets %i', async (headers, expected) => {
  expect((await guard('workspace/a', { ...basic('a'), ...headers })).status).toBe(expected);
});

test("a server's web route gives a granted workspace a pass that names it and its tools", async () => {
  expect((await guard('server/s', basic('none'))).status).toBe(401);
  const pass = String((await guard('server/s', basic('b'))).headers.authorization).slice('Bearer '.length);
  const key = await readFile(join(tmpdir(), 'cortex-test-state/cortex/dev-key'), 'utf8');
  const { payload } = await jwtVerify(pass, Buffer.from(serverCredential(key, 's')), { audience: 's' });
  expect(payload).toMatchObject({ sub: 'b', tools: ['count'] });
});
