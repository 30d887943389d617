// Renders every child of a server, or of an instance.
import type { McpServer } from '../../../crds/mcp-server.ts';
import type { Served } from '../../../routes/compile.ts';
import { resolved, type Resolved } from '../../../routes/problem.ts';
import { CATALOGUE_STORE } from '../../../routes/state.ts';
import type { Child } from '../../cluster/kinds.ts';
import type { Install } from '../../install/configuration.ts';
import { egressChildren, egressInputs, egressName } from '../egress-proxy/client.ts';
import { TELEMETRY_CONFIG } from './adapter.ts';
import { deployment } from '../deployment.ts';
import { childOf } from '../labels.ts';
import { serverPolicy } from '../network-policy.ts';
import { OUTBOUND_NAME, outboundSources } from '../outbound.ts';
import { guardingTypes } from '../pod.ts';
import { serverRoutes } from '../public-route.ts';
import { referencesOf, type Reference } from '../references.ts';
import { serverPod } from './pod.ts';
import { serverService } from '../service.ts';

export interface RenderOptions {
  /** A text that changes with the values of these references. */
  fingerprint(references: Reference[]): Resolved<string>;
  /** While the server is scaled to zero, `replicas` is left out so that an apply does not scale it up. */
  scaledToZero?: boolean;
}

const OF_INSTALL = [TELEMETRY_CONFIG, OUTBOUND_NAME];

/** The policy and the hosts. They read no Secret or ConfigMap, so a missing one cannot hold up a narrower list. */
export const serverNetwork = (server: Served, install: Install): Child[] => [
  serverPolicy(server, install.settings),
  ...egressChildren(server, install),
];

function workload(server: Served, install: Install, options: RenderOptions): Resolved<Child[]> {
  const pod = serverPod(server, install);
  if (!pod.ok) return pod;
  const references = referencesOf(pod.value.spec).filter(({ name }) => name !== egressName(server));
  const sources = options.fingerprint(outboundSources(references, install.settings));
  const own = options.fingerprint(references.filter(({ name }) => !OF_INSTALL.includes(name)));
  const shared = options.fingerprint(references.filter(({ name }) => OF_INSTALL.includes(name)));
  if (!sources.ok) return sources;
  if (!own.ok) return own;
  if (!shared.ok) return shared;
  const replicas = options.scaledToZero ? undefined : server.spec.replicas;
  return resolved([
    ...serverNetwork(server, install),
    serverService(server),
    deployment(
      server,
      { pod: pod.value, sources: { own: own.value, shared: shared.value + egressInputs(server, install) }, replicas },
      install.key,
    ),
  ]);
}

export function renderServer(server: Served, install: Install, options: RenderOptions): Resolved<Child[]> {
  const routes = serverRoutes(server, install.settings);
  if (server.spec.url !== undefined) return resolved(routes);
  const children = guardingTypes('spec.volumes or spec.podTemplate', () => workload(server, install, options));
  return children.ok && server.workspace === undefined ? resolved([...children.value, ...routes]) : children;
}

export function catalogueConfigMap(server: McpServer, catalogue: string): Child {
  const labels = { [CATALOGUE_STORE.label]: server.metadata.name };
  return { ...childOf(server, 'ConfigMap', { labels }), binaryData: { [CATALOGUE_STORE.key]: catalogue } };
}
