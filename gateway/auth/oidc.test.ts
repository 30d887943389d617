// Against a real OpenID provider, with the SDK's own login flow.
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { SignJWT, UnsecuredJWT, exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Loose } from '../../testing/clients.ts';
import { fixtureCommand, server, startDev, workspace, type Dev } from '../../testing/cortex.ts';
import { open, post, rpc, session, toolCall } from '../../testing/wire.ts';

const CALLBACK = 'http://127.0.0.1:1/callback';
let handle: RequestListener;
const listener = createServer((request, response) => handle(request, response));
let issuer: string;
let dev: Dev;
let key: Awaited<ReturnType<typeof newKey>>;

async function newKey(kid: string) {
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  return { kid, privateKey, jwk: { ...(await exportJWK(privateKey)), kid } };
}

async function rotateKey(kid: string) {
  key = await newKey(kid);
  const provider = new Provider(issuer, {
    jwks: { keys: [key.jwk] },
    cookies: { keys: ['of the test'] },
    extraTokenClaims: (_: unknown, { accountId }: Loose) => ({
      email: `${accountId}@example.com`,
      email_verified: true,
    }),
    features: {
      registration: { enabled: true },
      resourceIndicators: { getResourceServerInfo: () => ({ scope: 'openid', accessTokenFormat: 'jwt' }) },
    },
  });
  const callback = provider.callback();
  handle = (request, response) => void callback(request, response);
}

const granted = (oidc: object) => ({ servers: [{ name: '*' }], oidc });
const files = [
  server('s', { command: fixtureCommand('legacy') }),
  ...workspace('by-email', granted({ email: ['Person@example.com'] })),
  ...workspace('by-group', granted({ groups: ['platform'] })),
];

beforeAll(async () => {
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  issuer = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  await rotateKey('first');
  dev = await startDev(files, { args: ['--oidc-issuer', issuer] });
});
afterAll(async () => {
  await dev.stop();
  listener.close();
});

/** Goes through the provider's login and consent pages as a browser would, and returns the code. */
async function logIn(start: URL, login: string) {
  const cookies = new Map<string, string>();
  let [url, body]: [string, URLSearchParams | undefined] = [start.href, undefined];
  while (!url.startsWith(CALLBACK)) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const response: Response = await fetch(url, { method: body ? 'POST' : 'GET', body, headers, redirect: 'manual' });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0]!, cookie.split(';')[0]!);
    const prompt = /name="prompt" value="(\w+)"/.exec(await response.text())?.[1];
    expect(response.status).toBeLessThan(400);
    body = prompt ? new URLSearchParams({ prompt, login, password: 'any' }) : undefined;
    url = new URL(response.headers.get('location') ?? url, url).href;
  }
  return new URL(url).searchParams.get('code')!;
}

test("the SDK's client finds the provider, registers, logs in and calls a tool as its workspace", async () => {
  const saved: Loose = {};
  const authProvider = {
    redirectUrl: CALLBACK,
    clientMetadata: { redirect_uris: [CALLBACK], token_endpoint_auth_method: 'none', scope: 'openid' },
    clientInformation: () => saved.client,
    saveClientInformation: (client: unknown) => void (saved.client = client),
    tokens: () => saved.tokens,
    saveTokens: (tokens: unknown) => void (saved.tokens = tokens),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier: string) => void (saved.verifier = verifier),
    redirectToAuthorization: (url: URL) => void (saved.url = url),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(dev.url), { authProvider });
  const [first, client] = [transport(), new Client({ name: 'test', version: '1' })];
  await expect(new Client({ name: 'test', version: '1' }).connect(first)).rejects.toThrow(UnauthorizedError);
  await first.finishAuth(await logIn(saved.url, 'person'));
  await client.connect(transport());
  expect(await client.callTool({ name: 's_count' })).toMatchObject({ content: [{ text: '1' }] });
  await dev.says(/by-email → s count ok/);
  await client.close();
});

const claimsOf = (claims: object) => ({
  iss: issuer,
  aud: dev.origin,
  sub: 'someone',
  exp: Date.now() / 1000 + 60,
  groups: ['platform'],
  ...claims,
});
const signed = (claims = {}, by = key) =>
  new SignJWT(claimsOf(claims)).setProtectedHeader({ alg: 'RS256', kid: by.kid }).sign(by.privateKey);
const as = async (token: string | Promise<string>) => ({ authorization: `Bearer ${await token}` });
const ping = async (token: string | Promise<string>) => post(`${dev.origin}/sse`, rpc('ping'), await as(token));

test.each<[string, () => string | Promise<string>]>([
  ['expired', () => signed({ exp: Date.now() / 1000 - 1 })],
  ['without an expiry', () => signed({ exp: undefined })],
  ['for another audience', () => signed({ aud: 'https://elsewhere.example' })],
  ['of another issuer', () => signed({ iss: 'https://elsewhere.example' })],
  ['unsigned', () => new UnsecuredJWT(claimsOf({})).encode()],
  ['signed by a stranger', async () => signed({}, await newKey(key.kid))],
  [
    'signed with the public key as a secret',
    () => new SignJWT(claimsOf({})).setProtectedHeader({ alg: 'HS256', kid: key.kid }).sign(Buffer.from(key.jwk.n!)),
  ],
])('a JWT that is %s is refused', async (_, token) => {
  const challenge = expect.stringContaining(`error="invalid_token", resource_metadata="${dev.origin}/.well-known/`);
  expect(await ping(token())).toMatchObject({ status: 401, headers: { 'www-authenticate': challenge } });
});

test('a JWT that matches no workspace is refused with the reason', async () => {
  const email = 'person@example.com';
  const refusal = (words: string) => ({ status: 403, error: { message: expect.stringContaining(words) } });
  expect(await ping(signed({ groups: [] }))).toMatchObject(refusal('match no workspace'));
  expect(await ping(signed({ groups: [], email }))).toMatchObject(refusal('not verified'));
});

test("a session outlasts its JWT's renewal, is of no use to another person, and its stream ends at the expiry", async () => {
  const headers = await session(dev.url, await as(signed({ exp: Math.ceil(Date.now() / 1000) + 2 })));
  using stream = await open(dev.url, undefined, headers);
  expect(stream.status).toBe(200);
  await stream.text;
  expect((await post(dev.url, rpc('ping'), headers)).status).toBe(401);
  expect((await post(dev.url, toolCall('s_count'), { ...headers, ...(await as(signed())) })).result).toBeDefined();
  expect((await post(dev.url, rpc('ping'), { ...headers, ...(await as(signed({ sub: 'another' }))) })).status).toBe(
    404,
  );
});

test("the provider's new key is taken up, and its old one dropped", async () => {
  const old = key;
  await rotateKey('second');
  await expect.poll(async () => (await ping(signed())).status).toBe(200);
  expect((await ping(signed({}, old))).status).toBe(401);
});
