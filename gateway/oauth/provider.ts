// Cortex as a client of the company's OpenID provider.
import * as openid from 'openid-client';
import { claimAt, personIn, type Claimed, type Claims } from '../auth/claims.ts';
import { FETCH_MS, type Oidc } from '../auth/oidc.ts';
import { OAuthError } from './errors.ts';

/** What ties the provider's answer to the browser that was sent there. */
export interface Checks {
  state: string;
  nonce: string;
  verifier: string;
}

export interface Vouched {
  /** Absent when a refresh told nothing of the person. */
  claimed?: Claimed;
  refreshToken?: string;
}

type Tokens = openid.TokenEndpointResponse & openid.TokenEndpointResponseHelpers;

export const newChecks = (): Checks => ({
  state: openid.randomState(),
  nonce: openid.randomNonce(),
  verifier: openid.randomPKCECodeVerifier(),
});

/** The library's errors hold the provider's whole answer, which may have tokens in it, so only their words are kept. */
export function faultOf(error: unknown): string {
  const { error: code, error_description: words, message, cause } = error as Partial<openid.ResponseBodyError>;
  const parts = code ? [code, words] : [message, cause instanceof Error ? cause.message : undefined];
  return parts.filter(Boolean).join(': ').slice(0, 300);
}

/** Whether the provider has ended the grant. Auth0 says `unauthorized` or `access_denied` of a blocked account. */
export const isDisowned = (error: unknown): boolean =>
  error instanceof openid.ResponseBodyError &&
  ['invalid_grant', 'access_denied', 'unauthorized', 'interaction_required'].includes(error.error);

async function configurationOf(oidc: Oidc): Promise<openid.Configuration> {
  const [metadata, { id = '', secret } = {}] = [await oidc.metadata(), oidc.settings.client];
  // Providers disagree about how a Basic password is escaped, so the body is preferred.
  const inBody = metadata.token_endpoint_auth_methods_supported?.includes('client_secret_post');
  const method = inBody ? openid.ClientSecretPost : openid.ClientSecretBasic;
  const configuration = new openid.Configuration(metadata, id, undefined, secret ? method(secret) : openid.None());
  configuration[openid.customFetch] = oidc.fetch;
  configuration.timeout = FETCH_MS / 1000;
  if (metadata.issuer.startsWith('http:')) openid.allowInsecureRequests(configuration);
  return configuration;
}

export async function scopesOf(oidc: Oidc): Promise<string[]> {
  const offered = (await oidc.metadata()).scopes_supported ?? [];
  const usual = ['profile', 'email', ...['groups', 'offline_access'].filter((scope) => offered.includes(scope))];
  return [...new Set(['openid', ...(oidc.settings.scopes ?? usual)])];
}

export async function authorizationUrl(oidc: Oidc, callback: string, checks: Checks, consent: boolean): Promise<URL> {
  return openid.buildAuthorizationUrl(await configurationOf(oidc), {
    ...(consent && { prompt: 'consent' }),
    redirect_uri: callback,
    scope: (await scopesOf(oidc)).join(' '),
    state: checks.state,
    nonce: checks.nonce,
    code_challenge: await openid.calculatePKCECodeChallenge(checks.verifier),
    code_challenge_method: 'S256',
  });
}

/** Some providers keep the address and the groups out of the ID token, and tell them only at their userinfo endpoint. */
async function claimsOf(oidc: Oidc, tokens: Tokens): Promise<Claims> {
  const [configuration, own] = [await configurationOf(oidc), tokens.claims()];
  const { email = 'email', groups = 'groups' } = oidc.settings.claims ?? {};
  const whole = [email, groups].every((name) => claimAt(own, name) !== undefined);
  if (whole || !configuration.serverMetadata().userinfo_endpoint) return { ...own };
  const asked = openid.fetchUserInfo(configuration, tokens.access_token, own?.sub ?? openid.skipSubjectCheck);
  return { ...(await asked.catch(unlessRefused)), ...own };
}

/** Entra's userinfo endpoint refuses a token that was issued for another API, and its ID token has all the claims. */
function unlessRefused(error: { status?: number; cause?: { status?: number } }): Claims {
  if ([400, 401, 403].includes(error.status ?? error.cause?.status ?? 0)) return {};
  throw error;
}

/** `answer` is the callback's URL, with the provider's parameters. */
export async function redeem(oidc: Oidc, answer: URL, checks: Checks): Promise<Vouched & { claimed: Claimed }> {
  const expected = { expectedState: checks.state, expectedNonce: checks.nonce, pkceCodeVerifier: checks.verifier };
  const tokens = await openid.authorizationCodeGrant(await configurationOf(oidc), answer, expected);
  const claimed = personIn(await claimsOf(oidc, tokens), oidc.settings);
  if (claimed) return { claimed, refreshToken: tokens.refresh_token };
  throw new OAuthError('access_denied', `The provider sent no claim ${oidc.settings.claims?.subject ?? 'sub'}`);
}

export async function refresh(oidc: Oidc, refreshToken: string): Promise<Vouched> {
  const tokens = await openid.refreshTokenGrant(await configurationOf(oidc), refreshToken);
  // The old refresh token may be spent by now, so the new one is kept even if the claims cannot be had.
  const claims = await claimsOf(oidc, tokens).catch(() => ({}));
  return { claimed: personIn(claims, oidc.settings), refreshToken: tokens.refresh_token ?? refreshToken };
}
