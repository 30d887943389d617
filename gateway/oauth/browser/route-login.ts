// Carries a browser's login from the gateway's host to the host of a workspace's port or of a server's pages.
// That host gets a cookie of its own, which is good there alone and ends with the browser's login.
import { randomBytes } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { hashToken } from '../../../routes/credentials.ts';
import type { Identity } from '../../auth/principal.ts';
import { EVERYWHERE } from '../../auth/resources.ts';
import type { LoginKey } from '../accounts.ts';
import type { BrowserLogin } from './browser-login.ts';
import { OAuthError } from '../errors.ts';
import { LIFE_MS } from '../limits.ts';
import type { Login } from '../login.ts';
import { redirect } from './page.ts';
import { parametersOf } from '../endpoints/parameters.ts';
import { checkedAccount } from '../recheck.ts';
import type { Purpose } from '../seals.ts';

export const ROUTE_PATH = '/oauth/route';
/** At the route's host. The gateway answers it through ForwardAuth, so the app never sees it. */
export const ARRIVAL_PATH = '/_cortex-login';

/** `target` is `workspace/<name>` or `server/<name>`. */
export interface WebRoute {
  target: string;
  origin: string;
}

type Pass = LoginKey & WebRoute;

const CODE: Purpose<Pass & { nonce: string; path: string }> = { name: 'route codes', lifeMs: LIFE_MS.code };
const COOKIE: Purpose<Pass> = { name: 'route cookies', lifeMs: LIFE_MS.browser };
const MAX_PATH = 1000;

const isFor = (pass: WebRoute | undefined, { target, origin }: WebRoute): pass is WebRoute =>
  pass?.target === target && pass.origin === origin;

export class RouteLogin {
  readonly #login: Login;

  constructor(login: Login) {
    this.#login = login;
  }

  /**
   * Undefined where people cannot log in. Anyone can claim a host in a header, and a login that followed such a claim
   * would be handed to them, so the host has to be one that the route table gives to this target.
   */
  routeAt(target: string, host: string): WebRoute | undefined {
    if (!this.#login.available) return undefined;
    const url = new URL(this.#login.origin);
    const name = host.replace(/:\d+$/, '').toLowerCase();
    if (name === url.hostname || !this.#hostsOf(target, url.hostname).includes(name)) return undefined;
    url.hostname = name;
    return { target, origin: url.origin };
  }

  async identityAt(route: WebRoute, headers: IncomingHttpHeaders): Promise<Identity | undefined> {
    const { seals, cookies, accessTokens } = this.#login;
    const pass = await seals.open(COOKIE, cookies.get(headers, 'route'));
    if (!isFor(pass, route)) return undefined;
    const account = await checkedAccount(this.#login, pass);
    return account && accessTokens.identityOf(pass, account, EVERYWHERE);
  }

  /** Step 1, at the route's host. The cookie marks the browser, so that the code is of no use in another. */
  link({ target, origin }: WebRoute, path: string, reply: FastifyReply): string {
    const { cookies } = this.#login;
    const secret = cookies.get(reply.request.headers, 'nonce') ?? randomBytes(24).toString('base64url');
    cookies.set(reply, 'nonce', secret, LIFE_MS.browser);
    const back = encodeURIComponent(path).length > MAX_PATH ? '/' : path;
    const query = new URLSearchParams({ target, host: new URL(origin).hostname, path: back, nonce: hashToken(secret) });
    return `${this.#login.origin}${ROUTE_PATH}?${query.toString()}`;
  }

  /** Step 2, at the gateway's host. */
  async depart(browser: BrowserLogin, request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const { target = '', host = '', path = '', nonce = '' } = parametersOf(request);
    const route = this.routeAt(target, host);
    if (!route || !/^\/[!-~]*$/.test(path))
      throw new OAuthError('invalid_request', 'This link leads to no route of Cortex');
    const session = await browser.sessionAt(request.headers);
    if (!session) return browser.begin(request, reply, request.url);
    this.#login.count(request, session.person.id);
    const code = await this.#login.seals.seal(CODE, { ...session.key, ...route, nonce, path });
    return redirect(reply, `${route.origin}${ARRIVAL_PATH}?code=${code}`);
  }

  /** Step 3, at the route's host again. */
  async arrive(route: WebRoute, query: URLSearchParams, reply: FastifyReply): Promise<FastifyReply> {
    const { seals, cookies } = this.#login;
    const [code, secret] = [
      await seals.open(CODE, query.get('code') ?? ''),
      cookies.get(reply.request.headers, 'nonce'),
    ];
    this.#login.count(reply.request, code?.login);
    if (!isFor(code, route) || secret === undefined || code.nonce !== hashToken(secret)) {
      const message = 'This login was begun in another browser, or too long ago. Open the page again.';
      throw this.#login.refused(reply.request, new OAuthError('access_denied', message));
    }
    cookies.clear(reply, 'nonce');
    cookies.set(
      reply,
      'route',
      await seals.seal(COOKIE, { person: code.person, login: code.login, ...route }),
      LIFE_MS.browser,
    );
    return redirect(reply, route.origin + code.path);
  }

  #hostsOf(target: string, own: string): string[] {
    const { table, provider } = this.#login;
    const [, kind, name = ''] = /^(workspace|server)\/(.+)$/.exec(target) ?? [];
    if (kind !== 'server') return table?.workspaces.find((workspace) => workspace.name === name)?.portHosts ?? [];
    if (!table?.servers.some((server) => server.name === name)) return [];
    return [new Map(Object.entries(provider.settings.pageHosts ?? {})).get(name) ?? `${name}.${own}`];
  }
}
