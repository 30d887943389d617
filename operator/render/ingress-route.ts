// Renders Traefik's routes. Each one ends at the gateway, or asks the gateway to authorize the request first.
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { McpServer } from '../../crds/mcp-server.ts';
import { GATEWAY } from '../../routes/state.ts';
import type { Child } from '../cluster/kinds.ts';
import type { Settings } from '../install/settings.ts';
import { childName, childOf, installObject } from './labels.ts';

/** Traefik reads a rule's arguments as Go strings, whose escapes include JSON's. */
const matcher = (name: string, text: string): string => `${name}(${JSON.stringify(text)})`;

function toGateway(match: string, { entryPoints, middlewares, tls }: Settings): object {
  const services = [{ name: GATEWAY.service, port: GATEWAY.port }];
  return { entryPoints, routes: [{ kind: 'Rule', match, middlewares, services }], tls };
}

export function serverIngressRoute(server: McpServer, settings: Settings): Child {
  const host = matcher('Host', server.spec.host ?? settings.host);
  const path = matcher('PathPrefix', `/${server.metadata.name}/`);
  // A host of the server's own has no other route, and a client looks for the way to log in there.
  const metadata = matcher('PathPrefix', `/.well-known/oauth-protected-resource/${server.metadata.name}/`);
  const paths = server.spec.host && settings.oidc ? `(${path} || ${metadata})` : path;
  return { ...childOf(server, 'IngressRoute'), spec: toGateway(`${host} && ${paths}`, settings) };
}

export function gatewayIngressRoute(settings: Settings): Child {
  const spec = toGateway(matcher('Host', settings.host), settings);
  return { ...installObject('IngressRoute', GATEWAY.service), spec };
}

/** Routes to the workspace's ports that have a host. A request needs the workspace's token, or a login. */
export function workspaceIngress(workspace: AgentWorkspace, settings: Settings, namespace: string): Child[] {
  const name = childName(workspace);
  const middlewares = [...(settings.middlewares ?? []), { name }];
  const routes = (workspace.spec.ports ?? []).flatMap(({ port, host }) =>
    // Traefik then sends the pod's address as Host, which dev servers accept where they refuse a name.
    host
      ? [{ kind: 'Rule', match: matcher('Host', host), middlewares, services: [{ name, port, passHostHeader: false }] }]
      : [],
  );
  if (routes.length === 0) return [];
  const forwardAuth = {
    address: `http://${GATEWAY.service}.${namespace}.svc:${GATEWAY.port}/_auth/workspace/${workspace.metadata.name}`,
    // The gateway answers with no Authorization, and with only the app's own cookies, and Traefik replaces both.
    authResponseHeaders: ['Authorization', 'Cookie', 'X-Cortex-Workspace'],
  };
  return [
    { ...childOf(workspace, 'Middleware'), spec: { forwardAuth } },
    { ...childOf(workspace, 'IngressRoute'), spec: { entryPoints: settings.entryPoints, routes, tls: settings.tls } },
  ];
}
