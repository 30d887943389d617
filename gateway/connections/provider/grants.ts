// The three ways to get tokens from a provider: for a code, for a refresh token, and for Cortex's own credentials.
import { createPrivateKey } from 'node:crypto';
import type { OAuthClientProvider, OAuthTokens } from '@modelcontextprotocol/client';
import type { Dispatcher } from 'undici';
import type { OAuthRoute } from '../../../routes/oauth.ts';
import type { Discovered } from './discovery.ts';
import type { Attempt, OAuthClient, Tokens, UpstreamLogin } from '../records.ts';
import { OAuthFailure, oauthStep } from './requests.ts';
import type * as Sdk from './sdk.ts';

export interface Asker {
  agent: Dispatcher;
  oauth: OAuthRoute | undefined;
}

/** A token is renewed this long before it expires, or after four fifths of its life if that is later. */
const EARLY_MS = 60_000;
const MAX_TOKEN_LENGTH = 16_384;

function tokensOf({ access_token: access, refresh_token: refresh, expires_in: seconds }: OAuthTokens): Tokens {
  if (!/^[!-~]+$/.test(access) || Math.max(access.length, refresh?.length ?? 0) > MAX_TOKEN_LENGTH)
    throw new OAuthFailure("the provider's token does not fit in a header");
  if (!seconds || seconds < 0) return { access, refresh };
  const expiresAt = Date.now() + seconds * 1000;
  return { access, refresh, expiresAt, dueAt: expiresAt - Math.min(EARLY_MS, seconds * 200) };
}

const BY_CURVE: Record<string, string> = { prime256v1: 'ES256', secp384r1: 'ES384', secp521r1: 'ES512' };

/** The SDK takes only PKCS #8, and has to be told the algorithm. */
function signingKey(pem: string): { privateKey: string; alg: string } {
  const invalid = new OAuthFailure(
    'spec.oauth.privateKeyFrom must hold an RSA or EC private key in PEM, with no passphrase',
  );
  try {
    const key = createPrivateKey(pem);
    const alg = key.asymmetricKeyType === 'rsa' ? 'RS256' : BY_CURVE[key.asymmetricKeyDetails?.namedCurve ?? ''];
    if (alg) return { privateKey: String(key.export({ type: 'pkcs8', format: 'pem' })), alg };
  } catch {
    throw invalid;
  }
  throw invalid;
}

function authentication(client: OAuthClient, oauth: OAuthRoute | undefined, sdk: typeof Sdk) {
  const { client_id: id, client_secret: registered } = client;
  const key = oauth?.privateKey;
  return {
    clientInformation: { ...client, client_secret: oauth?.clientSecret ?? registered },
    addClientAuthentication:
      key === undefined ? undefined : sdk.createPrivateKeyJwtAuth({ issuer: id, subject: id, ...signingKey(key) }),
  };
}

export function redeemCode(attempt: Attempt, { code, iss }: { code: string; iss?: string }, asker: Asker) {
  const { provider, client, redirectUri, verifier: codeVerifier } = attempt;
  return oauthStep('the login', asker, async (sdk, fetchFn) => {
    const request = { authorizationCode: code, iss, codeVerifier, redirectUri, fetchFn };
    const options = { ...provider, ...authentication(client, asker.oauth, sdk), ...request };
    return tokensOf(await sdk.exchangeAuthorization(provider.metadata.issuer, options));
  });
}

export function spendRefreshToken({ provider, client }: UpstreamLogin, refreshToken: string, asker: Asker) {
  return oauthStep('renewing the login', asker, async (sdk, fetchFn) => {
    const options = { ...provider, ...authentication(client, asker.oauth, sdk), refreshToken, fetchFn };
    return tokensOf(await sdk.refreshAuthorization(provider.metadata.issuer, options));
  });
}

export function askAsClient({ metadata, resource, scope }: Discovered, asker: Asker) {
  return oauthStep("Cortex's own login", asker, async (sdk, fetchFn) => {
    const client = authentication({ client_id: asker.oauth?.clientId ?? '' }, asker.oauth, sdk);
    // These are the only parts of a provider that `fetchToken` uses.
    const provider: Partial<OAuthClientProvider> = {
      clientMetadata: { redirect_uris: [] },
      clientInformation: () => client.clientInformation,
      addClientAuthentication: client.addClientAuthentication,
      prepareTokenRequest: () => new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) }),
    };
    const options = { metadata, resource, fetchFn };
    return tokensOf(await sdk.fetchToken(provider as OAuthClientProvider, metadata.issuer, options));
  });
}
