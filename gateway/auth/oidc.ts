// JWTs of the install's OpenID provider, and the workspaces that their claims stand for.
import {
  createRemoteJWKSet,
  customFetch,
  errors,
  jwtVerify,
  type FetchImplementation,
  type JWTPayload,
  type JWTVerifyGetKey,
} from 'jose';
import { LRUCache } from 'lru-cache';
import { fetch } from 'undici';
import { outboundAgent, type Outbound } from '../../net/outbound.ts';
import { personId, type Person } from '../../routes/person.ts';
import type { Access, WorkspaceRoute } from '../../routes/table.ts';

export type OidcSettings = NonNullable<Access['oidc']>;

type Get = (url: string, init: Partial<Parameters<FetchImplementation>[1]>) => Promise<Response>;

/** What a valid token says of its bearer. The times are in milliseconds. */
export interface Identity {
  person: Person;
  issuedAt: number;
  expiresAt: number;
  oauthClient?: string;
  /** The token has an address that the provider does not vouch for. */
  unverifiedEmail?: boolean;
}

export function identityIn(claims: JWTPayload): Identity {
  const [person, client] = [personIn(claims), claims.client_id ?? claims.azp];
  const times = { issuedAt: (claims.iat ?? 0) * 1000, expiresAt: (claims.exp ?? 0) * 1000 };
  const unverifiedEmail = claims.email !== undefined && person.email === undefined;
  return { person, ...times, oauthClient: typeof client === 'string' ? client : undefined, unverifiedEmail };
}

/** The token is at fault, as opposed to the provider. */
export class InvalidJwt extends Error {}

const FETCH_MS = 5000;
/** How often an unknown key id, or a provider that is down, leads to another request. */
const COOLDOWN_MS = 2000;
/** A key that the provider withdraws is trusted for at most twice this long. */
const REMEMBER_MS = 60_000;
const KEY_FAULTS = [errors.JWKSTimeout, errors.JWKSInvalid, errors.JWKInvalid];

export const looksLikeJwt = (token: string): boolean => /^ey[\w-]+\.[\w-]+\.[\w-]*$/.test(token);

function personIn(claims: JWTPayload): Person {
  const { iss = '', sub = '', email, email_verified: verified, name, groups } = claims;
  return {
    id: personId(iss, sub),
    subject: sub,
    email: verified === true && typeof email === 'string' ? email.toLowerCase() : undefined,
    name: typeof name === 'string' ? name : undefined,
    groups: [groups].flat().filter((group) => typeof group === 'string'),
  };
}

export function admits({ oidc }: WorkspaceRoute, { subject, email, groups }: Person): boolean {
  if (!oidc) return false;
  return (
    (oidc.sub?.includes(subject) ?? true) &&
    (oidc.email?.some((address) => address.toLowerCase() === email) ?? true) &&
    (oidc.groups?.some((group) => groups.includes(group)) ?? true)
  );
}

async function discoverKeys(issuer: string, get: Get): Promise<JWTVerifyGetKey> {
  const url = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
  const response = await get(url, { signal: AbortSignal.timeout(FETCH_MS) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const metadata = (await response.json()) as { issuer?: string; jwks_uri: string };
  if (metadata.issuer !== issuer) throw new Error(`the provider calls itself ${metadata.issuer}, not ${issuer}`);
  const timings = { timeoutDuration: FETCH_MS, cooldownDuration: COOLDOWN_MS, cacheMaxAge: REMEMBER_MS };
  return createRemoteJWKSet(new URL(metadata.jwks_uri), { ...timings, [customFetch]: get });
}

export class Oidc {
  readonly settings: OidcSettings;
  /** By the hash of the token, since a signature costs more to check than a whole call. */
  readonly verified = new LRUCache<string, Identity>({ max: 20_000, ttl: REMEMBER_MS });
  /** Read for each request, so that a new proxy or CA logs nobody out. */
  outbound: Outbound = {};
  #keys: Promise<JWTVerifyGetKey> | undefined;

  constructor(settings: OidcSettings) {
    this.settings = settings;
  }

  async verify(token: string): Promise<JWTPayload> {
    const { issuer } = this.settings;
    // A client that reads the audience as a URL may add or drop its last slash.
    const bare = this.settings.audience.replace(/\/$/, '');
    this.#keys ??= discoverKeys(issuer, this.#get).catch((error: unknown) => {
      setTimeout(() => (this.#keys = undefined), COOLDOWN_MS).unref();
      throw error;
    });
    const keys = await this.#keys;
    try {
      return (await jwtVerify(token, keys, { issuer, audience: [bare, `${bare}/`], requiredClaims: ['exp', 'sub'] }))
        .payload;
    } catch (error) {
      const ofProvider = KEY_FAULTS.some((fault) => error instanceof fault) || !(error instanceof errors.JOSEError);
      if (ofProvider || error.code === 'ERR_JOSE_GENERIC') throw error;
      throw new InvalidJwt(error.message);
    }
  }

  /** The provider is asked about once a minute, so no connection is kept. */
  readonly #get: Get = async (url, { headers, ...init }) => {
    const dispatcher = outboundAgent(this.outbound);
    try {
      return (await fetch(url, { ...init, headers: [...(headers ?? [])], dispatcher })) as Response;
    } finally {
      void dispatcher.close();
    }
  };

  /** RFC 9728. `origin` stands in for an audience that is no URL. */
  metadata(origin: string): { url: string; document: object } {
    const { issuer, audience } = this.settings;
    const resource = /^https?:\/\//.test(audience) ? audience : origin;
    const document = { resource, authorization_servers: [issuer], bearer_methods_supported: ['header'] };
    const url = new URL('/.well-known/oauth-protected-resource', resource).href;
    return { url, document: { ...document, resource_name: 'Cortex' } };
  }
}
