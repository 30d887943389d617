// Checks one namespace's resources as the API server and the operator would.
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { Child, PodTemplate, Resource } from '../../operator/cluster/kinds.ts';
import { parseSettings, SETTINGS_NAME, settingsSchema, type Settings } from '../../operator/install/settings.ts';
import { egressProxy } from '../../operator/render/egress-proxy/proxy.ts';
import { gatewayPolicy, operatorPolicy } from '../../operator/render/network-policy.ts';
import { usesEgressProxy } from '../../operator/render/outbound.ts';
import { gatewayRoute } from '../../operator/render/public-route.ts';
import { didYouMean } from '../../routes/near-name.ts';
import { resolved, type Problem, type Resolved } from '../../routes/problem.ts';
import { matchesGlob } from '../../routes/grants/glob.ts';
import { faultAt } from '../files/check.ts';
import type { Located } from '../files/documents.ts';
import type { Fault, Finding, Path } from '../files/fault.ts';
import { nameOf, resourcesOf, type Found, type Resources } from '../files/read.ts';
import { checkResource } from './admission.ts';
import { checkPod } from './pod-rules.ts';
import { OfflineReconciler } from './reconciler.ts';

export interface ReviewOptions {
  namespace: string;
  /** The install's key. */
  key: string;
  /** Returns the Cortex image, given the setting `image` if there is one. */
  image(setting?: string): string;
  restricted: boolean;
}

export interface Review {
  namespace: string;
  resources: Resources;
  children: Child[];
  faults: Fault[];
}

const placed = (located: Located, findings: Finding[]): Fault[] =>
  findings.map(({ path, message, suggestion }) => faultAt(located, path, message, suggestion));

function settingsIn({ configMaps }: Resources): { settings: Settings; faults: Fault[] } {
  const found = configMaps.find(({ resource }) => resource.metadata.name === SETTINGS_NAME);
  const known = Object.keys(settingsSchema.shape);
  const whole = parseSettings(found?.resource.data);
  if (whole.ok || !found) return { settings: whole.ok ? whole.value : settingsSchema.parse({}), faults: [] };
  const findings = Object.entries(found.resource.data ?? {}).flatMap(([key, text]): Finding[] => {
    const path = ['data', key];
    if (!known.includes(key)) return [{ path, message: 'unknown setting', suggestion: didYouMean(key, known) }];
    const alone = parseSettings({ [key]: text });
    if (alone.ok) return [];
    // A setting is one string in the file, so the message has to name any field inside it.
    return [{ path, message: (alone.path?.length === 1 && alone.detail) || alone.message }];
  });
  const faults = placed(found, findings.length > 0 ? findings : [{ path: ['data'], message: whole.message }]);
  return { settings: settingsSchema.parse({}), faults };
}

function pathTo(value: unknown, text: string): Path | undefined {
  if (value === text) return [];
  for (const [key, field] of typeof value === 'object' && value ? Object.entries(value) : []) {
    const rest = pathTo(field, text);
    if (rest) return [Array.isArray(value) ? Number(key) : key, ...rest];
  }
  return undefined;
}

function findingOf({ message, detail = message, path, value }: Problem, { spec }: Resource): Finding {
  return { path: path ?? ['spec', ...((value && pathTo(spec, value)) || [])], message: detail };
}

function unmatchedGrants({ spec }: AgentWorkspace, servers: string[]): Finding[] {
  return (spec.servers ?? []).flatMap(({ name }, at) => {
    if (servers.some((server) => matchesGlob(name, server))) return [];
    const suggestion = didYouMean(name, servers) ?? "add the server's file with -f, or remove the grant";
    const message = `"${name}" matches no McpServer in its namespace`;
    return { path: ['spec', 'servers', at, 'name'], message, suggestion };
  });
}

/** Only a cluster knows its Services' addresses. These two are from a range for documentation. */
const NO_CLUSTER = resolved({ proxy: '192.0.2.1', gateway: '192.0.2.2' });

const podsIn = (children: Child[]): PodTemplate[] =>
  children.flatMap(({ spec }) => (spec && 'template' in spec ? (spec.template as PodTemplate) : []));

export function review(objects: Located[], options: ReviewOptions): Review {
  const resources = resourcesOf(objects);
  const { settings, faults } = settingsIn(resources);
  const install = { settings, key: options.key, image: options.image(settings.image), egress: NO_CLUSTER };
  const operator = new OfflineReconciler(resources, install, options.namespace);

  const check = <T extends Resource>(found: Found<T>, render: (resource: T) => Resolved<Child[]>): Child[] => {
    // Without its uid, a resource that was read from a cluster renders as it does from a file.
    const resource = { ...found.resource, metadata: { ...found.resource.metadata, uid: undefined } };
    const refused = checkResource(resource);
    const outcome = refused.length > 0 ? resolved<Child[]>([]) : render(resource);
    const pods = outcome.ok ? podsIn(outcome.value).slice(0, 1) : [];
    const findings = pods.flatMap((pod) => checkPod(pod, options));
    faults.push(...placed(found, outcome.ok ? [...refused, ...findings] : [findingOf(outcome, resource)]));
    // A suspended workspace keeps its objects, with no replica.
    return outcome.ok && !(resource.kind === 'McpServer' && resource.spec.suspend) ? outcome.value : [];
  };
  const validServers = resources.servers.map(({ resource }) => resource);
  const needsEgressProxy = [...resources.servers, ...resources.workspaces].some(({ resource }) =>
    usesEgressProxy(resource),
  );
  const children = [
    gatewayPolicy(settings, validServers),
    operatorPolicy(settings),
    gatewayRoute(settings),
    ...(needsEgressProxy ? egressProxy(install, '') : []),
    ...resources.servers.flatMap((found) => check(found, (server) => operator.server(server))),
    ...resources.workspaces.flatMap((found) => check(found, (workspace) => operator.workspace(workspace))),
  ];

  operator.routes.build(settings);
  // A server that has a fault of its own still counts, or each grant of it would be reported too.
  const servers = objects.flatMap(({ object }) => (object.kind === 'McpServer' ? (nameOf(object) ?? []) : []));
  for (const found of resources.workspaces) {
    faults.push(...placed(found, unmatchedGrants(found.resource, servers)));
    if (!operator.routes.sharesItsToken(found.resource.metadata.name)) continue;
    faults.push(faultAt(found, ['spec', 'tokenFrom'], 'another workspace has the same token', 'give each its own'));
  }
  return { namespace: options.namespace, resources, children, faults: [...resources.faults, ...faults] };
}
