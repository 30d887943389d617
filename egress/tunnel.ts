// Carries one CONNECT tunnel. It reads the TLS server name, and never ends TLS.
import type { Socket } from 'node:net';
import type { Admitted } from './access.ts';
import type { Dial } from './dial.ts';
import { Denied, endWith } from './refusal.ts';
import { serverNameOf } from './server-name.ts';
import { HTTPS_PORT, parseTarget } from './target.ts';

export const ESTABLISHED = 'HTTP/1.1 200 Connection established\r\n\r\n';
/** The fatal TLS alert `access_denied`, which clients print by that name. */
const ACCESS_DENIED = Buffer.from([21, 3, 3, 0, 2, 2, 49]);

/** The first byte of a TLS record is its type. */
const isTlsRecord = (byte: number): boolean => byte >= 20 && byte <= 24;

/** Gives the client's first byte, and leaves it unread. */
function firstByte(client: Socket): Promise<number | undefined> {
  return new Promise((resolve) => {
    if (client.readableEnded) return resolve(undefined);
    client.once('end', () => resolve(undefined)).once('close', () => resolve(undefined));
    client.once('data', (chunk: Buffer) => {
      client.pause().unshift(chunk);
      resolve(chunk[0]);
    });
    client.resume();
  });
}

/**
 * One address of a CDN serves many hosts, and the TLS name picks among them, so that name has to be the target's.
 * Port 443 carries only TLS. A port that the list names may carry anything else, such as SSH.
 */
async function isForTarget(client: Socket, { target, isListed }: Admitted): Promise<boolean> {
  if (!isListed) return true;
  if (target.port !== HTTPS_PORT && !isTlsRecord((await firstByte(client)) ?? 0)) return true;
  const name = await serverNameOf(client);
  // What a client sent before it left in mid-greeting is dropped, so there is nothing to deny.
  return name === undefined ? client.readableEnded : parseTarget(`${name}:${target.port}`)?.host === target.host;
}

/** Rejects only while the client still waits for the answer to its CONNECT. */
export async function carryTunnel(client: Socket, admitted: Admitted, dial: Dial): Promise<void> {
  const upstream = await dial(admitted.target);
  upstream.on('error', () => client.destroy());
  if (client.destroyed) return void upstream.destroy();
  // After a clean end, what the client sent last is still to be written. Otherwise nobody waits for it.
  client.on('close', () => (client.readableEnded ? upstream.destroySoon() : upstream.destroy()));
  upstream.setTimeout(client.timeout ?? 0, () => upstream.destroy());
  client.write(ESTABLISHED);
  // In some protocols the server speaks first, so only the client's bytes wait for the check.
  upstream.pipe(client);
  if (await isForTarget(client, admitted)) return void client.pipe(upstream);
  admitted.report(new Denied('TlsNameMismatch', 'the TLS server name is not that of the tunnel'));
  upstream.unpipe(client).destroy();
  endWith(client, ACCESS_DENIED);
}
