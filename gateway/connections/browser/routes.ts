// The paths by which a caller logs in to a server: /oauth/connect for the caller, and /oauth/upstream for the provider.
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { sourceOf } from '../../auth/principal.ts';
import type { Gateway } from '../../gateway.ts';
import { OAuthError, sendError } from '../../oauth/errors.ts';
import { LIMITS } from '../../oauth/limits.ts';
import { redirect, sendPage } from '../../oauth/browser/page.ts';
import type { Purpose } from '../../oauth/seals.ts';
import { attemptOf, beginAttempt, finishAttempt, takeAttempt } from './attempts.ts';
import { UPSTREAM_PATH, clientMetadata, documentUrlOf } from '../provider/client-identity.ts';
import { CONNECT_PATH, isFor, linkFor, readLink, type Link } from '../links.ts';
import { confirmationPage, listPage, tokenPage } from './pages.ts';
import { ATTEMPTS, ATTEMPT_MS, loginKey, type Account } from '../records.ts';
import { OAuthFailure } from '../provider/requests.ts';
import { asOAuthError, pinFor, routeOf, routesOf, visitorByToken, visitorOf, type Visitor } from './visitor.ts';

type Request = FastifyRequest<{ Params: { server: string } }>;

/** What `cortex login` is told. */
export interface LoginStatus {
  link: string;
  /** Differs for each login. Absent while there is none. */
  login?: string;
}

const SERVER = ':server(^[a-z0-9-]{1,63}$)';
const STATUS_PATH = `${CONNECT_PATH}/${SERVER}/login`;
/** A cookie holds the state, so the provider's answer counts only in the browser that proved who it is. */
const BROWSER: Purpose<{ state: string }> = { name: 'upstream attempts', lifeMs: ATTEMPT_MS };

const cookieOf = (state: string): string => `upstream-${attemptOf(state).slice(0, 8)}`;
const queryOf = ({ url }: Request): URLSearchParams => new URL(url, 'http://any').searchParams;

class ConnectRoutes {
  readonly #gateway: Gateway;

  constructor(gateway: Gateway) {
    this.#gateway = gateway;
  }

  readonly list = async (request: FastifyRequest, reply: FastifyReply): Promise<unknown> => {
    const { browserLogin, connections, registry } = this.#gateway;
    const visitor = await visitorOf(this.#gateway, request);
    if (!visitor) return browserLogin.begin(request, reply, CONNECT_PATH);
    const servers = routesOf(this.#gateway, visitor)
      .map((route) => ({ name: route.name, connected: !!connections.login(loginKey(route, visitor.account.id)) }))
      .filter(({ name, connected }) => connected || registry.offered.get(name)?.logins?.required);
    return sendPage(reply, listPage(servers));
  };

  readonly show = async (request: Request, reply: FastifyReply): Promise<unknown> => {
    const { browserLogin, connections } = this.#gateway;
    const [link, visitor] = [this.#linkIn(request), await visitorOf(this.#gateway, request)];
    const wantsToken = link.workspace !== undefined && visitor?.account.workspace === undefined;
    if (wantsToken || (!visitor && !browserLogin.available)) return sendPage(reply, tokenPage(link));
    if (!visitor) return browserLogin.begin(request, reply, request.url);
    this.#checkVisitor(request, link, visitor);
    // The user at this machine has nothing to confirm, unless a web page has sent them here.
    const isDirect = (request.headers['sec-fetch-site'] ?? 'none') === 'none' && link.workspace !== undefined;
    if (isDirect && visitor.workspaces[0]?.anonymous) return this.#begin(reply, link, visitor);
    const route = routeOf(this.#gateway, visitor, link.server);
    const connected = !!connections.login(loginKey(route, visitor.account.id));
    return sendPage(
      reply,
      confirmationPage(route, visitor.account, connected, await pinFor(this.#gateway, visitor, route.name)),
    );
  };

  /** A form from another site never gets here, because the gateway refuses its Origin. */
  readonly submit = async (request: Request, reply: FastifyReply): Promise<unknown> => {
    const form = new URLSearchParams(typeof request.body === 'string' ? request.body : '');
    const [link, visitor] = [
      this.#linkIn(request),
      await visitorOf(this.#gateway, request, form.get('token') ?? undefined),
    ];
    if (!visitor) throw new OAuthError('access_denied', 'You are not logged in. Open the link again.');
    this.#checkVisitor(request, link, visitor);
    if (form.get('action') !== 'disconnect') return this.#begin(reply, link, visitor);
    await this.#disconnect(request, visitor);
    return sendPage(reply, { title: 'Disconnected', body: `Cortex no longer has this login to ${link.server}.` });
  };

  readonly callback = async (request: Request, reply: FastifyReply): Promise<unknown> => {
    const { login, connections, registry, store } = this.#gateway;
    const [{ server }, answer] = [request.params, queryOf(request)];
    const state = answer.get('state') ?? '';
    const sent = await login.seals.open(BROWSER, login.cookies.get(request.headers, cookieOf(state)));
    // A state that another browser has seen is used up too. An unknown one costs no request to the store.
    const known = sent?.state === state || store.get(ATTEMPTS, attemptOf(state))?.state === state;
    const attempt = known ? await takeAttempt(connections, state) : undefined;
    if (!attempt || sent?.state !== state) {
      const reason = 'This login was begun in another browser, or is over already. Open the link again.';
      throw this.#refused(request, reason, attempt?.account);
    }
    login.cookies.clear(reply, cookieOf(state));
    await finishAttempt(connections, registry.offered.get(server)?.route, attempt, answer).catch((error: unknown) => {
      throw error instanceof OAuthFailure
        ? this.#refused(request, `You are not logged in to ${server}: ${error.message}`, attempt.account)
        : error;
    });
    connections.audit('upstream login', attempt, sourceOf(request.headers, request.ip));
    return sendPage(reply, {
      title: `Connected to ${server}`,
      body: 'You can close this page, and go back to your agent.',
    });
  };

  readonly status = async (request: Request, reply: FastifyReply): Promise<LoginStatus> => {
    const [{ connections }, visitor] = [this.#gateway, await this.#counted(request)];
    const route = routeOf(this.#gateway, visitor, request.params.server);
    reply.header('cache-control', 'no-store');
    const login = connections.login(loginKey(route, visitor.account.id));
    return { link: linkFor(connections, route.name, visitor.account), login: login?.id };
  };

  readonly logout = async (request: Request): Promise<{ removed: boolean }> => ({
    removed: await this.#disconnect(request, await this.#counted(request)),
  });

  async #counted(request: Request): Promise<Visitor> {
    const visitor = await visitorByToken(this.#gateway, request);
    this.#gateway.login.count(request, visitor.account.id);
    return visitor;
  }

  #linkIn(request: Request): Link {
    const link = readLink(this.#gateway.connections, request.params.server, queryOf(request));
    if (link) return link;
    throw this.#refused(request, 'This link is not as Cortex wrote it. Make the call again for a new one.');
  }

  #checkVisitor(request: Request, link: Link, { account }: Visitor): void {
    if (!isFor(link, account))
      throw this.#refused(request, 'This link is for someone else. Get your own from your own agent.', account);
  }

  #refused({ headers, ip, params: { server } }: Request, reason: string, account?: Account): OAuthError {
    this.#gateway.connections.audit(
      'upstream login refused',
      { server, account },
      { ...sourceOf(headers, ip), reason },
    );
    return new OAuthError('access_denied', reason);
  }

  async #begin(reply: FastifyReply, { server, hints }: Link, visitor: Visitor): Promise<unknown> {
    const [{ connections, login }, route] = [this.#gateway, routeOf(this.#gateway, visitor, server)];
    const { state, url } = await beginAttempt(connections, route, visitor.account, hints).catch((error: unknown) => {
      throw error instanceof OAuthFailure
        ? new OAuthError('server_error', `Server "${server}": ${error.message}`, 502)
        : error;
    });
    login.cookies.set(reply, cookieOf(state), await login.seals.seal(BROWSER, { state }), ATTEMPT_MS);
    return redirect(reply, url);
  }

  /** It needs no grant, so that a person who has lost one can still take their login back. */
  async #disconnect({ headers, ip, params }: Request, { account }: Visitor): Promise<boolean> {
    return this.#gateway.connections.disconnect(params.server, account.id, sourceOf(headers, ip));
  }
}

export async function serveConnections(root: FastifyInstance, gateway: Gateway): Promise<void> {
  const [{ login }, routes] = [gateway, new ConnectRoutes(gateway)];
  await root.register((app, _options, done) => {
    app.removeAllContentTypeParsers();
    const form = { parseAs: 'string', bodyLimit: LIMITS.bodyBytes } as const;
    app.addContentTypeParser('application/x-www-form-urlencoded', form, (_request, body, parsed) => parsed(null, body));
    app.setErrorHandler((error, _request, reply) => sendError(reply, asOAuthError(error), login.log));
    app.addHook('onRequest', (request, _reply, next) => {
      if (!gateway.table) throw new OAuthError('temporarily_unavailable', 'The gateway has no routes yet');
      // `cortex login` asks every second and with a credential, so it counts against its account and not its address.
      if (request.routeOptions.url !== STATUS_PATH) login.count(request);
      next();
    });
    app.get(CONNECT_PATH, routes.list);
    app.get(`${CONNECT_PATH}/${SERVER}`, routes.show);
    app.post(`${CONNECT_PATH}/${SERVER}`, routes.submit);
    app.get(STATUS_PATH, routes.status);
    app.delete(STATUS_PATH, routes.logout);
    app.get(`${UPSTREAM_PATH}/${SERVER}/callback`, routes.callback);
    // It is served for any name, so it tells nobody which servers there are.
    app.get(`${UPSTREAM_PATH}/${SERVER}/client.json`, ({ params: { server } }: Request) => ({
      client_id: documentUrlOf(login.origin, server),
      ...clientMetadata(login.origin, server),
      token_endpoint_auth_method: 'none',
    }));
    done();
  });
}
