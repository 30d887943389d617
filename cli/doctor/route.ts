// Checks the way from outside to the gateway. Before an install, it says which ways the cluster offers.
import type { NetworkPeer } from '../../crds/pod.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasStatus, type KubeObject, type ResourceType } from '../../kube/objects.ts';
import { TYPES, type HttpRoute } from '../../operator/cluster/kinds.ts';
import { refusalOf } from '../../operator/install/exposure.ts';
import { routeKind } from '../../operator/render/public-route.ts';
import { GATEWAY } from '../../routes/state.ts';
import { everywhere, fault, isDefaultClass, namesOf, ok, warning } from './check.ts';
import type { Check, Subject, Verdict } from './check.ts';
import { selectsAPod } from './peers.ts';

const GATEWAYS = everywhere({ apiVersion: TYPES.HTTPRoute.apiVersion, plural: 'gateways' });
const INGRESS_CLASSES = everywhere({ apiVersion: TYPES.Ingress.apiVersion, plural: 'ingressclasses' });

/** Undefined where the kind's CRD is missing. */
async function listed(client: KubeClient, type: ResourceType): Promise<KubeObject[] | undefined> {
  try {
    return (await client.list<KubeObject>(type)).items;
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

/** The setting that would use a proxy which the cluster has. */
async function alternative(client: KubeClient): Promise<string | undefined> {
  const [gateway] = (await listed(client, GATEWAYS)) ?? [];
  const { name, namespace } = gateway?.metadata ?? {};
  if (name) return `httpRoute: {parentRefs: [{name: ${name}, namespace: ${namespace}}]}`;
  const [ingressClass] = (await listed(client, INGRESS_CLASSES)) ?? [];
  return ingressClass && `ingress: {className: ${ingressClass.metadata.name}}`;
}

async function unreachable({ client }: Subject, cause: string): Promise<Verdict> {
  const setting = await alternative(client);
  return warning(
    `${cause}, so the gateway is reached only inside the cluster`,
    setting ? `Add the setting \`${setting}\`.` : 'Install Traefik, an ingress controller or a Gateway API controller.',
  );
}

async function traefikFault(subject: Subject): Promise<Verdict | undefined> {
  const { client, settings, operator } = subject;
  if (!(await listed(client, TYPES.IngressRoute))) return unreachable(subject, "Traefik's CRDs are not installed");
  if (await selectsAPod(client, settings.traefik)) return undefined;
  const setting = await alternative(client);
  const advice = `Install Traefik, or name its pods in the setting traefik.${setting ? ` Or add the setting \`${setting}\`.` : ''}`;
  return (operator ? fault : warning)("Traefik's CRDs are installed, but no pod matches the setting traefik", advice);
}

async function httpRouteFault({ client }: Subject): Promise<Verdict | undefined> {
  const routes = await listed(client, TYPES.HTTPRoute);
  if (!routes)
    return fault(
      "the Gateway API's CRDs are not installed",
      'Install them and a controller, or use the setting ingress.',
    );
  const advice = `Check httpRoute.parentRefs, and that the listener's hostname fits and its allowedRoutes admit namespace ${client.namespace}.`;
  const ours = routes.filter(({ metadata }) => metadata.labels?.['app.kubernetes.io/managed-by'] === 'cortex');
  for (const route of ours as HttpRoute[]) {
    const refusal = refusalOf(route);
    if (refusal) return fault(refusal, advice);
    if (!route.status?.parents?.length)
      return fault(`no controller has taken up HTTPRoute "${route.metadata.name}"`, advice);
  }
  return undefined;
}

async function ingressFault({ client, settings }: Subject): Promise<Verdict | undefined> {
  const { items } = await client.list<KubeObject>(INGRESS_CLASSES);
  const name = settings.ingress?.className;
  if (items.some((one) => (name ? one.metadata.name === name : isDefaultClass(one, 'ingressclass')))) return undefined;
  return fault(
    name ? `there is no IngressClass "${name}"` : 'there is no default IngressClass',
    items.length > 0 ? `Set ingress.className to one of: ${namesOf(items)}.` : 'Install an ingress controller.',
  );
}

async function peersFault(client: KubeClient, from?: NetworkPeer[]): Promise<Verdict | undefined> {
  if (!from || (await selectsAPod(client, from))) return undefined;
  return fault(
    "no pod matches the route's `from`, so the proxy cannot reach the gateway",
    "Name the proxy's pods there, or remove it.",
  );
}

const FAULTS = { IngressRoute: traefikFault, HTTPRoute: httpRouteFault, Ingress: ingressFault };

export const checkRoute: Check = async (subject) => {
  const { client, settings, operator } = subject;
  const kind = routeKind(settings);
  const found =
    (await FAULTS[kind](subject)) ?? (await peersFault(client, (settings.httpRoute ?? settings.ingress)?.from));
  if (found) return found;
  if (!operator) return ok(`the cluster can serve an ${kind}`);
  if (await client.get(TYPES[kind], GATEWAY.service)) return ok(`${kind} for ${settings.host}`);
  const advice = `Run \`kubectl -n ${client.namespace} logs deployment/${operator.metadata.name}\`, and check that its Role has ${TYPES[kind].plural}.`;
  return fault(`the operator has not made the ${kind} ${GATEWAY.service}`, advice);
};
