// The command's own login at a gateway, through a browser. The tokens are sealed in this user's store, for all windows.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import {
  auth,
  type OAuthClientProvider,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import { fetch, type Dispatcher, type RequestInit } from 'undici';
import type { Kind, Store } from '../../store/store.ts';
import { openInBrowser } from '../browser.ts';
import { localStore } from '../stores.ts';

interface Stored {
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
}

/** By the URL of the gateway's endpoint. */
const GATEWAY_LOGINS: Kind<Stored> = { name: 'gateway-login', limit: 200 };
const WAIT_MINUTES = 10;
/** The port of a loopback redirect is free to differ from the registered one. */
const REDIRECT = 'http://127.0.0.1/callback';

/** Listens for the browser's return. */
async function callback(state: string): Promise<Disposable & { url: string; answer: Promise<URLSearchParams> }> {
  const { promise: answer, resolve } = Promise.withResolvers<URLSearchParams>();
  const server = createServer((request, response) => {
    const query = new URL(request.url ?? '', REDIRECT).searchParams;
    const isOurs = query.get('state') === state;
    response.writeHead(isOurs ? 200 : 404, { 'content-type': 'text/plain', connection: 'close' });
    response.end(isOurs ? 'You can close this page.' : 'This is not the login that Cortex waits for.');
    if (isOurs) resolve(query);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`;
  return { url, answer, [Symbol.dispose]: () => void server.close() };
}

export class GatewayLogin {
  readonly #url: string;
  readonly #store: Store;
  readonly #agent: Dispatcher;
  #renewing: Promise<void> | undefined;

  static async open(url: URL, agent: Dispatcher): Promise<GatewayLogin> {
    return new GatewayLogin(url.href, await localStore((error) => console.error(error.message)), agent);
  }

  constructor(url: string, store: Store, agent: Dispatcher) {
    this.#url = url;
    this.#store = store;
    this.#agent = agent;
  }

  get accessToken(): string | undefined {
    return this.#stored.tokens?.access_token;
  }

  /** Gives another token than the refused one: one that another window has stored, a refreshed one, or a new login's. */
  async replace(refused: string | undefined, mayLogIn: boolean): Promise<string | undefined> {
    // A renewal that is under way may be a stream's, which opens no browser.
    await this.#renewing?.catch(() => {});
    await this.#store.read(GATEWAY_LOGINS, this.#url);
    if (this.accessToken === refused || this.accessToken === undefined)
      await (this.#renewing ??= this.#renew(mayLogIn).finally(() => (this.#renewing = undefined)));
    return this.accessToken;
  }

  get #stored(): Stored {
    return this.#store.get(GATEWAY_LOGINS, this.#url) ?? {};
  }

  async #save(changes: Stored): Promise<void> {
    await this.#store.update(GATEWAY_LOGINS, this.#url, (stored) => ({ ...stored, ...changes }));
  }

  async #renew(mayLogIn: boolean): Promise<void> {
    const state = randomUUID();
    using listener = await callback(state);
    const provider = this.#provider(state, listener.url, (link) => {
      if (!mayLogIn) throw new Error('the login has ended');
      console.error(`Log in to ${new URL(this.#url).host} at:\n  ${link.href}`);
      openInBrowser(link.href);
    });
    const fetchFn = (url: string | URL, init?: object): Promise<Response> =>
      fetch(url, {
        ...(init as RequestInit),
        headers: [...new Headers((init as globalThis.RequestInit | undefined)?.headers)],
        dispatcher: this.#agent,
      }) as Promise<Response>;
    const options = { serverUrl: this.#url, fetchFn };
    if ((await auth(provider, options)) === 'AUTHORIZED') return;
    const answer = await this.#unlessLoggedInElsewhere(listener.answer);
    const authorizationCode = answer?.get('code');
    if (authorizationCode)
      await auth(provider, { ...options, authorizationCode, iss: answer?.get('iss') ?? undefined });
    else if (answer)
      throw new Error(`the login was refused: ${answer.get('error_description') ?? answer.get('error')}`);
  }

  /** Windows that start together each open a page, and one login does for all of them. */
  async #unlessLoggedInElsewhere(answer: Promise<URLSearchParams>): Promise<URLSearchParams | undefined> {
    const [other, before] = [Promise.withResolvers<undefined>(), this.accessToken];
    using _watch = this.#store.watch(
      GATEWAY_LOGINS,
      () => (this.accessToken ?? before) !== before && other.resolve(undefined),
    );
    using _timer = setTimeout(
      () => other.reject(new Error(`nobody logged in within ${WAIT_MINUTES} minutes`)),
      WAIT_MINUTES * 60_000,
    );
    return await Promise.race([answer, other.promise]);
  }

  #provider(state: string, redirectUrl: string, redirectToAuthorization: (link: URL) => void): OAuthClientProvider {
    let { client } = this.#stored;
    let [verifier, discovery]: [string, Awaited<ReturnType<NonNullable<OAuthClientProvider['discoveryState']>>>] = [
      '',
      undefined,
    ];
    const grants = { grant_types: ['authorization_code', 'refresh_token'], token_endpoint_auth_method: 'none' };
    return {
      redirectUrl,
      redirectToAuthorization,
      clientMetadata: { client_name: 'The cortex command', redirect_uris: [REDIRECT], ...grants },
      state: () => state,
      // A registration is stored with the tokens that were issued to it, since each window may have made its own.
      clientInformation: () => client,
      saveClientInformation: (given) => void (client = given),
      tokens: () => this.#stored.tokens,
      saveTokens: (tokens) => this.#save({ client, tokens }),
      saveCodeVerifier: (given) => void (verifier = given),
      codeVerifier: () => verifier,
      saveDiscoveryState: (given) => void (discovery = given),
      discoveryState: () => discovery,
      invalidateCredentials: async (scope) => {
        if (scope === 'all' || scope === 'client') client = undefined;
        if (scope !== 'verifier' && scope !== 'discovery') await this.#save({ client, tokens: undefined });
      },
    };
  }
}
