// Where clients find the gateway: through the route that the settings choose, or else only inside the cluster.
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import { GATEWAY } from '../../routes/state.ts';
import type { Cache } from '../cluster/cache.ts';
import type { HttpRoute, Resource } from '../cluster/kinds.ts';
import { childName } from '../render/labels.ts';
import { routeKind } from '../render/public-route.ts';
import type { FalseCondition } from '../status/conditions.ts';
import { publicOrigin } from './login.ts';
import type { Settings } from './settings.ts';

export interface Exposure {
  origin: string;
  condition?: FalseCondition;
}

const MISSING = {
  IngressRoute: ['TraefikMissing', "Traefik's CRDs are not installed and the settings have no httpRoute or ingress"],
  HTTPRoute: ['GatewayApiMissing', "the Gateway API's CRDs are not installed, or the operator's Role lacks httproutes"],
  Ingress: ['IngressForbidden', "the operator's Role lacks ingresses"],
} as const;

/** What a Gateway has against the route, in its controller's words. */
export function refusalOf({ metadata, status }: HttpRoute): string | undefined {
  const refusals = (status?.parents ?? []).flatMap(({ parentRef, conditions = [] }) =>
    conditions
      .filter(({ type, status }) => ['Accepted', 'ResolvedRefs'].includes(type) && status === 'False')
      .map(({ reason, message }) => [
        `Gateway "${parentRef.name}" refuses HTTPRoute "${metadata.name}"`,
        reason,
        message,
      ]),
  );
  return refusals[0]?.filter(Boolean).join(': ');
}

/** Only Traefik can ask the gateway about a request before it passes it on. */
function unservedPorts(cache: Cache, { spec }: AgentWorkspace): FalseCondition | undefined {
  if (cache.children.IngressRoute.served || !spec.ports?.some(({ host }) => host)) return undefined;
  return { type: 'Exposed', reason: 'TraefikMissing', message: "the hosts of its ports need Traefik's CRDs" };
}

export function exposure(cache: Cache, settings: Settings, resource: Resource): Exposure {
  const kind = routeKind(settings);
  if (!cache.children[kind].served) {
    const [reason, cause] = MISSING[kind];
    const origin = `http://${GATEWAY.service}.${cache.namespace}.svc:${GATEWAY.port}`;
    return {
      origin,
      condition: { type: 'Exposed', reason, message: `${cause}, so it is reached only inside the cluster` },
    };
  }
  const host = (resource.kind === 'McpServer' && resource.spec.host) || settings.host;
  const origin = host === settings.host ? publicOrigin(settings) : `${settings.tls ? 'https' : 'http'}://${host}`;
  const name = host === settings.host ? GATEWAY.service : childName(resource);
  const route = kind === 'HTTPRoute' ? cache.children.HTTPRoute.get(name) : undefined;
  const message = route && refusalOf(route);
  if (message) return { origin, condition: { type: 'Exposed', reason: 'RouteRefused', message } };
  return { origin, condition: resource.kind === 'AgentWorkspace' ? unservedPorts(cache, resource) : undefined };
}
