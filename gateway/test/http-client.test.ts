// The gateway's HTTP client does what servers expect of any: a name, cookies, compression, redirects and proxies.
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { brotliCompressSync, createGzip, deflateSync, gzipSync, zstdCompressSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { LIMITS } from '../../mcp/protocol/limits.ts';
import type { Loose } from '../../testing/clients.ts';
import { folderWith } from '../../testing/command.ts';
import { runCortex, server, startDev, workspace, type Dev } from '../../testing/cortex.ts';
import { HELLO, mock, scripted } from '../../testing/servers/odd-servers.ts';
import { HIDDEN_HOST, LOGIN, startProxy } from '../../testing/servers/proxy.ts';
import { bearer, post, toolCall } from '../../testing/wire.ts';

const reply = (id: unknown, result: object) =>
  JSON.stringify({ jsonrpc: '2.0', id, result: { content: [], ...result } });
const call = (dev: Dev, name: string, args = {}, as?: string) =>
  post(`${dev.origin}/sse`, toolCall(name, args), bearer(as));
const echoingHeaders = () =>
  mock(({ id, method }, response, { headers }) => method === 'tools/call' && response.end(reply(id, { headers })));

test('requests carry a User-Agent, and a spec can set its own', async () => {
  const { url } = await echoingHeaders();
  const headers = [{ name: 'User-Agent', value: 'mine/1' }];
  await using dev = await startDev([server('plain', { url }), server('named', { url, headers })]);
  expect((await call(dev, 'plain_act')).result.headers['user-agent']).toMatch(/^cortex\/\d/);
  expect((await call(dev, 'named_act')).result.headers['user-agent']).toBe('mine/1');
});

test.each([
  ['workspace', true, /^node=\d+$/],
  ['shared', true, /^node=1$/],
  ['workspace', false, /^$/],
])("with isolation %s and sessions %s, no workspace gets another's cookie", async (isolation, sessions, sticky) => {
  let handshakes = 0;
  const upstream = await mock(
    ({ id, method, params }, response, { headers }) => {
      if (method === 'initialize') response.setHeader('set-cookie', `node=${++handshakes}; Path=/; HttpOnly`);
      if (method !== 'tools/call') return false;
      response.setHeader('set-cookie', params.arguments.set ?? []);
      return response.end(reply(id, { cookie: headers.cookie ?? '' }));
    },
    { sessions },
  );
  await using dev = await startDev([
    server('s', { url: upstream.url, isolation }),
    ...workspace('a'),
    ...workspace('b'),
  ]);
  const cookieOf = async (as: string, set?: string) => (await call(dev, 's_act', { set }, as)).result.cookie;
  const first = await cookieOf('a', 'user=a');
  expect(first).toMatch(sticky);
  expect(await cookieOf('b')).toMatch(sticky);
  expect(await cookieOf('a', 'user=; Max-Age=0')).toBe([first, 'user=a'].filter(Boolean).join('; '));
  expect(await cookieOf('a')).toBe(first);
});

test('a compressed reply is read, unless it is damaged or swells past the limit', async () => {
  const encoders: Loose = { gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync, zstd: zstdCompressSync };
  const upstream = await mock(({ id, method, params }, response) => {
    if (method !== 'tools/call') return false;
    const { encoding = 'gzip', size = 100_000, damaged } = params.arguments;
    const body = encoders[encoding](reply(id, { text: 'x'.repeat(size) }));
    return response.writeHead(200, { 'content-encoding': encoding }).end(body.subarray(damaged ? 5 : 0));
  });
  await using dev = await startDev([server('s', { url: upstream.url })]);
  for (const encoding of Object.keys(encoders))
    expect((await call(dev, 's_act', { encoding })).result.text).toHaveLength(100_000);
  expect((await call(dev, 's_act', { damaged: true })).error.message).toContain('cannot be decompressed');
  expect((await call(dev, 's_act', { size: LIMITS.messageBytes })).error.data.reason).toBe('BadReply');
});

test('a 2024 server works behind redirects, a sticky cookie and a compressed stream', async () => {
  const results: Loose = { initialize: HELLO, 'tools/list': { tools: [{ name: 'act' }] } };
  const streams: ((text: string) => void)[] = [];
  function open(response: ServerResponse) {
    const gzip = createGzip();
    const headers = { 'content-type': 'text/event-stream', 'content-encoding': 'gzip' };
    gzip.pipe(response.writeHead(200, { ...headers, 'set-cookie': `stream=${streams.length}` }));
    streams.push((text) => gzip.write(text, () => gzip.flush()));
    streams.at(-1)!('event: endpoint\ndata: /messages\n\n');
    return true;
  }
  const upstream = await mock(({ id, method }, response, { url, headers }) => {
    if (!url!.endsWith('/')) return response.writeHead(method === 'GET' ? 302 : 307, { location: `${url}/` }).end();
    if (method === 'GET') return open(response);
    if (id !== undefined) streams[Number(headers.cookie!.slice(7))]!(`data: ${reply(id, results[method] ?? {})}\n\n`);
    return response.writeHead(202).end();
  });
  await using dev = await startDev([server('s', { url: upstream.url, transport: 'sse' })]);
  expect(await call(dev, 's_act')).toHaveProperty('result');
});

test('dev takes the proxy of its environment, except to loopback, and follows a redirect to https', async () => {
  const upstream = await mock(({ id, method }, response, { url, headers }) => {
    if (url === '/old') return response.writeHead(308, { location: `https://${HIDDEN_HOST}/mcp` }).end();
    return method === 'tools/call' && response.end(reply(id, { host: headers.host }));
  });
  const local = new URL(upstream.url);
  using proxy = await startProxy(Number(local.port));
  const trust = join(folderWith({ ca: proxy.ca }), 'ca');
  const env = { HTTPS_PROXY: proxy.urlWithLogin, http_proxy: proxy.urlWithLogin, NODE_EXTRA_CA_CERTS: trust };
  const urls = {
    tls: `https://${HIDDEN_HOST}/mcp`,
    plain: `http://${HIDDEN_HOST}/mcp`,
    moved: `http://${HIDDEN_HOST}/old`,
  };
  const servers = Object.entries({ ...urls, local: local.href }).map(([name, url]) => server(name, { url }));
  await using dev = await startDev(servers, { env });
  for (const name of Object.keys(urls)) expect((await call(dev, `${name}_act`)).result.host).toBe(HIDDEN_HOST);
  expect((await call(dev, 'local_act')).result.host).toBe(local.host);
  expect(new Set(proxy.asked)).toEqual(new Set([`${HIDDEN_HOST}:443`, urls.plain, urls.moved]));
});

test('a proxy that refuses the login is named as the cause, and the password is not', async () => {
  using proxy = await startProxy(Number(new URL((await echoingHeaders()).url).port));
  const env = { HTTPS_PROXY: proxy.url.replace('://', '://me:wrong-word@'), HTTP_PROXY: 'ftp://me:wrong-word@' };
  const servers = ['https', 'http'].map((scheme) => server(scheme, { url: `${scheme}://${HIDDEN_HOST}/mcp` }));
  await using dev = await startDev(servers, { env });
  await dev.says(/https: failing: .*Proxy.*407/);
  await dev.says(/http: failing: .*the proxy for http:\/\/ is no URL/);
  expect(dev.output()).not.toContain('wrong-word');
});

test("a program gets the proxy, and the proxy's password is masked in what it prints", async () => {
  using proxy = await startProxy(Number(new URL((await echoingHeaders()).url).port));
  const command = scripted(
    "if (method === 'tools/call') return send(id, { result: { content: [], env: process.env } })",
  );
  const dying = [process.execPath, '-e', 'console.error("no way by", process.env.HTTPS_PROXY); process.exit(1)'];
  const env = { HTTPS_PROXY: proxy.urlWithLogin, NO_PROXY: '.corp.test' };
  await using dev = await startDev([server('s', { command }), server('dying', { command: dying })], { env });
  const direct = '.corp.test,localhost,127.0.0.1,::1';
  expect((await call(dev, 's_act')).result.env).toMatchObject({ ...env, NO_PROXY: direct, no_proxy: direct });
  await dev.says(/no way by/);
  expect(dev.output()).not.toContain(encodeURIComponent(LOGIN.password));
});

test('the commands for a cluster reach its API server through the proxy', async () => {
  const api = await mock((_, response) => response.end('{"items":[],"metadata":{}}'));
  using proxy = await startProxy(Number(new URL(api.url).port));
  const cluster = { server: `https://${HIDDEN_HOST}`, 'certificate-authority-data': btoa(proxy.ca) };
  const config = {
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster }],
    users: [{ name: 'u', user: { token: 't' } }],
  };
  const KUBECONFIG = join(folderWith({ config: JSON.stringify(config) }), 'config');
  await runCortex(['status'], { KUBECONFIG, HTTPS_PROXY: proxy.urlWithLogin }).closed;
  expect(api.count('GET')).toBeGreaterThan(0);
});
