// The token of one stored login. It is read from memory, unless a refresh is due.
import type { Challenge } from '../../../mcp/client/challenge.ts';
import type { RpcError } from '../../../mcp/protocol/errors.ts';
import type { ServerRoute } from '../../../routes/table.ts';
import type { TokenSource } from './bearer.ts';
import type { Connections } from '../connections.ts';
import { spendRefreshToken } from '../provider/grants.ts';
import { loginRequired } from '../login-required.ts';
import { LOGINS, loginKey, type UpstreamLogin } from '../records.ts';
import { refreshOnce } from './refresh.ts';
import type { OAuthFailure } from '../provider/requests.ts';

/** A server that refuses a token this new would refuse the next one too. */
const FRESH_MS = 10_000;
/** The second is GitHub's name for the first. */
const GRANT_IS_GONE = ['invalid_grant', 'bad_refresh_token'];

const hasExpired = ({ tokens }: UpstreamLogin): boolean => (tokens.expiresAt ?? Infinity) <= Date.now();

export class LoginToken implements TokenSource {
  readonly key: string;
  readonly id: string;
  /** Its secret may be rotated. A route with another binding has another key, and never gets here. */
  route: ServerRoute;
  readonly #connections: Connections;
  #renewing: Promise<string> | undefined;

  constructor(route: ServerRoute, { id, account }: UpstreamLogin, connections: Connections) {
    [this.key, this.id, this.route] = [loginKey(route, account.id), id, route];
    this.#connections = connections;
  }

  token(): string | Promise<string> {
    const login = this.#login();
    if (!login) return Promise.reject(loginRequired());
    if (this.#renewing) return this.#renewing;
    const { access, refresh, dueAt = Infinity } = login.tokens;
    if (refresh !== undefined) return dueAt > Date.now() ? access : this.#renew(login);
    return hasExpired(login) ? this.#expire(login) : access;
  }

  /** A refused token alone never ends a login, or a server's outage would end everyone's. */
  async replace(refused: string, { status }: Challenge): Promise<boolean> {
    const login = this.#login();
    if (!login || status === 403) return false;
    const { tokens, refreshedAt = 0 } = login;
    const renews = tokens.access === refused && tokens.refresh !== undefined && Date.now() - refreshedAt > FRESH_MS;
    return (await (renews ? this.#renew(login) : this.token())) !== refused;
  }

  refusal(challenge: Challenge): RpcError {
    return loginRequired(challenge);
  }

  #login(): UpstreamLogin | undefined {
    const login = this.#connections.login(this.key);
    return login?.id === this.id ? login : undefined;
  }

  #renew(stale: UpstreamLogin): Promise<string> {
    this.#renewing ??= this.#connections.untilDone(this.#refresh(stale)).finally(() => (this.#renewing = undefined));
    return this.#renewing;
  }

  async #refresh(stale: UpstreamLogin): Promise<string> {
    const [{ store, agent }, { oauth }] = [this.#connections, this.route];
    const login = await refreshOnce({
      store,
      key: this.key,
      stale,
      spend: (refreshToken) => spendRefreshToken(stale, refreshToken, { agent, oauth }),
      // A wrong secret in the spec can be put right, but a registration that the provider has dropped cannot.
      isFinal: ({ refusal = '' }: OAuthFailure) =>
        GRANT_IS_GONE.includes(refusal) || (refusal === 'invalid_client' && oauth?.clientId === undefined),
      lost: (reason) => this.#connections.audit('upstream login lost', stale, { reason }),
    }).catch((error: unknown) => {
      if (hasExpired(stale) || (stale.tokens.dueAt ?? Infinity) > Date.now()) throw error;
      return stale;
    });
    if (login?.id !== this.id) throw loginRequired();
    return login.tokens.access;
  }

  async #expire(login: UpstreamLogin): Promise<never> {
    const { before, after } = await this.#connections.store.update(LOGINS, this.key, (now) =>
      now?.id === login.id ? undefined : now,
    );
    const reason = 'its token has expired, and the provider gave no refresh token';
    if (before && !after) this.#connections.audit('upstream login lost', login, { reason });
    throw loginRequired();
  }
}
