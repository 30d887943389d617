// Renders the way from outside to the gateway, in the kind that the settings choose.
import type { McpServer } from '../../crds/mcp-server.ts';
import { GATEWAY } from '../../routes/state.ts';
import type { Child } from '../cluster/kinds.ts';
import type { Settings } from '../install/settings.ts';
import { gatewayIngressRoute, serverIngressRoute } from './ingress-route.ts';
import { childOf, installObject } from './labels.ts';

export const ROUTE_KINDS = ['IngressRoute', 'HTTPRoute', 'Ingress'] as const;
export type RouteKind = (typeof ROUTE_KINDS)[number];

export const routeKind = ({ httpRoute, ingress }: Settings): RouteKind =>
  httpRoute ? 'HTTPRoute' : ingress ? 'Ingress' : 'IngressRoute';

/** Both nginx controllers refuse a body over 1 MiB unless they are told otherwise. This is the gateway's own limit. */
const BODY_LIMITS = { 'nginx.ingress.kubernetes.io/proxy-body-size': '48m', 'nginx.org/client-max-body-size': '48m' };

function httpRouteSpec(host: string, prefixes: string[], settings: NonNullable<Settings['httpRoute']>): object {
  const rule = {
    matches: prefixes.map((value) => ({ path: { type: 'PathPrefix', value } })),
    backendRefs: [{ name: GATEWAY.service, port: GATEWAY.port }],
    // Envoy would end each call and stream after 15 s. The gateway holds a call to its server's own timeout.
    timeouts: settings.liftTimeout ? { request: '0s' } : undefined,
  };
  return { parentRefs: settings.parentRefs, hostnames: [host], rules: [rule] };
}

function ingressSpec(host: string, prefixes: string[], { ingress, tls }: Settings): object {
  const backend = { service: { name: GATEWAY.service, port: { number: GATEWAY.port } } };
  return {
    ingressClassName: ingress?.className,
    rules: [{ host, http: { paths: prefixes.map((path) => ({ path, pathType: 'Prefix', backend })) } }],
    tls: tls && [{ hosts: [host], secretName: tls.secretName }],
  };
}

function standardRoute(head: Child, host: string, prefixes: string[], settings: Settings): Child {
  if (settings.httpRoute) return { ...head, spec: httpRouteSpec(host, prefixes, settings.httpRoute) };
  const annotations = { ...BODY_LIMITS, ...settings.ingress?.annotations };
  return { ...head, metadata: { ...head.metadata, annotations }, spec: ingressSpec(host, prefixes, settings) };
}

export function gatewayRoute(settings: Settings): Child {
  const kind = routeKind(settings);
  if (kind === 'IngressRoute') return gatewayIngressRoute(settings);
  return standardRoute(installObject(kind, GATEWAY.service), settings.host, ['/'], settings);
}

export function serverRoutes(server: McpServer, settings: Settings): Child[] {
  const kind = routeKind(settings);
  if (kind === 'IngressRoute') return [serverIngressRoute(server, settings)];
  const { host = settings.host } = server.spec;
  // The install's route covers its whole host, and some controllers make a load balancer for each Ingress.
  if (host === settings.host) return [];
  const path = `/${server.metadata.name}`;
  const prefixes = settings.oidc ? [path, `/.well-known/oauth-protected-resource${path}`] : [path];
  return [standardRoute(childOf(server, kind), host, prefixes, settings)];
}
