// The least of an OpenID provider, for tests that need people to call and do not test how they log in.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { SignJWT, exportJWK, generateKeyPair } from 'jose';
import { personId } from '../routes/person.ts';

/** Everyone is in the group `staff`, and has a verified email unless `claims` says otherwise. */
export async function startPeople() {
  const { publicKey, privateKey } = await generateKeyPair('RS256');
  const keys = [await exportJWK(publicKey)];
  // One document serves as both the metadata and the key set.
  const server = createServer((_, response) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ issuer, jwks_uri: issuer, keys })),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    issuer,
    idOf: (subject: string) => personId(issuer, subject),
    async as(sub: string, aud: string, claims: object = {}) {
      const usual = { iss: issuer, aud, sub, groups: ['staff'], email: `${sub}@example.com`, email_verified: true };
      const jwt = new SignJWT({ ...usual, ...claims }).setProtectedHeader({ alg: 'RS256' });
      return { authorization: `Bearer ${await jwt.setIssuedAt().setExpirationTime('1h').sign(privateKey)}` };
    },
    [Symbol.dispose]: () => void server.close(),
  };
}
