// Carries one plain HTTP request, on a connection of its own.
import { once } from 'node:events';
import { request as send, type IncomingMessage, type ServerResponse } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { connect } from 'node:tls';
import { unbracketed } from '../net/addresses.ts';

/** The headers that are about one connection. `expect` has been answered here, and trailers are not carried. */
const OF_ONE_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/;

const carried = ({ headersDistinct }: IncomingMessage): Record<string, string[] | undefined> =>
  Object.fromEntries(Object.entries(headersDistinct).filter(([name]) => !OF_ONE_HOP.test(name)));

/** `socket` leads to the host of `url`. The Host header is set to that host, whatever the client sent. */
export async function forward(
  request: IncomingMessage,
  response: ServerResponse,
  url: URL,
  socket: Socket,
): Promise<void> {
  socket.on('error', () => {});
  if (response.destroyed) return void socket.destroy();
  response.on('close', () => socket.destroy());
  const host = unbracketed(url.hostname);
  // Some libraries, such as older axios, send an https URL to a proxy in the clear and leave TLS to it.
  const createConnection = (): Socket =>
    url.protocol === 'https:' ? connect({ socket, host, servername: isIP(host) ? undefined : host }) : socket;
  // The path is taken as it was sent, since a signature may cover it.
  const path = request.url?.replace(/^https?:\/\/[^/?]*\/?/i, '/');
  const onward = send({
    method: request.method,
    path,
    headers: { ...carried(request), host: url.host },
    createConnection,
  });
  request.pipe(onward.on('error', () => {}));
  onward.on('upgrade', () => onward.emit('error', new Error('the server switched protocols, which needs TLS here')));
  const [answer] = (await once(onward, 'response')) as [IncomingMessage];
  // The body is framed anew for the client's own version of HTTP.
  const { 'transfer-encoding': _framing, ...headers } = carried(answer);
  await pipeline(answer, response.writeHead(answer.statusCode ?? 502, headers));
}
