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
import { admits, identityIn, InvalidJwt, looksLikeJwt, Oidc, type Identity } from './oidc.ts';
import type { Principal } from './principal.ts';

const INVALID = 'error="invalid_token"';

export const requestOrigin = (headers: IncomingHttpHeaders): string =>
  `${headers['x-forwarded-proto'] === 'https' ? 'https' : 'http'}://${headers.host}`;

/** A refusal of someone whose credential was genuine, so that the audit can name them. */
export class PersonRefusal extends Refusal {
  readonly person: Person;

  constructor(person: Person, { status, code, message, headers }: Refusal) {
    super(status, code, message, headers);
    this.person = person;
  }
}

export class Authenticator {
  oidc: Oidc | undefined;
  readonly #log: Logger;
  readonly #store: Store;
  /** Workspaces are found by the hash of their token, so that the time of a lookup says nothing about any token. */
  #byHash = new Map<string, WorkspaceRoute>();
  #anonymous: WorkspaceRoute | undefined;
  #byClaims: WorkspaceRoute[] = [];
  #tableUnderstood = true;
  /** The workspaces that admit a person are cached until the table changes, because each one has to be tried. */
  #matches = new WeakMap<Person, WorkspaceRoute[]>();

  constructor(log: Logger, store: Store) {
    this.#store = store;
    this.#log = log;
  }

  update({ workspaces, access: { oidc, outbound = {} }, minVersion }: RouteTable): void {
    this.#tableUnderstood = isUnderstood({ minVersion });
    this.#byHash = new Map(workspaces.map((workspace) => [workspace.tokenHash, workspace]));
    this.#anonymous = workspaces.find((workspace) => workspace.anonymous);
    this.#byClaims = workspaces.filter(({ oidc: wanted }) => wanted).sort((a, b) => (a.name < b.name ? -1 : 1));
    this.#matches = new WeakMap();
    if (JSON.stringify(oidc) !== JSON.stringify(this.oidc?.settings)) this.oidc = oidc && new Oidc(oidc);
    if (this.oidc) this.oidc.outbound = outbound;
  }

  authenticate(
    headers: IncomingHttpHeaders,
    token = bearerToken(headers.authorization),
  ): Principal | Promise<Principal> {
    if (this.#anonymous)
      return this.#admit({ workspaces: [this.#anonymous], credentialId: '', isValid: () => !!this.#anonymous });
    if (token === undefined) {
      throw this.#unauthorized(headers, "Send your workspace's token, as Authorization: Bearer <token>");
    }
    const hash = hashToken(token);
    const workspace = this.#byHash.get(hash);
    const isValid = (): boolean => this.#byHash.get(hash)?.name === workspace?.name;
    if (workspace) return this.#admit({ workspaces: [workspace], credentialId: hash, isValid });
    const { oidc } = this;
    if (!oidc || !looksLikeJwt(token)) throw this.#unauthorized(headers, 'This token belongs to no workspace', INVALID);
    return this.#byJwt(oidc, headers, token, hash);
  }

  #byJwt(oidc: Oidc, headers: IncomingHttpHeaders, token: string, hash: string): Principal | Promise<Principal> {
    const known = oidc.verified.get(hash);
    if (known && known.expiresAt > Date.now()) return this.principalOf(known, headers);
    return oidc.verify(token).then(
      (claims) => {
        const identity = identityIn(claims);
        oidc.verified.set(hash, identity);
        return this.principalOf(identity, headers);
      },
      (error: unknown) => this.#refuse(headers, error),
    );
  }

  /** Admits a person whose credential has been verified, to each of their workspaces or to the one that they name. */
  principalOf(identity: Identity, headers: IncomingHttpHeaders): Principal {
    const { person, issuedAt, expiresAt, oauthClient } = identity;
    if (this.#store.state === 'loading')
      throw new Refusal(503, CODE.unavailable, 'The revocations have not been read yet', { 'retry-after': '1' });
    if (isRevoked(this.#store, person, issuedAt))
      throw new PersonRefusal(person, this.#unauthorized(headers, 'This login has been revoked', INVALID));
    const [named, { oidc }] = [headers[WORKSPACE_HEADER]?.toString(), this];
    const workspaces = this.#workspacesOf(person, named);
    if (workspaces.length === 0) {
      const wanted = named === undefined ? 'no workspace' : `no workspace named ${quoted(named)}`;
      const message = `The login is valid, but its claims match ${wanted}${identity.unverifiedEmail ? '; its email is not verified' : ''}`;
      throw new PersonRefusal(person, new Refusal(403, CODE.unauthorized, message));
    }
    const isValid = (): boolean => {
      const present = this.#workspacesOf(person, named);
      const kept = present === workspaces || workspaces.every(({ name }) => present.some((one) => one.name === name));
      return kept && this.oidc === oidc && !isRevoked(this.#store, person, issuedAt);
    };
    return this.#admit({ workspaces, person, oauthClient, expiresAt, credentialId: person.id, isValid });
  }

  #workspacesOf(person: Person, named: string | undefined): WorkspaceRoute[] {
    const all = this.#matches.getOrInsertComputed(person, () => this.#byClaims.filter((one) => admits(one, person)));
    return named === undefined ? all : all.filter(({ name }) => name === named);
  }

  #admit(principal: Principal): Principal {
    if (this.#tableUnderstood && principal.workspaces.every(isUnderstood)) return principal;
    throw new Refusal(503, CODE.unavailable, NOT_UNDERSTOOD, { 'retry-after': '5' });
  }

  #refuse(headers: IncomingHttpHeaders, error: unknown): never {
    if (error instanceof InvalidJwt)
      throw this.#unauthorized(headers, `The JWT is not valid: ${error.message}`, INVALID);
    this.#log.warn({ error: String(error) }, "cannot read the OIDC issuer's keys");
    throw new Refusal(503, CODE.unavailable, "The OIDC issuer's keys cannot be read just now", { 'retry-after': '2' });
  }

  #unauthorized(headers: IncomingHttpHeaders, message: string, ...more: string[]): Refusal {
    const metadata = this.oidc ? [`resource_metadata="${this.oidc.metadata(requestOrigin(headers)).url}"`] : [];
    const challenge = ['Bearer realm="cortex"', ...more, ...metadata].join(', ');
    return new Refusal(401, CODE.unauthorized, message, { 'www-authenticate': challenge });
  }
}
