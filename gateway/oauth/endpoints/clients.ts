// Who a client is: by the document that its id names, or by the registration that its id holds. Neither is stored.
import { z } from 'zod';
import { textWithin } from '../../../net/body.ts';
import { outboundAgent, type Outbound } from '../../../net/outbound.ts';
import { FETCH_MS } from '../../auth/oidc.ts';
import { addressChecks } from '../../backends/mcp/address-policy.ts';
import { SCOPE } from '../access-tokens.ts';
import { OAuthError } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import type { Login } from '../login.ts';
import { isSafeRedirect } from './redirects.ts';
import type { Purpose } from '../seals.ts';

export interface Client {
  /** What the client calls itself. */
  name: string;
  redirects: string[];
  /** Where its metadata document is, if it has one. */
  document?: string;
}

export const GRANT_TYPES = ['authorization_code', 'refresh_token'];

/** Clients keep their ids for good, and few can recover when one stops working. */
const REGISTRATION: Purpose<Client> = { name: 'client ids', portable: true };

const described = z.object({ client_name: z.string().nullish(), redirect_uris: z.array(z.string()).min(1) });
const documented = described.extend({
  client_id: z.string(),
  token_endpoint_auth_method: z.string().default('none'),
  token_endpoint_auth_methods_supported: z.array(z.string()).default([]),
});

function clientIn({ client_name: given, redirect_uris: redirects }: z.output<typeof described>): Client {
  // Control characters could reorder the words around the name, or start a line in a log.
  const name = (given ?? '').replace(/\p{C}/gu, '').trim().slice(0, 80).toWellFormed();
  return { name: name || 'A client with no name', redirects };
}

function jsonIn(body: unknown): unknown {
  try {
    return JSON.parse(String(body));
  } catch {
    return undefined;
  }
}

/** RFC 7591. Every client is public, whatever it asks for: a secret that anyone can obtain would prove nothing. */
export async function register({ seals }: Login, body: unknown): Promise<object> {
  const { data } = described.safeParse(jsonIn(body));
  if (!data) throw new OAuthError('invalid_client_metadata', 'Send a JSON object with a list redirect_uris');
  if (!data.redirect_uris.every(isSafeRedirect)) {
    const wanted = "https, http on loopback, or an app's own scheme, with no fragment or password";
    throw new OAuthError('invalid_redirect_uri', `A redirect URI must be ${wanted}`);
  }
  const client = clientIn(data);
  const id = await seals.seal(REGISTRATION, client);
  if (id.length > LIMITS.clientIdLength)
    throw new OAuthError('invalid_client_metadata', 'The redirect URIs are too many or too long');
  return {
    client_id: id,
    client_id_issued_at: Math.floor(Date.now() / 1000),
    client_name: client.name,
    redirect_uris: client.redirects,
    token_endpoint_auth_method: 'none',
    grant_types: GRANT_TYPES,
    response_types: ['code'],
    scope: SCOPE,
  };
}

/** A stranger chooses the URL, so it must be public whatever `privateRanges` says, and no redirect is followed. */
async function download({ origin, pathname, search }: URL, outbound: Outbound): Promise<string> {
  const agent = outboundAgent(
    outbound,
    addressChecks(() => ({ privateRanges: [], own: [] })),
  );
  try {
    const [headers, signal] = [{ accept: 'application/json', 'user-agent': 'cortex' }, AbortSignal.timeout(FETCH_MS)];
    const { statusCode, body } = await agent.request({
      origin,
      path: pathname + search,
      method: 'GET',
      headers,
      signal,
    });
    body.on('error', () => {});
    if (statusCode !== 200) throw new Error(`it was answered with ${statusCode}`);
    const text = await textWithin(body, LIMITS.documentBytes);
    if (text === undefined) throw new Error(`it is larger than ${LIMITS.documentBytes} bytes`);
    return text;
  } finally {
    void agent.destroy();
  }
}

async function documentAt(id: string, outbound: Outbound): Promise<Client> {
  const refusal = (why: string): OAuthError =>
    new OAuthError('invalid_client', `The client's metadata document cannot be used: ${why}`);
  const url = URL.parse(id);
  if (url?.protocol !== 'https:' || id !== url.origin + url.pathname + url.search || url.pathname === '/')
    throw refusal('its URL must be https and have a path, with no fragment, password or dot segment');
  const text = await download(url, outbound).catch((error: Error & { reason?: string }) => {
    const why = error.reason === 'AddressRefused' ? 'its address is not public' : error.message;
    throw refusal(`${why}. With the setting oidc.clientDocuments false, clients register instead.`);
  });
  const { data } = documented.safeParse(jsonIn(text));
  if (data?.client_id !== id) throw refusal('it must be JSON with redirect_uris, and with its own URL as client_id');
  if (![data.token_endpoint_auth_method, ...data.token_endpoint_auth_methods_supported].includes('none'))
    throw refusal('it must allow the token_endpoint_auth_method none');
  return { ...clientIn(data), document: id };
}

export async function findClient({ seals, provider }: Login, id: string): Promise<Client> {
  const named = id.includes(':') && provider.settings.clientDocuments !== false;
  const client = named ? await documentAt(id, provider.outbound) : await seals.open(REGISTRATION, id);
  if (client) return client;
  throw new OAuthError(
    'invalid_client',
    'This client is not registered here. Make it forget this server, and log in again.',
  );
}
