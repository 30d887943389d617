// Requests to a server's authorization server, whose addresses are the server's to choose and so are not trusted.
import type { FetchLike } from '@modelcontextprotocol/client';
import type { Dispatcher } from 'undici';
import { UpstreamFailure } from '../../../mcp/client/failure.ts';
import { CORTEX_INFO } from '../../../mcp/protocol/call.ts';
import { isLoopback } from '../../../net/addresses.ts';
import { textWithin } from '../../../net/body.ts';
import type * as Sdk from './sdk.ts';

export const REQUEST_MS = 15_000;
const MAX_REPLY_BYTES = 256 * 1024;

/** Its message never quotes a provider's reply, which could hold a token. */
export class OAuthFailure extends UpstreamFailure {
  /** The provider's error code, such as `invalid_grant`. */
  readonly refusal: string | undefined;

  constructor(message: string, refusal?: string) {
    super('OAuthFailed', message, { unexecuted: true });
    this.refusal = refusal;
  }
}

export const errorCode = (code: unknown): string =>
  typeof code === 'string' && /^[a-z_]{1,40}$/.test(code) ? code : 'an unknown error';

export const isSecure = ({ protocol, hostname }: URL): boolean =>
  protocol === 'https:' || (protocol === 'http:' && isLoopback(hostname));

function unreachable(error: unknown, host: string): OAuthFailure {
  if (error instanceof OAuthFailure) return error;
  if (error instanceof UpstreamFailure) return new OAuthFailure(error.message.replace('its url', host));
  const { code, name } = error as { code?: unknown; name: string };
  return new OAuthFailure(`${host} cannot be reached (${typeof code === 'string' ? code : name})`);
}

/** The SDK follows a redirect only within its origin. `plainOrigin` is the one origin that may lack TLS. */
function fetchThrough(agent: Dispatcher, plainOrigin?: string): FetchLike {
  return async (address, { method = 'GET', headers: given, body } = {}) => {
    const url = new URL(address);
    if (!isSecure(url) && url.origin !== plainOrigin) throw new OAuthFailure(`${url.host} does not use https`);
    try {
      const response = await agent.request({
        origin: url.origin,
        path: url.pathname + url.search,
        method,
        headers: { 'user-agent': `cortex/${CORTEX_INFO.version}`, ...Object.fromEntries(new Headers(given)) },
        body: (body as URLSearchParams | string | undefined)?.toString(),
        signal: AbortSignal.timeout(REQUEST_MS),
      });
      const { location } = response.headers;
      const init = { status: response.statusCode, headers: typeof location === 'string' ? { location } : undefined };
      const text = await textWithin(response.body, MAX_REPLY_BYTES);
      if (text === undefined) throw new OAuthFailure(`the reply of ${url.host} is over the limit of 256 KiB`);
      return new Response(text || null, init);
    } catch (error) {
      throw unreachable(error, url.host);
    }
  };
}

function causeOf(error: unknown, sdk: typeof Sdk): [cause: string, refusal?: string] {
  if (error instanceof OAuthFailure) return [error.message, error.refusal];
  if (error instanceof sdk.IssuerMismatchError) return ['the reply is not from the issuer that was expected'];
  if (error instanceof sdk.RegistrationRejectedError) return [`the provider answered HTTP ${error.status}`];
  if (error instanceof sdk.OAuthError) return [`the provider answered ${errorCode(error.code)}`, error.code];
  return ["the provider's reply is not what OAuth prescribes"];
}

/** Runs one step of OAuth, and rejects only with an OAuthFailure that begins with `step`. */
export async function oauthStep<T>(
  step: string,
  { agent, plainOrigin }: { agent: Dispatcher; plainOrigin?: string },
  work: (sdk: typeof Sdk, fetchFn: FetchLike) => Promise<T>,
): Promise<T> {
  const sdk = await import('./sdk.ts');
  try {
    return await work(sdk, fetchThrough(agent, plainOrigin));
  } catch (error) {
    const [cause, refusal] = causeOf(error, sdk);
    throw new OAuthFailure(`${step} failed: ${cause}`, refusal);
  }
}
