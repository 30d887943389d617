// The URLs under which clients know the gateway, and what a token for each of them reaches (RFC 8707 and RFC 9728).
import type { IncomingHttpHeaders } from 'node:http';
import type { Access } from '../../routes/table.ts';

export const RESOURCE_METADATA_PATH = '/.well-known/oauth-protected-resource';

/** What a token is good for: one server by its name, the federated endpoints, or the whole gateway. */
export type Reach = string;
export const FEDERATED: Reach = '/';
export const EVERYWHERE: Reach = '*';

export const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

/** Undefined for a path that is no MCP endpoint. */
export function reachOfPath(path: string): Reach | undefined {
  if (path === '' || path === '/') return EVERYWHERE;
  const endpoint = /^(?:\/([a-z0-9][-a-z0-9.]*))??\/(?:mcp|mcp\/http|sse|messages)\/?$/.exec(path);
  return endpoint ? (endpoint[1] ?? FEDERATED) : undefined;
}

export class Resources {
  readonly #origin: URL | undefined;
  readonly #origins: Set<string>;

  constructor({ origin, hosts, oidc }: Access) {
    const own = URL.parse(origin ?? '') ?? undefined;
    const names = LOOPBACK.includes(own?.hostname ?? '') ? [...hosts, ...LOOPBACK] : hosts;
    const beside = own ? names.map((name) => URL.parse(`${own.protocol}//${name}:${own.port}`)) : [];
    const audiences = [oidc?.audience ?? '', ...(oidc?.alsoAudiences ?? [])].map((one) => URL.parse(one));
    const named = audiences.filter((url) => url?.protocol.startsWith('http') && hosts.includes(url.hostname));
    this.#origin = own;
    this.#origins = new Set([own, ...beside, ...named].flatMap((url) => url?.origin ?? []));
  }

  /** Undefined for a URL that is not this gateway's. Only the settings decide that, and never a request. */
  reachOf(resource: string): Reach | undefined {
    const url = URL.parse(resource);
    return url && this.#origins.has(url.origin) && !url.hash ? reachOfPath(url.pathname) : undefined;
  }

  /** The origin that the caller typed. A proxy in front may have ended TLS without saying so. */
  originOf({ host = '', 'x-forwarded-proto': protocol }: IncomingHttpHeaders): string {
    const secure =
      protocol === 'https' || (this.#origin?.protocol === 'https:' && this.#origins.has(`https://${host}`));
    return URL.parse(`${secure ? 'https' : 'http'}://${host}`)?.origin ?? '';
  }
}
