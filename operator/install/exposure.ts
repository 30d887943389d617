import { problem } from '../../routes/problem.ts';
import { GATEWAY } from '../../routes/state.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import type { FalseCondition } from '../status/conditions.ts';

const NO_TRAEFIK = problem(
  'TraefikMissing',
  "Traefik's CRDs are not installed, so it is reached only inside the cluster",
);

/** Where clients find the gateway. */
export function exposure(
  { cache, configuration, client }: ReconcileContext,
  host?: string,
): { origin: string; condition?: FalseCondition } {
  const { settings } = configuration;
  if (cache.children.IngressRoute.served) {
    return { origin: `${settings.tls ? 'https' : 'http'}://${host ?? settings.host}` };
  }
  const origin = `http://${GATEWAY.service}.${client.namespace}.svc:${GATEWAY.port}`;
  return { origin, condition: { ...NO_TRAEFIK, type: 'Exposed' } };
}
