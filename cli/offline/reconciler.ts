// Runs the operator's plans for one namespace, with the files in place of the cluster.
import { hash } from 'node:crypto';
import { hasToken, type AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { McpServer } from '../../crds/mcp-server.ts';
import { keyOf, type Child, type DataObject } from '../../operator/cluster/kinds.ts';
import { OWN_SECRETS, References, type ReferenceReader } from '../../operator/cluster/references.ts';
import type { Install } from '../../operator/install/configuration.ts';
import { RouteTableBuilder } from '../../operator/install/route-table.ts';
import type { Reference } from '../../operator/render/references.ts';
import { base64 } from '../../operator/render/secret.ts';
import { instancesOf, planServer, routeKey } from '../../operator/server/plan.ts';
import { planPod } from '../../operator/workspace/plan.ts';
import { compileWorkspace } from '../../routes/compile.ts';
import { resolved, type Resolved } from '../../routes/problem.ts';
import type { Resources } from '../files/read.ts';

/** Secrets are seldom kept with the files, so an object that is not among them is taken to be in the cluster. */
function readerOf({ secrets, configMaps }: Resources): Omit<ReferenceReader, 'quote'> {
  const children = { Secret: new Map<string, DataObject>(), ConfigMap: new Map<string, DataObject>() };
  for (const { metadata, data, stringData = {} } of secrets.map(({ resource }) => resource)) {
    const encoded = Object.fromEntries(Object.entries(stringData).map(([key, text]) => [key, base64(text)]));
    children.Secret.set(metadata.name, { metadata: { name: metadata.name }, data: { ...data, ...encoded } });
  }
  for (const { metadata, ...data } of configMaps.map(({ resource }) => resource)) {
    children.ConfigMap.set(metadata.name, { ...data, metadata: { name: metadata.name } });
  }
  const reader = new References({ children }).reader('');
  const isKnown = ({ kind, name }: Reference): boolean => children[kind].has(name) || OWN_SECRETS.includes(name);
  return {
    readSecret: ({ name, key }) =>
      isKnown({ kind: 'Secret', name }) ? reader.readSecret({ name, key }) : resolved(hash('sha256', `${name}/${key}`)),
    readFiles: (reference) =>
      isKnown(reference) ? reader.readFiles(reference) : resolved((reference.keys ?? []).map((key) => [key, ''])),
    fingerprint: (references) => reader.fingerprint(references.filter(isKnown)),
  };
}

const withoutSecrets = (children: Child[]): Resolved<Child[]> =>
  resolved(children.filter(({ kind }) => kind !== 'Secret'));

export class OfflineReconciler {
  readonly routes: RouteTableBuilder;
  readonly #resources: Resources;
  readonly #inputs: { install: Install; namespace: string; reader: ReturnType<typeof readerOf> };

  constructor(resources: Resources, install: Install, namespace: string) {
    this.routes = new RouteTableBuilder(install.key, { onChange() {}, onReconsider() {} });
    this.#resources = resources;
    this.#inputs = { install, namespace, reader: readerOf(resources) };
  }

  /** Plans the server as newly applied: it is awake, and none of its instances has been called. */
  server(server: McpServer): Resolved<Child[]> {
    const inputs = { ...this.#inputs, hasDeployment: false };
    const plan = planServer(server, { ...inputs, phase: 'awake' });
    if (server.spec.suspend) return plan.children;
    const workspaces = this.#resources.workspaces.map(({ resource }) => resource);
    let unrouted = this.routes.setResolved(routeKey(server), plan.route);
    for (const one of instancesOf(server, workspaces)) {
      unrouted ??= this.routes.setResolved(routeKey(one), planServer(one, { ...inputs, phase: 'asleep' }).route);
    }
    return unrouted ?? (plan.children.ok ? withoutSecrets(plan.children.value) : plan.children);
  }

  workspace(workspace: AgentWorkspace): Resolved<Child[]> {
    const { spec } = workspace;
    const generated = resolved(hash('sha256', keyOf(workspace)));
    const token = spec.tokenFrom ? this.#inputs.reader.readSecret(spec.tokenFrom.secretKeyRef) : generated;
    if (!token.ok) return token;
    const route = compileWorkspace(workspace, { token: hasToken(spec) ? token.value : undefined });
    if (!route.ok) return route;
    const unrouted = this.routes.set(keyOf(workspace), spec.suspend ? undefined : { workspace: route.value });
    // The keys of a git Secret can be checked only when that Secret is among the files.
    const checkable = this.#resources.secrets.some((one) => one.resource.metadata.name === spec.git?.secretRef?.name);
    const git = spec.git && { ...spec.git, secretRef: checkable ? spec.git.secretRef : undefined };
    const { problem, children } = planPod({ ...workspace, spec: { ...spec, git } }, { ...this.#inputs, token });
    return unrouted ?? problem ?? withoutSecrets(children);
  }
}
