// A real OpenID provider that knows one application and registers no other, and a browser made of `fetch`.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';
import type { Page } from 'playwright-core';
import type { Loose } from './clients.ts';

export const APPLICATION = { id: 'cortex', secret: 'the-secret-of-the-application' };

export type TestProvider = Awaited<ReturnType<typeof startProvider>>;

/**
 * Any name logs in, with the address NAME@example.com and the group `staff`. `people` changes the claims of a name, and
 * null there disables it. The provider rotates its refresh tokens, and revokes a grant when one is used twice.
 * `gateway` is the gateway's origin, where that is not on loopback.
 */
export async function startProvider({
  refreshTokens = true as boolean | 'with consent',
  host = '127.0.0.1',
  gateway = '',
} = {}) {
  const listener = createServer().listen(0, host);
  await once(listener, 'listening');
  const issuer = `http://${host}:${(listener.address() as AddressInfo).port}`;
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const people: Record<string, object | null> = {};
  const claimsOf = (sub: string) => ({
    sub,
    email: `${sub}@example.com`,
    email_verified: true,
    groups: ['staff'],
    ...people[sub],
  });
  const year = 365 * 86_400;
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: APPLICATION.id,
        client_secret: APPLICATION.secret,
        grant_types: ['authorization_code', 'refresh_token'],
        // The port of a native application's callback is free, so the gateway can start later on any.
        application_type: gateway ? 'web' : 'native',
        redirect_uris: (gateway ? [gateway] : ['http://127.0.0.1', 'http://localhost']).map(
          (origin) => `${origin}/oauth/callback`,
        ),
      },
    ],
    jwks: { keys: [{ ...(await exportJWK(privateKey)), kid: 'only' }] },
    cookies: { keys: ['of the test'] },
    claims: { email: ['email', 'email_verified'], profile: ['name'], groups: ['groups'] },
    findAccount: (_: unknown, accountId: string) =>
      people[accountId] === null ? undefined : { accountId, claims: () => claimsOf(accountId) },
    // Left alone, the provider keeps to the letter of OpenID Connect. Keycloak, Entra and Auth0 need no consent.
    ...(refreshTokens !== 'with consent' && { issueRefreshToken: () => refreshTokens }),
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    ttl: { AccessToken: 3600, IdToken: 3600, Interaction: 600, RefreshToken: year, Grant: year, Session: year },
  });
  /** Every token that the provider has given out. */
  const issued: string[] = [];
  const grants: string[] = [];
  provider.on('grant.success', ({ body, oidc }: Loose) => {
    grants.push(oidc.params.grant_type);
    issued.push(...[body.access_token, body.refresh_token, body.id_token].filter(Boolean));
  });
  const state = { down: false };
  const callback = provider.callback();
  listener.on('request', (request, response) =>
    state.down ? response.writeHead(503).end() : void callback(request, response),
  );
  const stop = async () => listener.close().closeAllConnections();
  return {
    issuer,
    people,
    issued,
    grants,
    state,
    privateKey,
    /** For `startDev`. */
    dev: {
      args: ['--oidc-issuer', issuer, '--oidc-client-id', APPLICATION.id],
      env: { CORTEX_OIDC_CLIENT_SECRET: APPLICATION.secret },
    },
    /** For a route table's `access.oidc`, beside `access.origin`. */
    route: { issuer, audience: 'api://cortex', client: APPLICATION },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

export interface Visit {
  url: string;
  status: number;
  text: string;
  headers: Headers;
}

/** Keeps cookies, follows redirects, and logs in at the provider under this name. A workspace must admit the person. */
export function browserOf(name: string) {
  const jar = new Map<string, Map<string, string>>();
  const cookiesAt = (url: string) => jar.getOrInsert(new URL(url).host, new Map());
  const cookie = (url: string) => [...cookiesAt(url).values()].join('; ');
  /** Every URL that the browser was sent to. */
  const history: string[] = [];

  async function step(url: string, body?: URLSearchParams): Promise<Visit> {
    const headers = { cookie: cookie(url), accept: 'text/html' };
    const response = await fetch(url, { method: body ? 'POST' : 'GET', body, headers, redirect: 'manual' });
    for (const [pair] of response.headers.getSetCookie().map((line) => line.split(';'))) {
      const [key, value] = pair!.split('=');
      if (value) cookiesAt(url).set(key!, pair!);
      else cookiesAt(url).delete(key!);
    }
    return { url, status: response.status, text: await response.text(), headers: response.headers };
  }

  /** Ends at the first page that is not the provider's, or just before a URL that starts with `until`. */
  async function visit(start: URL | string, { form, until }: { form?: Record<string, string>; until?: string } = {}) {
    let [url, body] = [String(start), form && new URLSearchParams(form)];
    for (;;) {
      history.push(url);
      const page = await step(url, body);
      const [prompt, location] = [/name="prompt" value="(\w+)"/.exec(page.text)?.[1], page.headers.get('location')];
      if (!prompt && !location) return page;
      body = prompt ? new URLSearchParams({ prompt, login: name, password: 'any' }) : undefined;
      url = new URL(location ?? url, url).href;
      if (until && url.startsWith(until)) return { ...page, url };
    }
  }
  return { visit, cookie, history };
}

/** Fills in the provider's login and consent pages in a real browser. */
export async function passProvider(page: Page, name: string) {
  await page.locator('[name=login]').fill(name);
  await page.locator('[name=password]').fill('any');
  await page.getByRole('button', { name: 'Sign-in' }).click();
  await page.getByRole('button', { name: 'Continue' }).click();
}
