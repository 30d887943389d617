// Every label and annotation that Cortex sets, and the metadata made from them.
import type { KubeObject, Metadata } from '../../kube/objects.ts';
import { servedChildName, workspaceChildName } from '../../routes/compile.ts';
import { TYPES, type Child, type ChildKind, type Resource } from '../cluster/kinds.ts';

export const LABEL = {
  managedBy: 'app.kubernetes.io/managed-by',
  name: 'app.kubernetes.io/name',
  /** NetworkPolicies select pods by this label. */
  component: 'cortex.dev/component',
  /** Names the Deployment that a pod belongs to. */
  workload: 'cortex.dev/workload',
  server: 'cortex.dev/server',
  workspace: 'cortex.dev/workspace',
  /** On an instance of a server with `isolation: pod`: the workspace that it serves. */
  caller: 'cortex.dev/caller',
  /** On a pod whose only way out is the egress proxy. The policy that opens DNS leaves it out. */
  contained: 'cortex.dev/contained',
} as const;

export const ANNOTATION = {
  /** On a pod: changes with its template, and with the values that it reads from Secrets and ConfigMaps. */
  template: 'cortex.dev/template',
  /** On a Deployment: changes with what its owner asked for, and not with what Cortex adds. */
  inputs: 'cortex.dev/inputs',
  /** On a Deployment that Cortex has scaled to zero: the count to return to. */
  savedReplicas: 'cortex.dev/parked-replicas',
  /** On a PersistentVolumeClaim: the uid of the last workspace that used it. */
  holder: 'cortex.dev/workspace-uid',
} as const;

const MANAGED = { [LABEL.managedBy]: 'cortex' };

export type Component = 'server' | 'workspace' | 'gateway' | 'operator' | 'egress';

export const isReservedKey = (key: string): boolean =>
  key.startsWith('cortex.dev/') || key === LABEL.managedBy || key === LABEL.name;

export const podsOf = (component: Component): { matchLabels: Record<string, string> } => ({
  matchLabels: { [LABEL.component]: component },
});

export const childName = (owner: Resource): string =>
  owner.kind === 'McpServer' ? servedChildName(owner) : workspaceChildName(owner.metadata.name);

export const selectorOf = (owner: Resource): Record<string, string> => ({ [LABEL.workload]: childName(owner) });

export function labelsOf(owner: Resource): Record<string, string> {
  const component = owner.kind === 'McpServer' ? 'server' : 'workspace';
  const identity = { [LABEL.component]: component, [LABEL[component]]: owner.metadata.name };
  const caller = owner.kind === 'McpServer' && owner.workspace ? { [LABEL.caller]: owner.workspace } : undefined;
  return { ...MANAGED, [LABEL.name]: childName(owner), ...identity, ...caller, ...selectorOf(owner) };
}

/** A volume has no owner reference, so that it outlasts its workspace. Its labels name the workspace. */
export const isVolumeOf = (workspace: string, { metadata: { labels = {} } }: KubeObject): boolean =>
  labels[LABEL.managedBy] === MANAGED[LABEL.managedBy] && labels[LABEL.workspace] === workspace;

const head = (kind: ChildKind, metadata: Metadata): Child => ({ apiVersion: TYPES[kind].apiVersion, kind, metadata });

export function childOf(owner: Resource, kind: ChildKind, more: Pick<Metadata, 'labels' | 'annotations'> = {}): Child {
  const { name, uid } = owner.metadata;
  return head(kind, {
    name: childName(owner),
    labels: { ...labelsOf(owner), ...more.labels },
    annotations: more.annotations,
    // A resource in a file has no uid yet.
    ownerReferences: uid
      ? [{ apiVersion: owner.apiVersion, kind: owner.kind, name, uid, controller: true }]
      : undefined,
  });
}

/** An object that belongs to the install as a whole. */
export const installObject = (kind: ChildKind, name: string): Child => head(kind, { name, labels: MANAGED });
