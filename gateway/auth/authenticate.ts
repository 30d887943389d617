// Finds the principal that a request's token or JWT stands for.
import type { IncomingHttpHeaders } from 'node:http';
import { CODE, quoted, Refusal } from '../../mcp/protocol/errors.ts';
import { bearerToken } from '../../mcp/server/http/app.ts';
import { WORKSPACE_HEADER } from '../../routes/callers.ts';
import { hashToken } from '../../routes/credentials.ts';
import type { Person } from '../../routes/person.ts';
import type { RouteTable, WorkspaceRoute } from '../../routes/table.ts';
import { NOT_UNDERSTOOD, isUnderstood } from '../../routes/version.ts';
import { isRevoked } from '../../store/revocations.ts';
import type { Store } from '../../store/store.ts';
import type { Logger } from '../../telemetry/log.ts';
import { ACCESS_PREFIX } from '../oauth/access-tokens.ts';
import type { Login } from '../oauth/login.ts';
import { admits } from './claims.ts';
import { ExpiredToken, InvalidToken, looksLikeJwt } from './oidc.ts';
import type { Identity, Principal } from './principal.ts';
import { CredentialRefusal, type Grounds } from './refusal.ts';
import { EVERYWHERE, RESOURCE_METADATA_PATH, reachOfPath, type Reach } from './resources.ts';

const INVALID = 'error="invalid_token"';

/** A request, as far as admitting it goes. */
export interface Asking {
  headers: IncomingHttpHeaders;
  /** What the token has to be good for. */
  reach: Reach;
  url?: string;
}

export class Authenticator {
  readonly #login: Login;
  readonly #log: Logger;
  readonly #store: Store;
  /** Workspaces are found by the hash of their token, so that the time of a lookup says nothing about any token. */
  #byHash = new Map<string, WorkspaceRoute>();
  #anonymous: WorkspaceRoute | undefined;
  #byClaims: WorkspaceRoute[] = [];
  #tableUnderstood = true;
  /** The workspaces that admit a person are cached until the table changes, because each one has to be tried. */
  #matches = new WeakMap<Person, WorkspaceRoute[]>();

  constructor(login: Login) {
    this.#login = login;
    this.#store = login.store;
    this.#log = login.log;
  }

  update({ workspaces, minVersion }: RouteTable): void {
    this.#tableUnderstood = isUnderstood({ minVersion });
    this.#byHash = new Map(workspaces.map((workspace) => [workspace.tokenHash, workspace]));
    this.#anonymous = workspaces.find((workspace) => workspace.anonymous);
    this.#byClaims = workspaces.filter(({ oidc: wanted }) => wanted).sort((a, b) => (a.name < b.name ? -1 : 1));
    this.#matches = new WeakMap();
  }

  authenticate(asking: Asking, token = bearerToken(asking.headers.authorization)): Principal | Promise<Principal> {
    if (this.#anonymous)
      return this.#admit({ workspaces: [this.#anonymous], credentialId: '', isValid: () => !!this.#anonymous });
    if (token === undefined) {
      throw this.#unauthorized(asking, "Send your workspace's token, as Authorization: Bearer <token>", {
        reason: 'missing',
      });
    }
    const hash = hashToken(token);
    const workspace = this.#byHash.get(hash);
    const isValid = (): boolean => this.#byHash.get(hash)?.name === workspace?.name;
    if (workspace) return this.#admit({ workspaces: [workspace], credentialId: hash, isValid });
    const identity = this.#identify(token, hash);
    if (!identity) throw this.#unauthorized(asking, 'This token belongs to no workspace', { reason: 'invalid' });
    if (!(identity instanceof Promise)) return this.principalOf(identity, asking);
    return identity.then(
      (verified) => this.principalOf(verified, asking),
      (error: unknown) => this.#refuse(asking, error),
    );
  }

  #identify(token: string, hash: string): Identity | Promise<Identity> | undefined {
    const { oidc, accessTokens, resources } = this.#login;
    if (!oidc) return undefined;
    if (token.startsWith(ACCESS_PREFIX)) return oidc.settings.client && accessTokens.identify(token, hash);
    const known = oidc.verified.get(hash);
    if (known && known.expiresAt > Date.now()) return known;
    if (!looksLikeJwt(token)) return undefined;
    return oidc.verify(token, resources).then((identity) => {
      oidc.verified.set(hash, identity);
      return identity;
    });
  }

  /** Admits a person whose credential has been verified, to each of their workspaces or to the one that they name. */
  principalOf(identity: Identity, asking: Asking): Principal {
    const { issuedAt, expiresAt, oauthClient, present } = identity;
    const person = this.#personOf(identity, asking);
    const [named, { oidc }] = [asking.headers[WORKSPACE_HEADER]?.toString(), this.#login];
    const workspaces = this.#workspacesOf(person, named);
    if (workspaces.length === 0) {
      const wanted = named === undefined ? 'no workspace' : `no workspace named ${quoted(named)}`;
      const message = `The login is valid, but its claims match ${wanted}${identity.unverifiedEmail ? '; its email is not verified' : ''}`;
      throw new CredentialRefusal(message, { reason: 'no_workspace', person });
    }
    const isValid = (): boolean => {
      const now = present ? present() : person;
      if (!now) return false;
      const left = this.#workspacesOf(now, named);
      const kept = left === workspaces || workspaces.every(({ name }) => left.some((one) => one.name === name));
      return kept && this.#login.oidc === oidc && !isRevoked(this.#store, now, issuedAt);
    };
    return this.#admit({ workspaces, person, oauthClient, expiresAt, credentialId: person.id, isValid });
  }

  #personOf({ person: first, present, issuedAt, reach }: Identity, asking: Asking): Person {
    if (this.#store.state === 'loading')
      throw new Refusal(503, CODE.unavailable, 'The revocations have not been read yet', { 'retry-after': '1' });
    const refusal = (reason: Grounds['reason'], message: string): Refusal =>
      this.#unauthorized(asking, message, { reason, person: first });
    const person = present ? present() : first;
    if (isRevoked(this.#store, person ?? first, issuedAt)) throw refusal('revoked', 'This login has been revoked');
    if (!person) throw refusal('expired', 'This login has ended');
    if (!reach.includes(EVERYWHERE) && !reach.includes(asking.reach))
      throw refusal('invalid', 'This token is for another resource');
    return person;
  }

  #workspacesOf(person: Person, named: string | undefined): WorkspaceRoute[] {
    const all = this.#matches.getOrInsertComputed(person, () => this.#byClaims.filter((one) => admits(one, person)));
    return named === undefined ? all : all.filter(({ name }) => name === named);
  }

  #admit(principal: Principal): Principal {
    if (this.#tableUnderstood && principal.workspaces.every(isUnderstood)) return principal;
    throw new Refusal(503, CODE.unavailable, NOT_UNDERSTOOD, { 'retry-after': '5' });
  }

  #refuse(asking: Asking, error: unknown): never {
    const reason = error instanceof ExpiredToken ? 'expired' : 'invalid';
    if (error instanceof InvalidToken)
      throw this.#unauthorized(asking, `The token is not valid: ${error.message}`, { reason });
    if (error instanceof Refusal) throw error;
    this.#log.warn({ error: String(error) }, "cannot read the OIDC issuer's keys");
    throw new Refusal(503, CODE.unavailable, "The OIDC issuer's keys cannot be read just now", { 'retry-after': '2' });
  }

  #unauthorized(asking: Asking, message: string, grounds: Grounds): Refusal {
    const more = grounds.reason === 'missing' ? [] : [INVALID];
    const challenge = ['Bearer realm="cortex"', ...more, ...this.#howToLogIn(asking)].join(', ');
    return new CredentialRefusal(message, grounds, { 'www-authenticate': challenge });
  }

  #howToLogIn({ headers, url = '' }: Asking): string[] {
    const { oidc, resources } = this.#login;
    if (!oidc) return [];
    // A client of the SSE transport was given /sse, and learnt of /messages from it.
    const typed = url.replace(/\?.*/s, '').replace(/\/messages\/?$/, '/sse');
    const path = reachOfPath(typed) === undefined ? '' : typed;
    const scope = this.#login.clientScopes?.join(' ');
    const metadata = `resource_metadata="${resources.originOf(headers)}${RESOURCE_METADATA_PATH}${path}"`;
    return scope ? [metadata, `scope="${scope}"`] : [metadata];
  }
}
