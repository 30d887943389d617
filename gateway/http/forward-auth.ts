// Traefik's ForwardAuth asks here whether a browser may reach a workspace's port or a server's own pages.
import type { IncomingHttpHeaders } from 'node:http';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { SignJWT } from 'jose';
import { CODE, Refusal } from '../../mcp/protocol/errors.ts';
import { bearerToken } from '../../mcp/server/http/app.ts';
import { WORKSPACE_HEADER } from '../../routes/callers.ts';
import { serverCredential } from '../../routes/credentials.ts';
import { labelOf, type Person } from '../../routes/person.ts';
import { sourceOf, type Principal } from '../auth/principal.ts';
import { CredentialRefusal } from '../auth/refusal.ts';
import { EVERYWHERE } from '../auth/resources.ts';
import type { Gateway } from '../gateway.ts';
import { withoutOwnCookies } from '../oauth/browser/cookies.ts';
import { OAuthError, sendError } from '../oauth/errors.ts';
import { html, redirect, sendPage } from '../oauth/browser/page.ts';
import { ARRIVAL_PATH, RouteLogin, type WebRoute } from '../oauth/browser/route-login.ts';

export const FORWARD_AUTH_PATH = '/_auth/';
/** It is at the top level, because a browser repeats a password only below the folder that asked for it. */
const PASSWORD_PATH = '/_cortex-password';

/** Gives the headers that the app gets, or nothing if the caller may not reach it. */
type Judge = (principal: Principal) => Promise<Record<string, string> | undefined>;

interface Asked {
  reply: FastifyReply;
  judge: Judge;
  /** What the caller lacks, if the judge refuses. */
  needed: string;
}

/** A browser asks its user for a Basic password, and the token is that password. */
function tokenIn(authorization: string | undefined): string | undefined {
  const basic = /^basic +(\S+)$/i.exec(authorization ?? '')?.[1];
  if (basic === undefined) return bearerToken(authorization);
  const pair = Buffer.from(basic, 'base64').toString();
  return pair.slice(pair.indexOf(':') + 1).trim();
}

/** A browser repeats a password or a cookie by itself, so another site could act with it. Following a link is harmless. */
function isCrossSite(headers: IncomingHttpHeaders): boolean {
  const { 'sec-fetch-site': site, origin } = headers;
  if (site === undefined) return origin !== undefined && URL.parse(origin)?.host !== headers['x-forwarded-host'];
  const followsLink = headers['sec-fetch-dest'] === 'document' && headers['x-forwarded-method'] === 'GET';
  return site !== 'same-origin' && site !== 'none' && !followsLink;
}

const challenge = (message: string): Refusal =>
  new Refusal(401, CODE.unauthorized, message, {
    'www-authenticate': 'Basic realm="Cortex: the password is your workspace token"',
  });

/** Traefik replaces Authorization and Cookie with the answer's, which keeps Cortex's credentials from the app. */
function allow(reply: FastifyReply, headers: Record<string, string>): FastifyReply {
  const cookie = withoutOwnCookies(reply.request.headers);
  return reply.headers(cookie ? { ...headers, cookie } : headers).send();
}

class ForwardAuth {
  readonly #gateway: Gateway;
  readonly #routes: RouteLogin;

  constructor(gateway: Gateway) {
    this.#gateway = gateway;
    this.#routes = new RouteLogin(gateway.login);
  }

  async answer(target: string, asked: Asked): Promise<FastifyReply> {
    const { reply } = asked;
    const { headers } = reply.request;
    if (isCrossSite(headers)) throw new Refusal(403, CODE.denied, "Another site's page may not call this one");
    const route = this.#routes.routeAt(target, String(headers['x-forwarded-host']));
    if (!route) return allow(reply, await this.#byToken(asked));
    return this.#atRoute(route, asked).catch((error: unknown) => {
      if (error instanceof OAuthError) return sendError(reply, error, this.#gateway.login.log);
      throw error;
    });
  }

  async #atRoute(route: WebRoute, asked: Asked): Promise<FastifyReply> {
    const { reply } = asked;
    const { headers } = reply.request;
    const uri = headers['x-forwarded-uri']?.toString() ?? '/';
    const [path, query] = uri.split('?', 2);
    if (path === ARRIVAL_PATH) return this.#routes.arrive(route, new URLSearchParams(query), reply);
    if (path === PASSWORD_PATH) return this.#byToken(asked).then(() => redirect(reply, `${route.origin}/`));
    if (headers.authorization !== undefined) return allow(reply, await this.#byToken(asked));

    const identity = await this.#routes.identityAt(route, headers);
    const granted =
      identity &&
      (await asked.judge(this.#gateway.authenticator.principalOf(identity, { headers, reach: EVERYWHERE })));
    if (granted) return allow(reply, granted);
    const password = html`<a href="${PASSWORD_PATH}">give a workspace's token as the password</a>`;
    if (identity) {
      this.#noteDenial(asked, identity.person);
      const body = html`<p>
        No workspace of <bdi>${labelOf(identity.person)}</bdi> has this page. You can ${password}.
      </p>`;
      return sendPage(reply, { status: 403, title: 'This page is not yours', body });
    }
    if (!headers.accept?.includes('text/html')) throw challenge("Log in, or give a workspace's token as the password");
    const body = html`<p><a href="${this.#routes.link(route, uri, reply)}">Log in</a>, or ${password}.</p>`;
    return sendPage(reply, { status: 401, title: 'This page needs a login', body });
  }

  async #byToken(asked: Asked): Promise<Record<string, string>> {
    const { reply, judge, needed } = asked;
    const { headers } = reply.request;
    let principal: Principal;
    try {
      const asking = { headers, reach: EVERYWHERE };
      principal = await this.#gateway.authenticator.authenticate(asking, tokenIn(headers.authorization));
    } catch (error) {
      this.#gateway.refusals.note(error, sourceOf(headers, reply.request.ip));
      throw error instanceof Refusal && error.status === 401
        ? challenge("Give a workspace's token as the password")
        : error;
    }
    const granted = await judge(principal);
    if (granted) return granted;
    this.#noteDenial(asked, principal.person);
    throw challenge(`This needs ${needed}`);
  }

  #noteDenial({ reply: { request }, needed }: Asked, person: Person | undefined): void {
    const refusal = new CredentialRefusal(`A web route needs ${needed}`, { reason: 'no_workspace', person });
    this.#gateway.refusals.note(refusal, sourceOf(request.headers, request.ip));
  }
}

/** A workspace can ask here too, so the answer is a pass for that workspace alone, and never the server's credential. */
async function passFor(gateway: Gateway, name: string, { workspaces, person }: Principal): ReturnType<Judge> {
  const granted = workspaces.map((workspace) => gateway.views.granted({ workspace, person, only: name })).find(Boolean);
  if (!granted || !gateway.table) return undefined;
  const { workspace } = granted;
  // The server reads the pass, so it names the person only if the server's spec asks.
  const named = granted.backends()[0]?.route?.forwardIdentity ? person?.id : undefined;
  const pass = await new SignJWT({ tools: granted.entries('tools').map((tool) => tool.name), person: named })
    .setProtectedHeader({ alg: 'HS256' })
    .setSubject(workspace.name)
    .setAudience(name)
    .setExpirationTime('1m')
    .sign(Buffer.from(serverCredential(gateway.table.key, name)));
  return { [WORKSPACE_HEADER]: workspace.name, authorization: `Bearer ${pass}` };
}

export function serveForwardAuth(app: FastifyInstance, gateway: Gateway): void {
  type Named = { Params: { name: string } };
  const auth = new ForwardAuth(gateway);

  app.get<Named>(`${FORWARD_AUTH_PATH}workspace/:name`, ({ params: { name } }, reply) => {
    const judge: Judge = async ({ workspaces }) =>
      workspaces.some((workspace) => workspace.name === name) ? { [WORKSPACE_HEADER]: name } : undefined;
    return auth.answer(`workspace/${name}`, { reply, judge, needed: "another workspace's token" });
  });

  app.get<Named>(`${FORWARD_AUTH_PATH}server/:name`, ({ params: { name } }, reply) => {
    const judge: Judge = (principal) => passFor(gateway, name, principal);
    return auth.answer(`server/${name}`, {
      reply,
      judge,
      needed: 'the token of a workspace that was granted the server',
    });
  });
}
