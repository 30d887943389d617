// Opens a TCP connection through an HTTP proxy, with CONNECT.
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { urlToHttpOptions } from 'node:url';

/** `proxy` is a URL, which may hold a login. `authority` is `host:port`. */
export async function tunnelThrough(proxy: string, authority: string, signal?: AbortSignal): Promise<Socket> {
  const { protocol, hostname, port, auth } = urlToHttpOptions(new URL(proxy));
  const login = auth && { 'proxy-authorization': `Basic ${Buffer.from(auth).toString('base64')}` };
  const options = { hostname, port, method: 'CONNECT', path: authority, headers: { host: authority, ...login } };
  const request = (protocol === 'https:' ? https : http).request({ ...options, agent: false }).end();
  const [answer, socket, head] = (await once(request, 'connect', { signal }).catch((error: unknown) => {
    request.on('error', () => {}).destroy();
    throw error;
  })) as [IncomingMessage, Socket, Buffer];
  if (answer.statusCode !== 200) {
    socket.destroy();
    throw new Error(`the proxy answered ${answer.statusCode} ${answer.statusMessage}`);
  }
  socket.allowHalfOpen = true;
  socket.unshift(head);
  return socket;
}
