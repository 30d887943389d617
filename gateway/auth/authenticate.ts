// Who is calling.
import type { IncomingHttpHeaders } from 'node:http';
import type { JWTPayload } from 'jose';
import { CODE, Refusal } from '../../mcp/protocol/errors.ts';
import { bearerToken } from '../../mcp/server/http/app.ts';
import { hashToken } from '../../routes/credentials.ts';
import type { RouteTable, WorkspaceRoute } from '../../routes/table.ts';
import type { Logger } from '../../telemetry/log.ts';
import { InvalidJwt, Oidc, looksLikeJwt, matchesClaims } from './oidc.ts';

export interface Identity {
  workspace: WorkspaceRoute;
  /** Names the credential without being it. A person's stays the same when their JWT is renewed. */
  credential: string;
  /** False once the credential no longer stands for the workspace. */
  holds: () => boolean;
  expiresAt?: number;
}

const INVALID = 'error="invalid_token"';

export const requestOrigin = (headers: IncomingHttpHeaders): string =>
  `${headers['x-forwarded-proto'] === 'https' ? 'https' : 'http'}://${headers.host}`;

export class Authenticator {
  oidc: Oidc | undefined;
  readonly #log: Logger;
  /** By the hash of the token, so that the time of a lookup says nothing about any token. */
  #byHash = new Map<string, WorkspaceRoute>();
  #anonymous: WorkspaceRoute | undefined;
  #byClaims: WorkspaceRoute[] = [];
  /** Until the table changes, since finding them means trying every workspace. */
  #matches = new WeakMap<JWTPayload, WorkspaceRoute[]>();

  constructor(log: Logger) {
    this.#log = log;
  }

  update({ workspaces, access: { oidc } }: RouteTable): void {
    this.#byHash = new Map(workspaces.map((workspace) => [workspace.tokenHash, workspace]));
    this.#anonymous = workspaces.find((workspace) => workspace.anonymous);
    this.#byClaims = workspaces.filter((workspace) => workspace.oidc);
    this.#matches = new WeakMap();
    if (JSON.stringify(oidc) !== JSON.stringify(this.oidc?.settings)) this.oidc = oidc && new Oidc(oidc);
  }

  identify(headers: IncomingHttpHeaders, token = bearerToken(headers.authorization)): Identity | Promise<Identity> {
    if (this.#anonymous) return { workspace: this.#anonymous, credential: '', holds: () => !!this.#anonymous };
    if (token === undefined) {
      throw this.#unauthorized(headers, "Send your workspace's token, as Authorization: Bearer <token>");
    }
    const hash = hashToken(token);
    const workspace = this.#byHash.get(hash);
    if (workspace) return { workspace, credential: hash, holds: () => this.#byHash.get(hash)?.name === workspace.name };
    const { oidc } = this;
    if (!oidc || !looksLikeJwt(token)) throw this.#unauthorized(headers, 'This token belongs to no workspace', INVALID);
    return this.#byJwt(oidc, headers, token, hash);
  }

  #byJwt(oidc: Oidc, headers: IncomingHttpHeaders, token: string, hash: string): Identity | Promise<Identity> {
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
    let matching = this.#matches.get(claims);
    if (!matching) this.#matches.set(claims, (matching = this.#byClaims.filter((one) => matchesClaims(one, claims))));
    return matching;
  }

  #person(oidc: Oidc, claims: JWTPayload): Identity {
    const [workspace, ...others] = this.#matching(claims);
    if (!workspace) {
      const unverified =
        claims.email !== undefined && claims.email_verified !== true ? '; its email is not verified' : '';
      throw new Refusal(403, CODE.unauthorized, `The JWT is valid, but its claims match no workspace${unverified}`);
    }
    if (others.length > 0) {
      const names = [workspace, ...others].map(({ name }) => name).join(', ');
      throw new Refusal(
        403,
        CODE.unauthorized,
        `The JWT's claims match several workspaces (${names}), and must match one`,
      );
    }
    const holds = (): boolean =>
      this.oidc === oidc &&
      this.#matching(claims)
        .map(({ name }) => name)
        .join() === workspace.name;
    return { workspace, credential: hashToken(`oidc ${claims.sub}`), holds, expiresAt: (claims.exp ?? 0) * 1000 };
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
