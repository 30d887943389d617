// The namespace as the operator sees it: a cache for each kind, and which resource each change concerns.
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { McpServer } from '../../crds/mcp-server.ts';
import { API_VERSION } from '../../crds/resource.ts';
import { WatchCache, type WatchOptions } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject, OwnerReference } from '../../kube/objects.ts';
import { serverChildName, workspaceChildName } from '../../routes/compile.ts';
import { TYPES, type ChildKind, type DataObject, type Resource, type VolumeClaim } from './kinds.ts';
import type { Deployment, EndpointSlice, HttpRoute, Pod, ReplicaSet, Service } from './kinds.ts';
import { Index } from './index.ts';
import { LABEL } from '../render/labels.ts';

const SERVICE_LABEL = 'kubernetes.io/service-name';

export interface Change {
  kind: keyof typeof TYPES;
  /** The object's name; for a pod, a ReplicaSet or an EndpointSlice, the name of its Deployment or Service. */
  name: string;
  /** The keys of the resources to reconcile. */
  concerns: string[];
  existence?: 'added' | 'deleted';
}

export interface Listeners {
  onChange(change: Change): void;
  /** A kind of route came or went. */
  onRouteKinds(): void;
  onError(kind: string, error: Error): void;
}

export const ownerOf = (object: KubeObject | undefined): OwnerReference | undefined =>
  object?.metadata.ownerReferences?.find((owner) => owner.controller && owner.apiVersion === API_VERSION);

/** The object, if it belongs to this very resource and not to an earlier one of the same name. */
export const ownedBy = <T extends KubeObject>(owner: Resource, object: T | undefined): T | undefined =>
  ownerOf(object)?.uid === owner.metadata.uid ? object : undefined;

const ownerKey = (object: KubeObject | undefined): string | undefined => {
  const owner = ownerOf(object);
  return owner && `${owner.kind}/${owner.name}`;
};

const PREFIXES = Object.entries({ McpServer: serverChildName(''), AgentWorkspace: workspaceChildName('') });

/** Goes by name and not by owner reference, so that a resource is reconciled when a conflicting object is deleted. */
const ownersByName = (name: string): string[] =>
  PREFIXES.flatMap(([kind, prefix]) => (name.startsWith(prefix) ? [`${kind}/${name.slice(prefix.length)}`] : []));

/** Objects that are looked up by the value of one label. */
export interface Grouped<T> {
  of(value: string): T[];
}

interface TypedChildren {
  Deployment: WatchCache<Deployment>;
  Service: WatchCache<Service>;
  HTTPRoute: WatchCache<HttpRoute>;
  PersistentVolumeClaim: WatchCache<VolumeClaim>;
}

export class Cache {
  readonly namespace: string;
  readonly servers: WatchCache<McpServer>;
  readonly workspaces: WatchCache<AgentWorkspace>;
  /** These caches include objects that are not Cortex's, so that a name conflict can be seen. */
  readonly children: Record<Exclude<ChildKind, keyof TypedChildren>, WatchCache<DataObject>> & TypedChildren;
  readonly pods: Grouped<Pod>;
  readonly replicaSets: Grouped<ReplicaSet>;
  readonly endpointSlices: Grouped<EndpointSlice>;
  /** From the `Kind/name` of a child to the `Kind/name` of its owner. */
  readonly owners = new Index();
  readonly #stopping = new AbortController();
  /** Fires when the caches stop following the cluster, so that work that relies on them can end. */
  readonly stopped = this.#stopping.signal;
  readonly #client: KubeClient;
  readonly #listeners: Listeners;
  readonly #caches: Pick<WatchCache<never>, 'start' | 'stop'>[] = [];

  constructor(client: KubeClient, listeners: Listeners) {
    this.namespace = client.namespace;
    this.#client = client;
    this.#listeners = listeners;
    this.servers = this.#resources('McpServer');
    this.workspaces = this.#resources('AgentWorkspace');
    const onServed = (): void => listeners.onRouteKinds();
    this.children = {
      Deployment: this.#children('Deployment'),
      Service: this.#children('Service'),
      NetworkPolicy: this.#children('NetworkPolicy'),
      IngressRoute: this.#children('IngressRoute', { onServed }),
      Middleware: this.#children('Middleware', { onServed }),
      // An upgrade may replace the operator before its Role, and the Role of 0.1.0 has neither of these.
      HTTPRoute: this.#children('HTTPRoute', { onServed, mayBeForbidden: true }),
      Ingress: this.#children('Ingress', { onServed, mayBeForbidden: true }),
      PersistentVolumeClaim: this.#children('PersistentVolumeClaim'),
      Secret: this.#children('Secret'),
      ConfigMap: this.#children('ConfigMap'),
    };
    this.pods = this.#grouped('Pod', LABEL.workload);
    this.replicaSets = this.#grouped('ReplicaSet', LABEL.workload);
    this.endpointSlices = this.#grouped('EndpointSlice', SERVICE_LABEL);
  }

  /** Resolves when every kind has been listed. */
  async start(): Promise<void> {
    await Promise.all(this.#caches.map((cache) => cache.start()));
  }

  stop(): void {
    this.#stopping.abort();
    for (const cache of this.#caches) cache.stop();
  }

  #watch<T>(kind: Change['kind'], options: WatchOptions<T>): WatchCache<T> {
    const onError = (error: Error): void => this.#listeners.onError(kind, error);
    const cache = new WatchCache<T>(this.#client, TYPES[kind], { ...options, onError });
    this.#caches.push(cache);
    return cache;
  }

  #resources<T>(kind: 'McpServer' | 'AgentWorkspace'): WatchCache<T> {
    return this.#watch<T>(kind, {
      onChange: (name, current, previous) => {
        const existence = current ? (previous ? undefined : 'added') : 'deleted';
        this.#listeners.onChange({ kind, name, concerns: [`${kind}/${name}`], existence });
      },
    });
  }

  #children<T extends KubeObject>(kind: ChildKind, options?: WatchOptions<T>): WatchCache<T> {
    return this.#watch<T>(kind, {
      ...options,
      onChange: (name, current, previous) => {
        this.owners.set(`${kind}/${name}`, ownerKey(current));
        const concerns = [ownerKey(current ?? previous) ?? [], ownersByName(name)].flat();
        this.#listeners.onChange({ kind, name, concerns, existence: current ? undefined : 'deleted' });
      },
    });
  }

  #grouped<T extends KubeObject>(kind: Change['kind'], label: string): Grouped<T> {
    const groups = new Index();
    const cache = this.#watch<T>(kind, {
      labelSelector: label,
      onChange: (member, current, previous) => {
        groups.set(member, current?.metadata.labels?.[label]);
        const name = (current ?? previous)?.metadata.labels?.[label] ?? '';
        const concerns = [ownerKey(this.children.Deployment.get(name)) ?? [], ownersByName(name)].flat();
        this.#listeners.onChange({ kind, name, concerns });
      },
    });
    return { of: (value) => groups.names(value).flatMap((member) => cache.get(member) ?? []) };
  }
}
