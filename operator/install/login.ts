// Turns the settings `oidc` and `publicUrl` into their part of the route table.
import { resolved, type Resolved } from '../../routes/problem.ts';
import type { OidcRoute } from '../../routes/table.ts';
import type { ReferenceReader } from '../cluster/references.ts';
import type { Settings } from './settings.ts';

/** In 0.1.0 the audience was the gateway's URL, and so it knows of a port, or of TLS that ends before Traefik. */
export function publicOrigin({ publicUrl, host, tls, oidc }: Settings): string {
  const audience = URL.parse(oidc?.audience ?? '');
  const named = audience?.hostname === host && audience.protocol.startsWith('http') ? audience : undefined;
  return new URL(publicUrl ?? named ?? `${tls ? 'https' : 'http'}://${host}`).origin;
}

export function oidcRoute(settings: NonNullable<Settings['oidc']>, origin: string, secret?: string): OidcRoute {
  const { clientId: id, secretName: _, audience: one = [], audiences = [], ...rest } = settings;
  const [audience = origin, ...others] = [one, audiences].flat();
  const client = id === undefined ? undefined : { id, secret };
  return { ...rest, audience, alsoAudiences: others.length > 0 ? others : undefined, client };
}

export function readClientSecret(
  { oidc }: Settings,
  reader: Pick<ReferenceReader, 'readSecret'>,
): Resolved<string> | undefined {
  if (oidc?.secretName === undefined) return undefined;
  const secret = reader.readSecret({ name: oidc.secretName, key: 'clientSecret' });
  return secret.ok ? resolved(secret.value.trim()) : secret;
}
