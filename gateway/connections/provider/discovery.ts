// Finds a server's authorization server, and the scopes to ask it for.
import type {
  AuthorizationServerMetadata,
  FetchLike,
  OAuthProtectedResourceMetadata,
} from '@modelcontextprotocol/client';
import type { Dispatcher } from 'undici';
import { challengeIn, type Challenge } from '../../../mcp/client/challenge.ts';
import type { ServerRoute } from '../../../routes/table.ts';
import type { Store } from '../../../store/store.ts';
import { ISSUERS, bindingOf, type Provider } from '../records.ts';
import { OAuthFailure, REQUEST_MS, isSecure, oauthStep } from './requests.ts';
import type * as Sdk from './sdk.ts';

/** What a server has said of the token that it wants. */
export type Hints = Pick<Challenge, 'scope' | 'resourceMetadata'>;

export interface Discovered extends Provider {
  scope?: string;
}

/** The `refusal` of a failure which means that the server shows no sign of OAuth. */
export const NO_OAUTH = 'no OAuth';

/** Scopes are added on a server's demand only up to this length. */
export const MAX_SCOPE_LENGTH = 2048;

export const scopesIn = (scope: string | undefined): Set<string> => new Set(scope?.split(' ').filter(Boolean));

export const joinScopes = (...scopes: (string | undefined)[]): string | undefined =>
  [...scopesIn(scopes.join(' '))].join(' ') || undefined;

/** Sends a harmless request with no token, for the challenge that it gets. */
async function askServer({ target, headers }: ServerRoute, agent: Dispatcher): Promise<Hints> {
  if (target.kind !== 'url') return {};
  const { origin, pathname, search } = new URL(target.url);
  const message = { method: 'POST', body: '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' };
  const response = await agent
    .request({
      ...(target.transport === 'sse' ? { method: 'GET' } : message),
      origin,
      path: pathname + search,
      headers: { ...headers, accept: 'application/json, text/event-stream', 'content-type': 'application/json' },
      signal: AbortSignal.timeout(REQUEST_MS),
    })
    .catch(() => undefined);
  response?.body.on('error', () => {}).destroy();
  return (response && challengeIn(response.statusCode, response.headers['www-authenticate'])) ?? {};
}

async function resourceMetadata(
  url: string,
  { resourceMetadata: resourceMetadataUrl }: Hints,
  sdk: typeof Sdk,
  fetchFn: FetchLike,
): Promise<OAuthProtectedResourceMetadata | undefined> {
  const found = await sdk
    .discoverOAuthProtectedResourceMetadata(url, { resourceMetadataUrl }, fetchFn)
    .catch((error: unknown) => {
      // A server of 2025-03-26 has no such document, and is its own authorization server.
      if (error instanceof OAuthFailure || resourceMetadataUrl !== undefined) throw error;
      return undefined;
    });
  if (!found || sdk.checkResourceAllowed({ requestedResource: url, configuredResource: found.resource })) return found;
  throw new OAuthFailure("the server's metadata is for another resource than spec.url");
}

/** Only what Cortex reads is kept, because each login stores a copy. */
function essentials(all: AuthorizationServerMetadata): AuthorizationServerMetadata {
  if (!isSecure(new URL(all.token_endpoint)) || !isSecure(new URL(all.authorization_endpoint)))
    throw new OAuthFailure("the provider's endpoints do not use https");
  return {
    issuer: all.issuer,
    authorization_endpoint: all.authorization_endpoint,
    token_endpoint: all.token_endpoint,
    registration_endpoint: all.registration_endpoint,
    response_types_supported: all.response_types_supported,
    code_challenge_methods_supported: all.code_challenge_methods_supported,
    token_endpoint_auth_methods_supported: all.token_endpoint_auth_methods_supported,
    authorization_response_iss_parameter_supported: all.authorization_response_iss_parameter_supported,
    client_id_metadata_document_supported: all.client_id_metadata_document_supported,
    scopes_supported: all.scopes_supported?.filter((scope) => scope === 'offline_access'),
  };
}

async function issuerMetadata(issuer: string, named: boolean, sdk: typeof Sdk, fetchFn: FetchLike) {
  const reading = sdk.discoverAuthorizationServerMetadata(issuer, { fetchFn });
  const metadata = await (named ? reading : reading.catch(() => undefined));
  if (metadata) return essentials(metadata);
  throw new OAuthFailure(`${new URL(issuer).host} publishes no OAuth metadata`, named ? undefined : NO_OAUTH);
}

/** A server could name an issuer of its own to be sent the application's secret, so that goes only to the first. */
async function holdToIssuer(route: ServerRoute, issuer: string, store: Store): Promise<void> {
  const { oauth, name: server } = route;
  if (!oauth || oauth.issuer !== undefined || !(oauth.clientSecret ?? oauth.privateKey)) return;
  await store.loaded;
  if (store.state === 'missing') throw new OAuthFailure("without Cortex's store, spec.oauth.issuer must be set");
  const key = bindingOf(route);
  const first = store.get(ISSUERS, key) ?? (await store.update(ISSUERS, key, (one) => one ?? { server, issuer })).after;
  if (first?.issuer !== issuer)
    throw new OAuthFailure('the server now names another issuer than before; if that is right, set spec.oauth.issuer');
}

/** A server that Cortex runs publishes no metadata that Cortex reads, since its spec names the issuer. */
const hostedAt = ({ target, oauth }: ServerRoute): string | undefined =>
  target.kind === 'url' && !(target.program && oauth) ? target.url : undefined;

/** Without `given`, the server is asked. */
export async function discover(
  route: ServerRoute,
  { agent, store }: { agent: Dispatcher; store: Store },
  given?: Hints,
): Promise<Discovered> {
  const [{ oauth }, url] = [route, hostedAt(route)];
  const hints = given ?? (url === undefined ? {} : await askServer(route, agent));
  const plainOrigin = url && new URL(url).origin;
  const found = await oauthStep('OAuth discovery', { agent, plainOrigin }, async (sdk, fetchFn) => {
    const resource = url === undefined ? undefined : await resourceMetadata(url, hints, sdk, fetchFn);
    const named = oauth?.issuer ?? resource?.authorization_servers?.[0];
    const metadata = await issuerMetadata(named ?? `${plainOrigin}/`, named !== undefined, sdk, fetchFn);
    return { metadata, resource };
  });
  await holdToIssuer(route, found.metadata.issuer, store);
  const scope = joinScopes(oauth?.scopes?.join(' ') ?? hints.scope ?? found.resource?.scopes_supported?.join(' '));
  return { metadata: found.metadata, resource: found.resource?.resource, scope };
}
