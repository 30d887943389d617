// How the commands talk to a gateway's MCP endpoint: messages go as they are, with a credential where one is needed.
import type { Dispatcher } from 'undici';
import { EventStream } from '../../mcp/client/transport/http/event-stream.ts';
import { CORTEX_INFO } from '../../mcp/protocol/call.ts';
import { outboundAgent } from '../../net/outbound.ts';
import { GATEWAY_MARK } from '../../routes/callers.ts';
import type { GatewayLogin } from './login.ts';

export interface LinkRequest {
  method?: 'GET' | 'POST' | 'DELETE';
  /** In place of the endpoint's own. */
  path?: string;
  headers?: Record<string, string | undefined>;
  body?: Buffer | string;
  signal?: AbortSignal;
}

export type Reply = Dispatcher.ResponseData;

/** With these errors no connection was made, so nothing was sent. */
const NOT_CONNECTED = [
  'ECONNREFUSED',
  'ENOTFOUND',
  'EAI_AGAIN',
  'EHOSTUNREACH',
  'ENETUNREACH',
  'UND_ERR_CONNECT_TIMEOUT',
];

export const wasNotSent = (error: unknown): boolean =>
  NOT_CONNECTED.includes((error as NodeJS.ErrnoException).code ?? '');

/** People give a gateway's address with its path or without. */
export function endpointOf(given: string): URL {
  const url = new URL(given);
  return url.pathname === '/' ? new URL('/mcp', url) : url;
}

export class Link {
  readonly url: URL;
  readonly #agent = outboundAgent({});
  readonly #headers: Record<string, string | undefined>;
  readonly #token = process.env.CORTEX_TOKEN?.trim() || undefined;
  #login: Promise<GatewayLogin> | undefined;

  constructor(url: URL, headers: Record<string, string | undefined> = {}) {
    this.url = url;
    this.#headers = {
      'user-agent': `cortex/${CORTEX_INFO.version}`,
      accept: 'application/json, text/event-stream',
      ...headers,
    };
  }

  /** A request that is refused for its credential has not been read, so it is sent again after the login. */
  async send(request: LinkRequest, { mayLogIn = true } = {}): Promise<Reply> {
    let token = this.#token ?? (await this.#login)?.accessToken;
    for (let tries = 0; ; tries++) {
      const reply = await this.#request(request, token);
      const challenge = String(reply.headers['www-authenticate']);
      if (reply.statusCode !== 401 || this.#token || tries === 2 || !challenge.includes('resource_metadata='))
        return reply;
      await reply.body.dump();
      this.#login ??= import('./login.ts').then(({ GatewayLogin }) => GatewayLogin.open(this.url, this.#agent));
      token = await (await this.#login).replace(token, mayLogIn);
    }
  }

  /** Whether a gateway answers. It throws if another program does. */
  async answers(): Promise<boolean> {
    const request = { method: 'GET', path: '/healthz', signal: AbortSignal.timeout(5000) } as const;
    const reply = await this.#request(request).catch((error: unknown) => error as Error);
    // A gateway that is ending may drop the connection.
    if (
      reply instanceof Error &&
      (wasNotSent(reply) || /ECONNRESET|UND_ERR_SOCKET/.test(String((reply as NodeJS.ErrnoException).code)))
    )
      return false;
    if (!(reply instanceof Error)) await reply.body.dump();
    if (!(reply instanceof Error) && reply.headers[GATEWAY_MARK]) return true;
    throw new Error(`another program listens at ${this.url.host}; choose a free port with --port`);
  }

  #request({ method = 'POST', path, headers, body, signal }: LinkRequest, token?: string): Promise<Reply> {
    const { origin, pathname, search } = this.url;
    const own = {
      authorization: token && `Bearer ${token}`,
      'content-type': body === undefined ? undefined : 'application/json',
    };
    // The gateway ends a call at its server's timeout, and the client ends it at its own.
    const patient = { headersTimeout: 0, bodyTimeout: 0 };
    return this.#agent.request({
      origin,
      path: path ?? pathname + search,
      method,
      headers: { ...this.#headers, ...own, ...headers },
      body,
      signal,
      ...patient,
    });
  }
}

/** Yields the JSON text of each message in a reply. A reply that is no MCP has none. */
export async function* messagesIn({ headers, body }: Reply): AsyncGenerator<Buffer, void> {
  const type = String(headers['content-type']);
  if (type.startsWith('application/json')) yield Buffer.from(await body.arrayBuffer());
  if (!type.startsWith('text/event-stream')) return await body.dump();
  const messages: Buffer[] = [];
  const events = new EventStream((data) => data.length > 0 && messages.push(data));
  for await (const chunk of body) {
    events.feed(chunk as Buffer);
    yield* messages.splice(0);
  }
}
