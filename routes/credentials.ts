// Makes and hashes workspace tokens, and derives Cortex's own credentials from the table's key.
import { createHmac, hash, randomBytes } from 'node:crypto';

export const newToken = (): string => `cortex_${randomBytes(32).toString('base64url')}`;

export const hashToken = (token: string): string => hash('sha256', token);

/** The `tokenHash` of a workspace that has no token. It is not hexadecimal, so no token hashes to it. */
export const noTokenHash = (workspace: string): string => `none:${workspace}`;

const derive = (key: string, purpose: string): string => createHmac('sha256', key).update(purpose).digest('base64url');

/** The gateway's credential for one server's adapter. The pod holds only the hash, so a tool cannot learn the value. */
export const serverCredential = (key: string, server: string): string => derive(key, `server:${server}`);

/** The credential that the operator and the other replicas send to the gateway's internal port. */
export const internalCredential = (key: string): string => derive(key, 'internal');

export const sessionKey = (key: string): string => derive(key, 'sessions');

/** The password with which one resource's pods use the egress proxy. */
export const egressPassword = (key: string, holder: string): string => derive(key, `egress:${holder}`);

/** The gateway's credential for reading the egress proxy's denials. The proxy holds only the hash. */
export const denialsCredential = (key: string): string => derive(key, 'denials');
