// Makes and hashes workspace tokens, and derives Cortex's own credentials from the table's key.
import { createHmac, hash, randomBytes } from 'node:crypto';

export function newToken(): string {
  return `cortex_${randomBytes(32).toString('base64url')}`;
}

export function hashToken(token: string): string {
  return hash('sha256', token);
}

/** The `tokenHash` of a workspace that has no token. It is not hexadecimal, so no token hashes to it. */
export const noTokenHash = (workspace: string): string => `none:${workspace}`;

function derive(key: string, purpose: string): string {
  return createHmac('sha256', key).update(purpose).digest('base64url');
}

/** The gateway's credential for one server's adapter. The pod holds only the hash, so a tool cannot learn the value. */
export function serverCredential(key: string, server: string): string {
  return derive(key, `server:${server}`);
}

/** The credential that the operator and the other replicas send to the gateway's internal port. */
export function internalCredential(key: string): string {
  return derive(key, 'internal');
}

export function sessionKey(key: string): string {
  return derive(key, 'sessions');
}
