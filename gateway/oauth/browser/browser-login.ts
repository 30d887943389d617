// The login of a browser at the gateway's own host. Consent, web routes and connect links all build on it.
import type { IncomingHttpHeaders } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Person } from '../../../routes/person.ts';
import { isRevoked } from '../../../store/revocations.ts';
import { admits, type Claimed } from '../../auth/claims.ts';
import { ACCOUNTS, newLoginKey, type LoginKey } from '../accounts.ts';
import { OAuthError, sendError } from '../errors.ts';
import { LIFE_MS, LIMITS } from '../limits.ts';
import type { Login } from '../login.ts';
import { redirect } from './page.ts';
import { authorizationUrl, faultOf, newChecks, redeem, scopesOf, type Checks, type Vouched } from '../provider.ts';
import { checkedAccount } from '../recheck.ts';
import type { Purpose } from '../seals.ts';

export const CALLBACK_PATH = '/oauth/callback';

export interface BrowserSession {
  key: LoginKey;
  person: Person;
}

/** Why a browser was sent to the provider. */
interface Errand {
  returnPath: string;
  /** The id of a person who has just logged in, and is only to consent to a refresh token. */
  consentOf?: string;
}

const SESSION: Purpose<LoginKey> = { name: 'browser sessions', lifeMs: LIFE_MS.browser };
const SESSION_COOKIE = 'session';
const FLOW: Purpose<Checks & Errand> = { name: 'provider flows', lifeMs: LIFE_MS.page };
/** Each tab has its own cookie while it is at the provider. More of them would outgrow a request's headers. */
const MAX_FLOWS = 3;

const flowCookie = (state: string): string => `flow-${state.slice(0, 8)}`;

export class BrowserLogin {
  readonly #login: Login;

  constructor(login: Login) {
    this.#login = login;
  }

  get available(): boolean {
    return this.#login.available;
  }

  /** The person who is logged in at this browser, and has not been revoked. */
  async personAt(headers: IncomingHttpHeaders): Promise<Person | undefined> {
    return (await this.sessionAt(headers))?.person;
  }

  async sessionAt(headers: IncomingHttpHeaders): Promise<BrowserSession | undefined> {
    if (!this.available) return undefined;
    const { seals, cookies } = this.#login;
    const key = await seals.open(SESSION, cookies.get(headers, SESSION_COOKIE));
    const account = key && (await checkedAccount(this.#login, key));
    return account && { key, person: account.person };
  }

  /** Answers the request: sends the browser through the provider and back to this path, or shows why it cannot. */
  async begin(request: FastifyRequest, reply: FastifyReply, returnPath: string): Promise<void> {
    try {
      this.#login.count(request);
      redirect(reply, await this.#start(request, reply, { returnPath }));
    } catch (error) {
      sendError(reply, error, this.#login.log);
    }
  }

  /** Takes the provider's answer, which counts only in the browser that was sent for it. */
  async finish(request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
    const login = this.#login;
    const { cookies, seals, origin, provider } = login;
    login.count(request);
    const answer = new URL(CALLBACK_PATH + new URL(request.url, origin).search, origin);
    const state = answer.searchParams.get('state') ?? '';
    const flow = await seals.open(FLOW, cookies.get(request.headers, flowCookie(state)));
    if (flow?.state !== state) {
      const message = 'This login was begun in another browser, or too long ago. Start it again.';
      throw login.refused(request, new OAuthError('invalid_request', message));
    }
    cookies.clear(reply, flowCookie(state));
    if (flow.consentOf) {
      await this.#keepRefreshToken(flow.consentOf, await redeem(provider, answer, flow).catch(() => undefined));
      return redirect(reply, origin + flow.returnPath);
    }
    const { claimed, refreshToken } = await redeem(provider, answer, flow).catch((error: unknown) => {
      const failure = new OAuthError('access_denied', `The provider did not log you in: ${faultOf(error)}`);
      throw login.refused(request, error instanceof OAuthError ? error : failure);
    });
    const { person } = claimed;
    const fault = this.#faultOf(claimed);
    if (fault) throw login.refused(request, new OAuthError('access_denied', fault), { person });

    const [key, now] = [newLoginKey(person), Date.now()];
    const added = { [key.login]: { createdAt: now, expiresAt: now + LIFE_MS.browser } };
    const { after } = await login.store.update(ACCOUNTS, person.id, (earlier) => {
      const grant = { checkedAt: now, refreshToken: refreshToken ?? earlier?.refreshToken };
      return login.accounts.withLogins({ person, ...grant, logins: earlier?.logins ?? {} }, added);
    });
    cookies.set(reply, SESSION_COOKIE, await seals.seal(SESSION, key), LIFE_MS.browser);
    login.audit(request, 'login', { person, client: 'browser' });
    if (after?.refreshToken || !(await scopesOf(provider)).includes('offline_access'))
      return redirect(reply, origin + flow.returnPath);
    // OpenID Connect lets a provider ignore `offline_access` without `prompt=consent`. That is not sent at first, because
    // Entra then refuses people who may not consent for themselves.
    return redirect(reply, await this.#start(request, reply, { returnPath: flow.returnPath, consentOf: person.id }));
  }

  forget(reply: FastifyReply): void {
    this.#login.cookies.clear(reply, SESSION_COOKIE);
  }

  async #keepRefreshToken(id: string, { claimed, refreshToken }: Vouched = {}): Promise<void> {
    if (refreshToken && claimed?.person.id === id)
      await this.#login.store.update(ACCOUNTS, id, (account) => account && { ...account, refreshToken });
    else this.#login.log.warn('the OIDC provider gave no refresh token, so this person has to log in once a day');
  }

  async #start({ headers }: FastifyRequest, reply: FastifyReply, errand: Errand): Promise<URL | string> {
    const { returnPath, consentOf } = errand;
    const { cookies, seals, origin, provider, log } = this.#login;
    if (!returnPath.startsWith('/') || Buffer.byteLength(JSON.stringify(returnPath)) > LIMITS.returnPathBytes)
      throw new OAuthError('invalid_request', `A login's URL may have at most ${LIMITS.returnPathBytes} bytes`);
    const checks = newChecks();
    const url = await authorizationUrl(provider, origin + CALLBACK_PATH, checks, !!consentOf).catch(
      (error: unknown) => {
        log.warn({ error: faultOf(error) }, "cannot read the OIDC issuer's metadata");
        throw new OAuthError('temporarily_unavailable', 'The OIDC provider cannot be reached just now');
      },
    );
    const open = cookies.all(headers).filter(([name]) => name.startsWith('flow-'));
    for (const [name] of open.slice(0, 1 - MAX_FLOWS)) cookies.clear(reply, name);
    cookies.set(reply, flowCookie(checks.state), await seals.seal(FLOW, { ...checks, ...errand }), LIFE_MS.page);
    return url;
  }

  /** A provider may log in anyone in the world, so only someone whom a workspace admits gets a record. */
  #faultOf({ person, unverifiedEmail }: Claimed): string | undefined {
    const { store, table } = this.#login;
    if (isRevoked(store, person, Date.now())) return 'Your access has been revoked.';
    if (table?.workspaces.some((workspace) => admits(workspace, person))) return undefined;
    const email = person.email ?? (unverifiedEmail ? 'not verified' : 'none');
    const groups = person.groups.join(', ').slice(0, 500) || 'none';
    return `No workspace admits you. The provider says: sub ${person.subject}; email ${email}; groups ${groups}.`;
  }
}
