// The egress proxy's server: it takes connections within each pod's limits, and hands on each request that is admitted.
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Access, Admitted } from './access.ts';
import type { Dial } from './dial.ts';
import { forward } from './forward.ts';
import { answerTo, Refusal, refuse } from './refusal.ts';
import { HTTP_PORT, HTTPS_PORT } from './target.ts';
import { carryTunnel, ESTABLISHED } from './tunnel.ts';

export const LIMITS = {
  /** Connections, and plain requests in flight on them, of one pod at one replica. */
  open: 1024,
  headersMs: 10_000,
  idleMs: 15 * 60_000,
};
const TOO_MANY = new Refusal(429, `this pod has ${LIMITS.open} connections and requests open`);

/** Inside a tunnel a client believes that it talks to the server, and names the host only in a header. */
function urlOf({ url = '', headers }: IncomingMessage, isTunnelled: boolean): URL {
  const parsed = URL.parse(isTunnelled && url.startsWith('/') ? `http://${headers.host}` : url);
  if (parsed?.protocol === 'http:' && parsed.port === String(HTTPS_PORT))
    throw new Refusal(400, 'port 443 carries only TLS');
  if (parsed && /^https?:$/.test(parsed.protocol)) return parsed;
  throw new Refusal(400, 'a proxy takes CONNECT, or a whole URL');
}

export class EgressProxy {
  readonly server: Server;
  /** Reads the tunnels to port 80, whose requests could otherwise name any host that shares the address. */
  readonly #plainTunnels: Server;
  readonly #logins = new WeakMap<Socket, string | undefined>();
  /** By the pod's address, which is known before it has shown a credential. */
  readonly #open = new Map<string | undefined, number>();
  readonly #access: Access;
  readonly #dial: Dial;
  #isDraining = false;

  constructor(access: Access, dial: Dial) {
    this.#access = access;
    this.#dial = dial;
    const timeouts = { headersTimeout: LIMITS.headersMs, requestTimeout: 0, connectionsCheckingInterval: 2000 };
    const serve = (): Server =>
      createServer(timeouts, (request, response) => void this.#request(request, response)).setTimeout(LIMITS.idleMs);
    [this.server, this.#plainTunnels] = [serve(), serve()];
    // A server begins to enforce `headersTimeout` at this event, which one that has no port never gets.
    this.#plainTunnels.emit('listening');
    this.server.on('connection', (client) => {
      if (!this.#hasRoom(client, client)) refuse(client, TOO_MANY);
    });
    this.server.on('connect', (request, client: Socket, head) => void this.#connect(request, client, head));
  }

  /** Takes no more connections, and resolves when the open ones have ended. */
  async drain(): Promise<void> {
    this.#isDraining = true;
    this.#plainTunnels.closeIdleConnections();
    await this.server[Symbol.asyncDispose]();
  }

  #hasRoom({ remoteAddress: address }: Socket, holder: Socket | ServerResponse): boolean {
    const count = (change: number): number => {
      const open = (this.#open.get(address) ?? 0) + change;
      if (open === 0) this.#open.delete(address);
      else this.#open.set(address, open);
      return open;
    };
    holder.once('close', () => count(-1));
    return count(1) <= LIMITS.open;
  }

  async #connect({ headers, url = '' }: IncomingMessage, client: Socket, head: Buffer): Promise<void> {
    client.on('error', () => {}).setTimeout(LIMITS.idleMs, () => client.destroy());
    if (client.writableEnded) return;
    client.unshift(head);
    let admitted: Admitted | undefined;
    try {
      admitted = this.#access.admit(headers['proxy-authorization'], url, client);
      if (admitted.target.port !== HTTP_PORT) return await carryTunnel(client, admitted, this.#dial);
      this.#logins.set(client, headers['proxy-authorization']);
      client.write(ESTABLISHED);
      this.#plainTunnels.emit('connection', client);
    } catch (error) {
      admitted?.report(error);
      refuse(client, error);
    }
  }

  async #request(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { socket, headers } = request;
    if (socket.writableEnded) return;
    if (this.#isDraining) response.shouldKeepAlive = false;
    let admitted: Admitted | undefined;
    try {
      if (!this.#hasRoom(socket, response)) throw TOO_MANY;
      const url = urlOf(request, this.#logins.has(socket));
      const authority = `${url.hostname}:${url.port || (url.protocol === 'https:' ? HTTPS_PORT : HTTP_PORT)}`;
      admitted = this.#access.admit(this.#logins.get(socket) ?? headers['proxy-authorization'], authority, response);
      await forward(request, response, url, await this.#dial(admitted.target));
    } catch (error) {
      admitted?.report(error);
      const { status, text, headers: own } = answerTo(error);
      if (response.headersSent) response.destroy();
      else response.writeHead(status, text, own).end(text);
    }
  }
}
