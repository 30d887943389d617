// The two halves of a login to a server: sending the browser to the provider, and taking its answer.
import { hash, randomBytes, randomUUID } from 'node:crypto';
import type { ServerRoute } from '../../../routes/table.ts';
import { isRevoked } from '../../../store/revocations.ts';
import type { Connections } from '../connections.ts';
import { discover, joinScopes, type Hints } from '../provider/discovery.ts';
import { redeemCode } from '../provider/grants.ts';
import { clientAt, redirectUriOf } from '../provider/client-identity.ts';
import { ATTEMPTS, LOGINS, REGISTRATIONS, loginKey, registrationKey, type Account, type Attempt } from '../records.ts';
import { OAuthFailure, errorCode, oauthStep } from '../provider/requests.ts';

const ID_LENGTH = 32;

/** A state begins with the key of its attempt. */
export const attemptOf = (state: string): string => state.slice(0, ID_LENGTH);

export async function beginAttempt(connections: Connections, route: ServerRoute, account: Account, hints?: Hints) {
  const [{ store }, key] = [connections, loginKey(route, account.id)];
  const id = attemptOf(hash('sha256', key));
  const { scope: demanded, ...provider } = await discover(route, connections, hints);
  const client = await clientAt(route, provider, connections, store.get(ATTEMPTS, id) !== undefined);
  const earlier = connections.login(key);
  const keepsScopes = !route.oauth?.scopes && earlier?.provider.metadata.issuer === provider.metadata.issuer;
  const wanted = joinScopes(keepsScopes ? earlier.scope : undefined, demanded);
  // A request for this scope alone would lose the scopes that the provider gives by default.
  const offline = wanted && provider.metadata.scopes_supported?.includes('offline_access');
  const scope = offline ? joinScopes(wanted, 'offline_access') : wanted;
  const [state, redirectUri] = [id + randomBytes(24).toString('hex'), redirectUriOf(connections.origin(), route.name)];
  const request = { ...provider, clientInformation: client, redirectUrl: redirectUri, scope, state };
  const { authorizationUrl, codeVerifier: verifier } = await oauthStep('the login', connections, (sdk) =>
    sdk.startAuthorization(provider.metadata.issuer, request),
  );
  const attempt = { server: route.name, key, account, provider, client, redirectUri, scope, state, verifier };
  await store.put(ATTEMPTS, id, { ...attempt, startedAt: Date.now() });
  return { state, url: authorizationUrl };
}

/** Of all who present one state, one gets its attempt. */
export async function takeAttempt({ store }: Connections, state: string): Promise<Attempt | undefined> {
  const { before, after } = await store.update(ATTEMPTS, attemptOf(state), (one) =>
    one?.state === state ? undefined : one,
  );
  return after ? undefined : before;
}

export async function finishAttempt(
  connections: Connections,
  route: ServerRoute | undefined,
  attempt: Attempt,
  answer: URLSearchParams,
): Promise<void> {
  const [{ store, agent }, { server, key, account, provider, client, scope }] = [connections, attempt];
  if (!route || key !== loginKey(route, account.id))
    throw new OAuthFailure('this is not the server that the login was begun for, or its spec has changed since');
  const [code, iss] = [answer.get('code'), answer.get('iss') ?? undefined];
  if (!code) throw new OAuthFailure(`the provider answered ${errorCode(answer.get('error'))}`);
  const tokens = await redeemCode(attempt, { code, iss }, { agent, oauth: route.oauth }).catch(
    async (failure: OAuthFailure) => {
      if (failure.refusal === 'invalid_client') await store.take(REGISTRATIONS, registrationKey(attempt));
      throw failure;
    },
  );
  // The time is that of the proof, so a revocation that arrives only after this still voids the login.
  const connectedAt = attempt.startedAt;
  if (account.person && isRevoked(store, account.person, connectedAt))
    throw new OAuthFailure('your access has been revoked');
  const login = { id: randomUUID(), server, account, provider, client, scope, connectedAt, tokens };
  await store.put(LOGINS, key, login);
}
