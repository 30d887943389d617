// The install's OpenID provider: its metadata, and the JWTs that it gives to clients.
import { createRemoteJWKSet, customFetch, errors, jwtVerify, type JWTPayload, type JWTVerifyGetKey } from 'jose';
import { LRUCache } from 'lru-cache';
import type { ServerMetadata } from 'openid-client';
import { fetch, type RequestInit } from 'undici';
import { outboundAgent, type Outbound } from '../../net/outbound.ts';
import type { OidcRoute } from '../../routes/table.ts';
import { personIn } from './claims.ts';
import type { Identity } from './principal.ts';
import { EVERYWHERE, type Reach, type Resources } from './resources.ts';

/** The token is at fault, as opposed to the provider. */
export class InvalidToken extends Error {}
/** Clients often learn only by trying that their token is too old, so this is no sign of trouble. */
export class ExpiredToken extends InvalidToken {}

export const FETCH_MS = 5000;
/** How often an unknown key id, or a provider that is down, leads to another request. */
const COOLDOWN_MS = 2000;
/** A key that the provider withdraws is trusted for at most twice this long. */
const REMEMBER_MS = 60_000;
const KEY_FAULTS = [errors.JWKSTimeout, errors.JWKSInvalid, errors.JWKInvalid];

export const looksLikeJwt = (token: string): boolean => /^ey[\w-]+\.[\w-]+\.[\w-]*$/.test(token);

/** A client that reads an audience as a URL may add or drop its last slash. */
const bare = (audience: string): string => audience.replace(/\/$/, '');

export class Oidc {
  readonly settings: OidcRoute;
  /** By the hash of the token, since a signature costs more to check than a whole call. */
  readonly verified = new LRUCache<string, Identity>({ max: 20_000, ttl: REMEMBER_MS });
  /** Read for each request, so that a new proxy or CA logs nobody out. */
  outbound: Outbound = {};
  #metadata: Promise<ServerMetadata> | undefined;
  #keys: JWTVerifyGetKey | undefined;

  constructor(settings: OidcRoute) {
    this.settings = settings;
  }

  metadata(): Promise<ServerMetadata> {
    return (this.#metadata ??= this.#discover().catch((error: unknown) => {
      setTimeout(() => (this.#metadata = undefined), COOLDOWN_MS).unref();
      throw error;
    }));
  }

  async verify(token: string, resources: Resources): Promise<Identity> {
    const claims = await this.#claimsIn(token);
    const [claimed, reach] = [personIn(claims, this.settings), this.#reachOf(claims, resources)];
    if (!claimed) throw new InvalidToken(`missing required "${this.settings.claims?.subject ?? 'sub'}" claim`);
    if (reach.length === 0) throw new InvalidToken('unexpected "aud" claim value');
    const client = claims.client_id ?? claims.azp;
    const times = { issuedAt: (claims.iat ?? 0) * 1000, expiresAt: (claims.exp ?? 0) * 1000 };
    return { ...claimed, ...times, reach, oauthClient: typeof client === 'string' ? client : undefined };
  }

  /** The provider is asked seldom, so no connection is kept. */
  readonly fetch = async (url: string, init: { headers?: Headers | Record<string, string> }): Promise<Response> => {
    const dispatcher = outboundAgent(this.outbound);
    try {
      const headers = [...new Headers(init.headers)];
      return (await fetch(url, { ...(init as RequestInit), headers, dispatcher })) as Response;
    } finally {
      void dispatcher.close();
    }
  };

  async #discover(): Promise<ServerMetadata> {
    const { issuer } = this.settings;
    const url = `${bare(issuer)}/.well-known/openid-configuration`;
    const init = { headers: {}, signal: AbortSignal.timeout(FETCH_MS) };
    const response = await this.fetch(url, init);
    if (!response.ok) throw new Error(`${url} answered ${response.status}`);
    const metadata = (await response.json()) as ServerMetadata;
    if (metadata.issuer !== issuer) throw new Error(`the provider calls itself ${metadata.issuer}, not ${issuer}`);
    return metadata;
  }

  async #claimsIn(token: string): Promise<JWTPayload> {
    const { issuer, jwks_uri: keysAt = '' } = await this.metadata();
    const timings = { timeoutDuration: FETCH_MS, cooldownDuration: COOLDOWN_MS, cacheMaxAge: REMEMBER_MS };
    this.#keys ??= createRemoteJWKSet(new URL(keysAt), { ...timings, [customFetch]: this.fetch });
    try {
      return (await jwtVerify(token, this.#keys, { issuer, requiredClaims: ['exp', 'aud'] })).payload;
    } catch (error) {
      const ofProvider = KEY_FAULTS.some((fault) => error instanceof fault) || !(error instanceof errors.JOSEError);
      if (ofProvider || error.code === 'ERR_JOSE_GENERIC') throw error;
      throw new (error instanceof errors.JWTExpired ? ExpiredToken : InvalidToken)(error.message);
    }
  }

  /** A provider that follows RFC 8707 makes the URL that the client asked for the audience. */
  #reachOf({ aud }: JWTPayload, resources: Resources): Reach[] {
    const wanted = [this.settings.audience, ...(this.settings.alsoAudiences ?? [])].map(bare);
    const given = [aud].flat().filter((one) => typeof one === 'string');
    return given.flatMap((one) => (wanted.includes(bare(one)) ? EVERYWHERE : (resources.reachOf(one) ?? [])));
  }
}
