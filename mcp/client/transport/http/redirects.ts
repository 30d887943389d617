// Where a server may send us on to. Never to another host, which would get this one's credentials.
import type { HttpEndpoint, HttpRequest, Response } from './exchange.ts';

export const MAX_REDIRECTS = 3;

/** The path of a URL that a server points us to, unless it is on another host. */
export function pathWithin(endpoint: HttpEndpoint, reference: string, from = endpoint.path): string | undefined {
  const base = new URL(endpoint.origin + from);
  const url = URL.parse(reference, base.href);
  return url && [base.host, endpoint.headers().host].includes(url.host) ? url.pathname + url.search : undefined;
}

/** The request that a response asks for in place of this one. After a POST, only 307 and 308 say that it has not run. */
export function redirected(endpoint: HttpEndpoint, request: HttpRequest, response: Response): HttpRequest | undefined {
  const { status, headers } = response;
  const moved = status === 307 || status === 308 || (request.method === 'GET' && status >= 301 && status <= 303);
  if (!moved || typeof headers.location !== 'string') return undefined;
  const path = pathWithin(endpoint, headers.location, request.path);
  // The scheme only ever rises, since a server behind a proxy that ends TLS names itself with http.
  const secure = endpoint.origin.replace(/^http:/, 'https:');
  const origin = URL.parse(headers.location)?.origin === secure ? secure : request.origin;
  return path === undefined ? undefined : { ...request, origin, path };
}
