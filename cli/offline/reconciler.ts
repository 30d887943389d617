// Runs the operator's plans for one namespace, with the files in place of the cluster.
import { hash } from 'node:crypto';
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { McpServer } from '../../crds/mcp-server.ts';
import { instancesOf } from '../../operator/server/instances.ts';
import { keyOf, type Child, type DataObject } from '../../operator/cluster/kinds.ts';
import { gatewayIngressRoute } from '../../operator/render/ingress-route.ts';
import type { Install } from '../../operator/render/install.ts';
import { gatewayPolicy, operatorPolicy } from '../../operator/render/network-policy.ts';
import type { Reference } from '../../operator/render/references.ts';
import { RouteTableBuilder } from '../../operator/install/route-table.ts';
import { References, type ReferenceReader } from '../../operator/cluster/references.ts';
import { resolved, type Resolved } from '../../routes/problem.ts';
import { TABLE_SECRET } from '../../routes/table.ts';
import type { Resources } from '../files/read.ts';
import { planServer, routeKey } from '../../operator/server/plan.ts';
import { planPod } from '../../operator/workspace/plan.ts';
import { compileWorkspace, tokenReference } from '../../routes/compile.ts';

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

  /** The objects that belong to no resource. */
  installObjects(): Child[] {
    const { settings } = this.#install;
    const servers = this.#resources.servers.map(({ resource }) => resource);
    return [gatewayPolicy(settings, servers), operatorPolicy(settings), gatewayIngressRoute(settings)];
  }

  /** Plans the server as newly applied: it is awake, and none of its instances has been called. */
  server(server: McpServer): Resolved<Child[]> {
    const inputs = { install: this.#install, reader: this.#reader, hasDeployment: false };
    const plan = planServer(server, { ...inputs, phase: 'awake' });
    if (!plan.route.ok || server.spec.suspend) return plan.children;
    const workspaces = this.#resources.workspaces.map(({ resource }) => resource);
    let unrouted = this.routes.setResolved(routeKey(server), plan.route);
    for (const one of instancesOf(server, workspaces)) {
      unrouted ??= this.routes.setResolved(routeKey(one), planServer(one, { ...inputs, phase: 'asleep' }).route);
    }
    return unrouted ?? plan.children;
  }

  workspace(workspace: AgentWorkspace, namespace: string): Resolved<Child[]> {
    const [{ spec }, reader] = [workspace, this.#reader];
    const token = spec.tokenFrom
      ? reader.readSecret(spec.tokenFrom.secretKeyRef)
      : resolved(hash('sha256', keyOf(workspace)));
    if (!token.ok) return token;
    const route = compileWorkspace(workspace, { token: tokenReference(workspace) && token.value });
    if (!route.ok) return route;
    const unrouted = this.routes.set(keyOf(workspace), spec.suspend ? undefined : { workspace: route.value });
    // The keys of a git Secret can be checked only when that Secret is among the files.
    const git = this.#children.Secret.has(spec.git?.secretRef?.name ?? '') ? spec.git : undefined;
    const plan = planPod(
      { ...workspace, spec: { ...spec, git } },
      { install: this.#install, namespace, reader, token },
    );
    return unrouted ?? plan.problem ?? resolved(plan.children.filter(({ kind }) => kind !== 'Secret'));
  }

  /** Secrets are seldom kept with the files, so an object that is not among them is taken to be in the cluster. */
  get #reader(): Omit<ReferenceReader, 'quote'> {
    const reader = new References({ children: this.#children }).reader('');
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
