// Finds the principal that a request's token or JWT stands for.
import type { IncomingHttpHeaders } from 'node:http';
import type { JWTPayload } from 'jose';
import { CODE, Refusal } from '../../mcp/protocol/errors.ts';
import { bearerToken } from '../../mcp/server/http/app.ts';
import { hashToken } from '../../routes/credentials.ts';
import type { RouteTable, WorkspaceRoute } from '../../routes/table.ts';
import { NOT_UNDERSTOOD, isUnderstood } from '../../routes/version.ts';
import type { Logger } from '../../telemetry/log.ts';
import { InvalidJwt, Oidc, looksLikeJwt, matchesClaims } from './oidc.ts';
import type { Principal } from './principal.ts';

const INVALID = 'error="invalid_token"';

export const requestOrigin = (headers: IncomingHttpHeaders): string =>
  `${headers['x-forwarded-proto'] === 'https' ? 'https' : 'http'}://${headers.host}`;

export class Authenticator {
  oidc: Oidc | undefined;
  readonly #log: Logger;
  /** Workspaces are found by the hash of their token, so that the time of a lookup says nothing about any token. */
  #byHash = new Map<string, WorkspaceRoute>();
  #anonymous: WorkspaceRoute | undefined;
  #byClaims: WorkspaceRoute[] = [];
  #tableUnderstood = true;
  /** The workspaces that a JWT's claims match are cached until the table changes, because each one has to be tried. */
  #matches = new WeakMap<JWTPayload, WorkspaceRoute[]>();

  constructor(log: Logger) {
    this.#log = log;
  }

  update({ workspaces, access: { oidc, outbound = {} }, minVersion }: RouteTable): void {
    this.#tableUnderstood = isUnderstood({ minVersion });
    this.#byHash = new Map(workspaces.map((workspace) => [workspace.tokenHash, workspace]));
    this.#anonymous = workspaces.find((workspace) => workspace.anonymous);
    this.#byClaims = workspaces.filter((workspace) => workspace.oidc);
    this.#matches = new WeakMap();
    if (JSON.stringify(oidc) !== JSON.stringify(this.oidc?.settings)) this.oidc = oidc && new Oidc(oidc);
    if (this.oidc) this.oidc.outbound = outbound;
  }

  authenticate(
    headers: IncomingHttpHeaders,
    token = bearerToken(headers.authorization),
  ): Principal | Promise<Principal> {
    if (this.#anonymous)
      return this.#admit({ workspace: this.#anonymous, credentialId: '', isValid: () => !!this.#anonymous });
    if (token === undefined) {
      throw this.#unauthorized(headers, "Send your workspace's token, as Authorization: Bearer <token>");
    }
    const hash = hashToken(token);
    const workspace = this.#byHash.get(hash);
    const isValid = (): boolean => this.#byHash.get(hash)?.name === workspace?.name;
    if (workspace) return this.#admit({ workspace, credentialId: hash, isValid });
    const { oidc } = this;
    if (!oidc || !looksLikeJwt(token)) throw this.#unauthorized(headers, 'This token belongs to no workspace', INVALID);
    return this.#byJwt(oidc, headers, token, hash);
  }

  #byJwt(oidc: Oidc, headers: IncomingHttpHeaders, token: string, hash: string): Principal | Promise<Principal> {
    const known = oidc.verified.get(hash);
    if (known && (known.exp ?? 0) * 1000 > Date.now()) return this.#person(oidc, known);
    return oidc.verify(token).then(
      (claims) => {
        oidc.verified.set(hash, claims);
        return this.#person(oidc, claims);
      },
      (error: unknown) => this.#refuse(headers, error),
    );
  }

  #matching(claims: JWTPayload): WorkspaceRoute[] {
    return this.#matches.getOrInsertComputed(claims, () => this.#byClaims.filter((one) => matchesClaims(one, claims)));
  }

  #person(oidc: Oidc, claims: JWTPayload): Principal {
    const [workspace, ...others] = this.#matching(claims);
    if (!workspace) {
      const unverified =
        claims.email !== undefined && claims.email_verified !== true ? '; its email is not verified' : '';
      throw new Refusal(403, CODE.unauthorized, `The JWT is valid, but its claims match no workspace${unverified}`);
    }
    if (others.length > 0) {
      const names = [workspace, ...others].map(({ name }) => name).join(', ');
      const message = `The JWT's claims match several workspaces (${names}), and must match one`;
      throw new Refusal(403, CODE.unauthorized, message);
    }
    const isValid = (): boolean =>
      this.oidc === oidc && String(this.#matching(claims).map(({ name }) => name)) === workspace.name;
    const person = { subject: String(claims.sub), expiresAt: (claims.exp ?? 0) * 1000 };
    return this.#admit({ workspace, person, credentialId: hashToken(`oidc ${person.subject}`), isValid });
  }

  #admit(principal: Principal): Principal {
    if (this.#tableUnderstood && isUnderstood(principal.workspace)) return principal;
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
