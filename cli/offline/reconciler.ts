// The operator's own steps for one namespace, with the files in place of the cluster.
import { hash } from 'node:crypto';
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { McpServer } from '../../crds/mcp-server.ts';
import { instancesOf } from '../../operator/server/instances.ts';
import { keyOf, type Child, type DataObject } from '../../operator/cluster/kinds.ts';
import { packedBundle } from '../../operator/render/workspace/bundle.ts';
import { gatewayIngressRoute } from '../../operator/render/ingress-route.ts';
import type { Install } from '../../operator/render/install.ts';
import { gatewayPolicy, operatorPolicy } from '../../operator/render/network-policy.ts';
import type { Reference } from '../../operator/render/references.ts';
import { renderServer } from '../../operator/render/server/server.ts';
import { workspaceNetwork, workspaceWorkload } from '../../operator/render/workspace/workspace.ts';
import { RouteTableBuilder } from '../../operator/install/route-table.ts';
import { References, type ReferenceReader } from '../../operator/cluster/references.ts';
import { clusterTarget, compileServer, compileWorkspace, routeName, tokenReference } from '../../routes/compile.ts';
import { resolved, type Resolved } from '../../routes/problem.ts';
import { TABLE_SECRET } from '../../routes/table.ts';
import type { Resources } from '../files/read.ts';

function dataObjectsIn({ secrets, configMaps }: Resources): Record<Reference['kind'], Map<string, DataObject>> {
  const encode = ([key, text]: [string, string]): [string, string] => [key, Buffer.from(text).toString('base64')];
  const stored = secrets.map(({ resource: { metadata, data, stringData = {} } }) => ({
    metadata: { name: metadata.name },
    data: { ...data, ...Object.fromEntries(Object.entries(stringData).map(encode)) },
  }));
  const byName = (objects: DataObject[]): Map<string, DataObject> =>
    new Map(objects.map((one) => [one.metadata.name, one]));
  return {
    Secret: byName(stored),
    ConfigMap: byName(configMaps.map(({ resource }) => ({ ...resource, metadata: { name: resource.metadata.name } }))),
  };
}

export class OfflineReconciler {
  readonly routes: RouteTableBuilder;
  readonly #install: Install;
  readonly #resources: Resources;
  readonly #children: ReturnType<typeof dataObjectsIn>;

  constructor(resources: Resources, install: Install) {
    this.routes = new RouteTableBuilder(install.key, { onChange() {}, onReconsider() {} });
    this.#install = install;
    this.#resources = resources;
    this.#children = dataObjectsIn(resources);
  }

  /** Those that belong to no resource. */
  installObjects(): Child[] {
    const { settings } = this.#install;
    const servers = this.#resources.servers.map(({ resource }) => resource);
    return [gatewayPolicy(settings, servers), operatorPolicy(settings), gatewayIngressRoute(settings)];
  }

  /** The pods that `isolation: pod` gives each workspace have routes at once, and objects only when they are called. */
  server(server: McpServer): Resolved<Child[]> {
    const { readSecret, fingerprint } = this.#reader(keyOf(server));
    const workspaces = this.#resources.workspaces.map(({ resource }) => resource);
    for (const one of [server, ...instancesOf(server, workspaces)]) {
      const route = compileServer(one, { target: clusterTarget(one), key: this.#install.key, readSecret });
      if (!route.ok) return route;
      const entry = server.spec.suspend ? undefined : { server: route.value };
      const unrouted = this.routes.set(`McpServer/${routeName(one)}`, entry);
      if (unrouted) return unrouted;
    }
    return renderServer(server, this.#install, { fingerprint });
  }

  workspace(workspace: AgentWorkspace, namespace: string): Resolved<Child[]> {
    const { readSecret } = this.#reader(keyOf(workspace));
    const { spec } = workspace;
    const made = tokenReference(workspace) && hash('sha256', keyOf(workspace));
    const token = spec.tokenFrom ? readSecret(spec.tokenFrom.secretKeyRef) : resolved(made);
    const route = token.ok ? compileWorkspace(workspace, { token: token.value }) : token;
    if (!route.ok) return route;
    const unrouted = this.routes.set(keyOf(workspace), spec.suspend ? undefined : { workspace: route.value });
    return unrouted ?? this.#agentPod(workspace, namespace);
  }

  #agentPod(workspace: AgentWorkspace, namespace: string): Resolved<Child[]> {
    const { readFiles, fingerprint } = this.#reader(keyOf(workspace));
    const { spec } = workspace;
    const git = this.#children.Secret.has(spec.git?.secretRef?.name ?? '') ? spec.git : undefined;
    const bundle = packedBundle({ ...workspace, spec: { ...spec, git } }, readFiles);
    if (!bundle.ok) return bundle;
    const network = workspaceNetwork(workspace, this.#install, namespace);
    if (!network.ok) return network;
    const workload = workspaceWorkload(workspace, this.#install, { fingerprint });
    return workload.ok ? resolved([...network.value, ...workload.value]) : workload;
  }

  /** Secrets are seldom kept with the files, so an object that is not among them is taken to be in the cluster. */
  #reader(resource: string): Omit<ReferenceReader, 'quote'> {
    const reader = new References({ children: this.#children }).reader(resource);
    const isKnown = ({ kind, name }: Reference): boolean =>
      this.#children[kind].has(name) || name === TABLE_SECRET.name;
    return {
      readSecret: ({ name, key }) =>
        isKnown({ kind: 'Secret', name })
          ? reader.readSecret({ name, key })
          : resolved(hash('sha256', `${name}/${key}`)),
      readFiles: (reference) =>
        isKnown(reference) ? reader.readFiles(reference) : resolved((reference.keys ?? []).map((key) => [key, ''])),
      fingerprint: (references) => reader.fingerprint(references.filter(isKnown)),
    };
  }
}
