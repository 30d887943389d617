// The least of an OpenID provider: its keys, and one JWT.
import { createServer } from 'node:http';
import { SignJWT, exportJWK, generateKeyPair } from 'jose';
import { nextPort } from '../rig/processes.ts';

export async function startIssuer(subject: string): Promise<{ issuer: string; audience: string; jwt: string }> {
  const port = nextPort();
  const [issuer, audience] = [`http://127.0.0.1:${port}`, 'bench'];
  const { publicKey, privateKey } = await generateKeyPair('RS256');
  // One document serves as both the metadata and the key set.
  const document = JSON.stringify({ issuer, jwks_uri: issuer, keys: [await exportJWK(publicKey)] });
  createServer((_, response) => response.end(document)).listen(Number(port), '127.0.0.1');
  const claims = new SignJWT({ iss: issuer, aud: audience, sub: subject, groups: ['staff'] }).setExpirationTime('1h');
  return { issuer, audience, jwt: await claims.setProtectedHeader({ alg: 'RS256' }).sign(privateKey) };
}
