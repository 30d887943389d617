// Reads the server name from the TLS greeting that a client begins with, and leaves the bytes for the real server.
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { createSecureContext, TLSSocket } from 'node:tls';

const GREETING_MS = 10_000;
const secureContext = createSecureContext();

/**
 * Gives undefined for anything but a greeting with a name. OpenSSL parses a copy of the bytes, as a server whose answers
 * go nowhere, so a greeting that is split over records or has two names is read as a real server reads it.
 */
export async function serverNameOf(client: Socket): Promise<string | undefined> {
  if (client.readableEnded) return undefined;
  const { promise, resolve } = Promise.withResolvers<string | undefined>();
  const none = (): void => resolve(undefined);
  const chunks: Buffer[] = [];
  const copy = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
  const onData = (chunk: Buffer): void => void (chunks.push(chunk), copy.push(chunk));
  const parser = new TLSSocket(copy, { isServer: true, secureContext, SNICallback: resolve })
    .on('error', none)
    .on('close', none);
  const timer = setTimeout(none, GREETING_MS);
  client.on('data', onData).once('end', none).once('close', none).resume();
  const name = await promise;
  clearTimeout(timer);
  client.pause().off('data', onData);
  if (!client.readableEnded) client.unshift(Buffer.concat(chunks));
  parser.destroy();
  return name;
}
