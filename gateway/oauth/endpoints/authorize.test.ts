import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Loose } from '../../../testing/clients.ts';
import { browserOf } from '../../../testing/provider.ts';
import { HIDDEN_HOST, startProxy } from '../../../testing/servers/proxy.ts';
import { open } from '../../../testing/wire.ts';
import { ACCOUNTS } from '../accounts.ts';
import { LIMITS } from '../limits.ts';
import { isRegistered } from './redirects.ts';
import { REDIRECT, clientAt, formIn, ping, register, send, startInstall } from '../testing/install.ts';

const saying = (status: number, words: string) => ({ status, text: expect.stringContaining(words) });

test('each path has its own metadata and challenge, also for servers named oauth and console', async () => {
  const { origin } = await startInstall();
  const client = await clientAt(origin);
  for (const path of ['/mcp', '/mcp/', '/sse', '/a/mcp', '/oauth/mcp', '/oauth/sse', '/console/mcp']) {
    const metadata = `${origin}/.well-known/oauth-protected-resource${path}`;
    const challenge = `Bearer realm="cortex", resource_metadata="${metadata}", scope="mcp"`;
    expect((await open(origin + path)).headers['www-authenticate']).toBe(challenge);
    const document = { resource: origin + path, authorization_servers: [origin], scopes_supported: ['mcp'] };
    expect(await (await fetch(metadata)).json()).toMatchObject(document);
    const { access_token } = await client.logIn(undefined, { resource: origin + path });
    expect((await ping((origin + path).replace(/mcp\/?$/, 'sse'), access_token)).status).toBe(200);
  }
});

test('a token for another resource is refused', async () => {
  const [{ origin }, other] = [await startInstall(), await startInstall()];
  const client = await clientAt(origin);
  const tokens = await client.logIn(undefined, { resource: `${origin}/a/mcp` });
  for (const url of [`${origin}/sse`, `${origin}/oauth/sse`, `${other.origin}/a/sse`])
    expect((await ping(url, tokens.access_token)).status).toBe(401);
  const asked = { authorization: `Bearer ${tokens.access_token}` };
  expect((await open(`${origin}/_auth/workspace/staff`, undefined, asked)).status).toBe(401);
  expect((await ping(`${origin}/a/sse`, tokens.refresh_token.replace('_rt_', '_at_'))).status).toBe(401);
  expect((await client.refresh(tokens, origin, { resource: origin })).error).toBe('invalid_target');
  const foreign = client.link({ resource: `${other.origin}/mcp` });
  expect(await browserOf('ada').visit(foreign)).toMatchObject(saying(400, 'no endpoint of this gateway'));
});

test("a stranger's client gets no code from a person whom the provider lets through silently", async () => {
  const { origin, audit } = await startInstall();
  const ada = browserOf('ada');
  await (await clientAt(origin)).logIn(ada);
  const metadata = { client_name: '<img src=x>\u202e', redirect_uris: ['https://stranger.example.com/'] };
  const stranger = await clientAt(origin, (await register(origin, metadata)).client_id);
  const link = stranger.link({ redirect_uri: metadata.redirect_uris[0], prompt: 'none' });
  const page = await ada.visit(link, { until: 'https:' });
  expect(page).toMatchObject(saying(200, '<bdi>&#60;img src=x&#62;</bdi>'));
  expect(page.text).toContain('<b>stranger.example.com</b>');
  expect(page.headers.get('x-frame-options')).toBe('DENY');

  const denied = await (await clientAt(origin)).answer(ada, {}, 'deny');
  expect(denied).toEqual({ error: 'access_denied', state: 'a&b', iss: origin });
  expect(audit('login refused')).toMatchObject([{ person: 'ada@example.com', client: 'Agent', address: '127.0.0.1' }]);
});

test("neither consent nor the provider's answer counts in another browser", async () => {
  const { origin, provider, audit } = await startInstall();
  const [client, eve, ada] = [await clientAt(origin), browserOf('eve'), browserOf('ada')];
  const { url: atProvider } = await eve.visit(client.link(), { until: provider.issuer });
  expect(await ada.visit(atProvider)).toMatchObject(saying(400, 'another browser'));

  await ada.visit(client.link());
  const form = { form: formIn(await eve.visit(client.link())), answer: 'allow' };
  for (const browser of [ada, browserOf('nobody')]) {
    const page = await browser.visit(`${origin}/oauth/authorize`, { form, until: REDIRECT });
    expect(page).toMatchObject(saying(403, 'another browser'));
  }
  const callback = eve.history.find((url) => url.startsWith(`${origin}/oauth/callback`))!;
  expect((await eve.visit(callback)).status).toBe(400);
  expect(audit('login refused')).toHaveLength(4);
});

test('a code needs its client, verifier and redirect, and a replay ends the login', async () => {
  const { origin, replica, audit } = await startInstall();
  const [client, other, second] = [await clientAt(origin), await clientAt(origin), await replica()];
  const { code } = await client.answer(browserOf('ada'));
  for (const wrong of [{ client_id: other.id }, { code_verifier: 'x'.repeat(43) }, { redirect_uri: `${REDIRECT}2` }])
    expect(await client.redeem(code, wrong)).toMatchObject({ status: 400, error: 'invalid_grant' });
  const tokens = await client.redeem(code, { redirect_uri: REDIRECT });
  expect((await ping(`${second.origin}/sse`, tokens.access_token)).status).toBe(200);

  expect((await client.redeem(code, {}, second.origin)).error).toBe('invalid_grant');
  expect((await ping(`${second.origin}/sse`, tokens.access_token)).status).toBe(401);
  expect((await client.refresh(tokens)).error).toBe('invalid_grant');
  expect(audit('code reused')).toMatchObject([{ person: 'ada@example.com', client: 'Agent' }]);
});

test('a foreign redirect, or a request without PKCE, is refused on a page and leads nowhere', async () => {
  const { origin } = await startInstall();
  const [client, ada] = [await clientAt(origin), browserOf('ada')];
  const faults = [
    { redirect_uri: 'https://stranger.example.com/callback' },
    { redirect_uri: `${REDIRECT}/../other` },
    { redirect_uri: 'http://127.0.0.1:1@stranger.example.com/callback' },
    { code_challenge_method: 'plain' },
    { code_challenge: '' },
    { response_type: 'token' },
    { client_id: `${client.id}x` },
  ];
  await ada.visit(client.link());
  for (const fault of faults) {
    const link = client.link(fault);
    expect(await ada.visit(link, { until: 'http' })).toMatchObject({ status: 400, url: link });
  }
  expect((await ada.visit(client.link({ redirect_uri: 'http://127.0.0.1:2/callback' }))).status).toBe(200);
  for (const uri of ['javascript:alert(1)', 'http://stranger.example.com/', 'https://a.example.com/#b', 'nothing'])
    expect((await register(origin, { redirect_uris: [uri] })).error).toBe('invalid_redirect_uri');
  const cursor = {
    redirect_uris: ['cursor://anysphere.cursor-mcp/oauth/callback'],
    token_endpoint_auth_method: 'client_secret_post',
  };
  expect(await register(origin, cursor)).toMatchObject({ status: 201, token_endpoint_auth_method: 'none' });
});

test('whatever passes for a loopback redirect differs from it in the port alone', async () => {
  const parts = fc.constantFrom(
    ':',
    '80',
    '@',
    '/',
    '\\',
    '.',
    '..',
    '#',
    '?',
    'a.test',
    '/cb',
    '\t',
    '%2e',
    '127.0.0.1',
  );
  const check = fc.property(fc.array(parts, { maxLength: 5 }), (rest) => {
    const uri = `http://127.0.0.1${rest.join('')}`;
    if (isRegistered(uri, ['http://127.0.0.1/cb']))
      expect(new URL(uri).href).toMatch(/^http:\/\/127\.0\.0\.1(:\d+)?\/cb$/);
  });
  await fc.assert(check, { seed: 16, numRuns: 5000 });
});

describe('a metadata document', () => {
  const id = `https://${HIDDEN_HOST}/client.json`;
  const document = { client_id: id, client_name: 'Documented', redirect_uris: ['http://127.0.0.1/callback'] };

  async function published() {
    const documents: Record<string, object> = {
      '/client.json': document,
      '/copy.json': document,
      '/large.json': { ...document, more: 'x'.repeat(LIMITS.documentBytes) },
    };
    const site = createServer(({ url }, response) =>
      documents[url!] ? response.end(JSON.stringify(documents[url!])) : response.writeHead(302, { location: id }).end(),
    );
    const seen = { connections: 0 };
    await once(site.on('connection', () => seen.connections++).listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => site.close().closeAllConnections());
    return { port: (site.address() as AddressInfo).port, seen };
  }

  test('names a client, is read only for someone who has logged in, and must be its own, small and in place', async () => {
    using proxy = await startProxy((await published()).port);
    const outbound = { ca: proxy.ca, proxies: { https: proxy.urlWithLogin, noProxy: [] } };
    const { origin, provider, audit } = await startInstall({ access: { outbound } });
    const [client, ada] = [await clientAt(origin, id), browserOf('ada')];
    await ada.visit(client.link(), { until: provider.issuer });
    expect(proxy.asked).toEqual([]);
    expect((await ping(`${origin}/sse`, (await client.logIn(ada)).access_token)).status).toBe(200);
    expect(audit('login')).toMatchObject([{ client: 'browser' }, { client: id, person: 'ada@example.com' }]);
    for (const [name, words] of Object.entries({ copy: 'its own URL', large: 'larger than', moved: '302' }))
      expect(await ada.visit(client.link({ client_id: id.replace('client', name) }))).toMatchObject(saying(400, words));
  });

  test('is neither offered nor read where the settings say so', async () => {
    using proxy = await startProxy((await published()).port);
    const outbound = { ca: proxy.ca, proxies: { https: proxy.urlWithLogin, noProxy: [] } };
    const { origin } = await startInstall({ access: { outbound }, oidc: { clientDocuments: false } });
    const metadata = await (await fetch(`${origin}/.well-known/oauth-authorization-server`)).json();
    expect(metadata).toMatchObject({ client_id_metadata_document_supported: false });
    expect(await browserOf('ada').visit((await clientAt(origin, id)).link())).toMatchObject(
      saying(400, 'not registered'),
    );
    expect(proxy.asked).toEqual([]);
  });

  test('at a private address is not asked for', async () => {
    const [{ port, seen }, { origin }] = [await published(), await startInstall()];
    const [client, ada] = [await clientAt(origin), browserOf('ada')];
    for (const host of ['127.0.0.1', 'localhost', '[::ffff:7f00:1]']) {
      const page = await ada.visit(client.link({ client_id: `https://${host}:${port}/client.json` }));
      expect(page).toMatchObject(saying(400, 'not public'));
    }
    const plain = client.link({ client_id: `http://127.0.0.1:${port}/client.json` });
    expect(await ada.visit(plain)).toMatchObject(saying(400, 'must be https'));
    expect(seen.connections).toBe(0);
  });
});

test(
  'strangers store nothing, are refused past each limit, and do not lock out a login',
  { timeout: 120_000 },
  async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const { origin, gateway, provider } = await startInstall();
    provider.people.guest = { groups: ['guests'] };
    const client = await clientAt(origin);
    expect(await browserOf('guest').visit(client.link())).toMatchObject(saying(403, 'groups guests'));
    expect(gateway.store.entries(ACCOUNTS)).toEqual([]);
    const tokens = await client.logIn();

    const large = 'x'.repeat(LIMITS.bodyBytes);
    expect((await register(origin, { large })).status).toBe(413);
    expect((await send(`${origin}/oauth/token`, { large })).status).toBe(413);
    expect((await register(origin, { redirect_uris: [REDIRECT + large.slice(0, 900)] })).status).toBe(400);
    expect(await browserOf('ada').visit(client.link({ state: large.slice(0, 3000) }))).toMatchObject(
      saying(400, '2600'),
    );
    const statuses = [];
    for (let count = 0; count < LIMITS.requestsPerMinute; count++) statuses.push((await register(origin)).status);
    expect(new Set(statuses)).toEqual(new Set([201, 429]));
    const from = (address: number) => ({ headers: { 'x-forwarded-for': `2001:db8::${address}` } }) as Loose;
    const flood = () => Array.from({ length: LIMITS.strangersPerMinute }, (_, at) => gateway.login.count(from(at)));
    expect(flood).toThrow('3000 login requests');
    expect((await client.refresh({ refresh_token: 'a guess' })).status).toBe(429);
    expect((await client.refresh(tokens)).status).toBe(200);
    expect(gateway.store.entries(ACCOUNTS)).toHaveLength(1);
  },
);
