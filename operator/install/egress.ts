// Deploys the egress proxy while any resource has `egress.hosts`, and says where pods find it.
import { EGRESS } from '../../routes/egress.ts';
import { problem, resolved, type Resolved } from '../../routes/problem.ts';
import { GATEWAY } from '../../routes/state.ts';
import type { Cache } from '../cluster/cache.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import type { Resource } from '../cluster/kinds.ts';
import { egressProxy, proxyPod } from '../render/egress-proxy/proxy.ts';
import { usesEgressProxy } from '../render/outbound.ts';
import { referencesOf } from '../render/references.ts';

/** The addresses of two Services, for a pod that has no DNS. */
export interface EgressAddresses {
  proxy: string;
  gateway: string;
}

export const egressUsers = ({ servers, workspaces }: Cache): Resource[] =>
  [...servers.list(), ...workspaces.list()].filter(usesEgressProxy);

/** A problem while the proxy has no ready pod, because a pod that started then would fail to install or clone. */
export function egressAddresses({ children: { Service, Deployment } }: Cache): Resolved<EgressAddresses> {
  const [proxy, gateway] = [EGRESS, GATEWAY].map(({ service }) => Service.get(service)?.spec.clusterIP);
  if (!proxy || !gateway) {
    const missing = (proxy ? GATEWAY : EGRESS).service;
    return problem('EgressUnavailable', `egress.hosts needs the Service ${missing}: apply Cortex's manifests again`);
  }
  if (Deployment.get(EGRESS.service)?.status?.availableReplicas) return resolved({ proxy, gateway });
  return problem('EgressUnavailable', `waiting for the Deployment ${EGRESS.service} to have a ready pod`);
}

export async function deployEgressProxy({
  cache,
  children,
  configuration,
  references,
}: ReconcileContext): Promise<void> {
  const service = cache.children.Service.get(EGRESS.service);
  // The NetworkPolicy stays, since the pods need it while they drain.
  if (!service || egressUsers(cache).length === 0) return children.remove('Deployment', EGRESS.service);
  const { install } = configuration;
  const sources = references.reader('Install/egress').fingerprint(referencesOf(proxyPod(install).spec));
  if (!sources.ok) throw new Error(sources.message);
  const refused = await children.apply(undefined, egressProxy(install, sources.value, service.metadata.uid));
  if (refused) throw new Error(refused.message);
}
