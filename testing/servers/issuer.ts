// An issuer of JWTs, for tests that are about people and not about their login.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { SignJWT, exportJWK, generateKeyPair } from 'jose';

export async function startIssuer() {
  const { privateKey, publicKey } = await generateKeyPair('ES256');
  const keys = [await exportJWK(publicKey)];
  const listener = createServer((_, response) =>
    response.end(JSON.stringify({ issuer, jwks_uri: `${issuer}/keys`, keys })),
  );
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  return {
    issuer,
    /** The header of the person NAME@example.com. */
    async headersOf(name: string, aud: string, claims: object = {}) {
      const jwt = new SignJWT({
        iss: issuer,
        aud,
        sub: `id-${name}`,
        email: `${name}@example.com`,
        email_verified: true,
        iat: Date.now() / 1000,
        exp: Math.floor(Date.now() / 1000) + 3600,
        ...claims,
      });
      return {
        authorization: `Bearer ${await jwt.setProtectedHeader({ alg: 'ES256' }).sign(privateKey)}`,
      };
    },
    [Symbol.dispose]: () => listener.close().closeAllConnections(),
  };
}
