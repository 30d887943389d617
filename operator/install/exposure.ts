import { problem } from '../../routes/problem.ts';
import { GATEWAY } from '../../routes/state.ts';
import type { Cluster } from '../cluster/context.ts';
import type { Caveat } from '../status/conditions.ts';

const NO_TRAEFIK = problem(
  'TraefikMissing',
  "Traefik's CRDs are not installed, so it is reached only inside the cluster",
);

/** Where clients find the gateway. */
export function exposure(
  { observed, configuration, client }: Cluster,
  host?: string,
): { origin: string; caveat?: Caveat } {
  const { settings } = configuration;
  if (observed.children.IngressRoute.served) {
    return { origin: `${settings.tls ? 'https' : 'http'}://${host ?? settings.host}` };
  }
  const origin = `http://${GATEWAY.service}.${client.namespace}.svc:${GATEWAY.port}`;
  return { origin, caveat: { ...NO_TRAEFIK, type: 'Exposed' } };
}
