// Who Cortex is at a provider: the spec's application, else a metadata document that it serves, else a registration.
import type { OAuthClientMetadata } from '@modelcontextprotocol/client';
import type { ServerRoute } from '../../../routes/table.ts';
import type { Connections } from '../connections.ts';
import { REGISTRATIONS, registrationKey, type OAuthClient, type Provider, type Registration } from '../records.ts';
import { OAuthFailure, oauthStep } from './requests.ts';

export const UPSTREAM_PATH = '/oauth/upstream';

/** A provider that has forgotten a client sends nobody back, so a second try renews a registration of this age. */
const DOUBTFUL_MS = 10 * 60_000;

/** Each server has its own, so that one server's provider cannot be made to pass another's code. */
export const redirectUriOf = (origin: string, server: string): string => `${origin}${UPSTREAM_PATH}/${server}/callback`;

export const documentUrlOf = (origin: string, server: string): string =>
  `${origin}${UPSTREAM_PATH}/${server}/client.json`;

export const clientMetadata = (origin: string, server: string): OAuthClientMetadata => ({
  client_name: 'Cortex',
  redirect_uris: [redirectUriOf(origin, server)],
  grant_types: ['authorization_code', 'refresh_token'],
  response_types: ['code'],
});

const usesDocument = ({ oauth }: ServerRoute, { metadata }: Provider, origin: string): boolean =>
  metadata.client_id_metadata_document_supported === true && origin.startsWith('https:') && !oauth?.dynamicRegistration;

export function identityFault(route: ServerRoute, provider: Provider, origin: string): OAuthFailure | undefined {
  const { registration_endpoint: registers, issuer } = provider.metadata;
  if (route.oauth?.clientId ?? registers ?? usesDocument(route, provider, origin)) return undefined;
  const application = `an application at ${new URL(issuer).host} with the callback ${redirectUriOf(origin, route.name)}`;
  return new OAuthFailure(
    `its provider does not let Cortex register itself: make ${application}, and set spec.oauth.clientId`,
  );
}

function register(server: string, { metadata }: Provider, connections: Connections): Promise<Registration> {
  return oauthStep('registering Cortex', connections, async (sdk, fetchFn) => {
    const wanted = clientMetadata(connections.origin(), server);
    const methods = metadata.token_endpoint_auth_methods_supported ?? [];
    const method = ['client_secret_basic', 'client_secret_post', 'none'].find((one) => methods.includes(one));
    const described = { ...wanted, token_endpoint_auth_method: method };
    const resolved = sdk.resolveClientMetadata({ clientMetadata: described, redirectUrl: wanted.redirect_uris[0] });
    const given = await sdk.registerClient(metadata.issuer, { metadata, clientMetadata: resolved, fetchFn });
    const { client_id, client_secret, token_endpoint_auth_method, client_secret_expires_at: seconds } = given;
    const client = { client_id, client_secret, token_endpoint_auth_method };
    return { client, registeredAt: Date.now(), expiresAt: seconds ? seconds * 1000 : undefined };
  });
}

/** `again` says that this account's last try did not come back from the provider. */
export async function clientAt(
  route: ServerRoute,
  provider: Provider,
  connections: Connections,
  again: boolean,
): Promise<OAuthClient> {
  const [{ name: server, oauth }, { store }, origin] = [route, connections, connections.origin()];
  const fault = identityFault(route, provider, origin);
  if (fault) throw fault;
  if (oauth?.clientId !== undefined) return { client_id: oauth.clientId };
  if (usesDocument(route, provider, origin)) return { client_id: documentUrlOf(origin, server) };
  const key = registrationKey({ provider, redirectUri: redirectUriOf(origin, server) });
  const known = await store.read(REGISTRATIONS, key);
  if (known && !(again && Date.now() - known.registeredAt > DOUBTFUL_MS)) return known.client;
  // Each login keeps the client that it was made with, so it does no harm if two replicas register at once.
  const registration = await register(server, provider, connections);
  await store.put(REGISTRATIONS, key, { ...registration, server });
  return registration.client;
}
