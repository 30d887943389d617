// Where clients find the gateway: through Traefik, or else only inside the cluster.
import { GATEWAY } from '../../routes/state.ts';
import type { Cache } from '../cluster/cache.ts';
import type { FalseCondition } from '../status/conditions.ts';
import type { Settings } from './settings.ts';

export interface Exposure {
  origin: string;
  condition?: FalseCondition;
}

export function exposure(cache: Cache, settings: Settings, host = settings.host): Exposure {
  if (cache.children.IngressRoute.served) return { origin: `${settings.tls ? 'https' : 'http'}://${host}` };
  const origin = `http://${GATEWAY.service}.${cache.namespace}.svc:${GATEWAY.port}`;
  const message = "Traefik's CRDs are not installed, so it is reached only inside the cluster";
  return { origin, condition: { type: 'Exposed', reason: 'TraefikMissing', message } };
}
