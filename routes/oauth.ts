// Compiles `spec.oauth` and its Secrets into the part of a route that says how Cortex logs in to the server.
import type { OAuthSpec } from '../crds/oauth.ts';
import { resolved, type Resolved } from './problem.ts';

export interface OAuthRoute extends Omit<OAuthSpec, 'clientSecretFrom' | 'privateKeyFrom'> {
  clientSecret?: string;
  /** In PEM. */
  privateKey?: string;
}

export function compileOAuth(
  spec: OAuthSpec | undefined,
  readSecret: (reference: { name: string; key: string }) => Resolved<string>,
): Resolved<OAuthRoute | undefined> {
  if (!spec) return resolved(undefined);
  const { clientSecretFrom, privateKeyFrom, ...plain } = spec;
  const source = clientSecretFrom ?? privateKeyFrom;
  if (!source) return resolved(plain);
  const read = readSecret(source.secretKeyRef);
  if (!read.ok) return read;
  return resolved({ ...plain, [clientSecretFrom ? 'clientSecret' : 'privateKey']: read.value.trim() });
}
