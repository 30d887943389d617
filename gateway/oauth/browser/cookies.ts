// Cortex's own cookies. Each belongs to one host, and its value is base64url, which needs no escaping.
import type { IncomingHttpHeaders } from 'node:http';
import type { FastifyReply } from 'fastify';

const NAME = 'cortex-login-';

const pairsIn = ({ cookie = '' }: IncomingHttpHeaders): string[] =>
  cookie.split(';').flatMap((pair) => pair.trim() || []);

/** The Cookie header that an app behind the gateway may see. */
export const withoutOwnCookies = (headers: IncomingHttpHeaders): string =>
  pairsIn(headers)
    .filter((pair) => !pair.startsWith(NAME) && !pair.startsWith(`__Host-${NAME}`))
    .join('; ');

export class Cookies {
  readonly #prefix: string;
  readonly #attributes: string;

  /** Over HTTPS, `__Host-` keeps a sibling host, such as a workspace's, from planting a cookie. */
  constructor(origin: string) {
    const secure = origin.startsWith('https:');
    this.#prefix = secure ? `__Host-${NAME}` : NAME;
    this.#attributes = `Path=/; HttpOnly; SameSite=Lax${secure ? '; Secure' : ''}`;
  }

  /** Oldest first, as browsers send them. */
  all(headers: IncomingHttpHeaders): [name: string, value: string][] {
    const own = pairsIn(headers).filter((pair) => pair.startsWith(this.#prefix));
    return own.flatMap((pair) => {
      const [, name, value] = /^([\w-]+)=(.*)$/.exec(pair.slice(this.#prefix.length)) ?? [];
      return name && value ? [[name, value]] : [];
    });
  }

  /** Of two cookies with one name, another host has planted one, so neither counts. */
  get(headers: IncomingHttpHeaders, name: string): string | undefined {
    const found = this.all(headers).filter(([one]) => one === name);
    return found.length === 1 ? found[0]?.[1] : undefined;
  }

  set(reply: FastifyReply, name: string, value: string, lifeMs: number): void {
    reply.header('set-cookie', `${this.#prefix}${name}=${value}; Max-Age=${lifeMs / 1000}; ${this.#attributes}`);
  }

  clear(reply: FastifyReply, name: string): void {
    this.set(reply, name, '', 0);
  }
}
