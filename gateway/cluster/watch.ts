// What the gateway reads from the cluster besides its table: pod addresses, and the catalogues of sleeping servers.
import { WatchCache } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import { CATALOGUE_STORE, GATEWAY } from '../../routes/state.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { Gateway } from '../gateway.ts';
import { McpBackend } from '../backends/mcp/backend.ts';
import type { Endpoints } from '../backends/mcp/endpoints.ts';

const SERVICE_LABEL = 'kubernetes.io/service-name';

interface Labelled {
  metadata: { name: string; labels?: Record<string, string> };
}

interface EndpointSlice extends Labelled {
  endpoints?: { addresses: string[]; conditions?: { ready?: boolean } }[] | null;
}

interface ConfigMap extends Labelled {
  binaryData?: Record<string, string>;
}

function endpointsByService(slices: EndpointSlice[]): Map<string | undefined, Endpoints> {
  const byService = Map.groupBy(slices, ({ metadata }) => metadata.labels?.[SERVICE_LABEL]);
  return new Map(
    [...byService].map(([service, own]) => {
      const all = own.flatMap((slice) => slice.endpoints ?? []);
      const addresses = (some: typeof all): string[] => [...new Set(some.flatMap((one) => one.addresses.slice(0, 1)))];
      return [service, { all: addresses(all), ready: addresses(all.filter((one) => one.conditions?.ready !== false)) }];
    }),
  );
}

export class ClusterWatch {
  readonly synced: Promise<unknown>;
  readonly #gateway: Gateway;
  readonly #log: Logger;
  readonly #slices: WatchCache<EndpointSlice>;
  readonly #catalogues: WatchCache<ConfigMap>;
  readonly #restored = new WeakMap<object, string>();
  #endpoints = new Map<string | undefined, Endpoints>();
  #due: NodeJS.Immediate | undefined;

  constructor(client: KubeClient, gateway: Gateway, log: Logger) {
    const onError = (error: Error): void => log.warn({ error: error.message }, 'cannot watch the cluster');
    const onChange = (): void => void (this.#due ??= setImmediate(() => this.apply()));
    const slices = { apiVersion: 'discovery.k8s.io/v1', plural: 'endpointslices' };
    const configMaps = { apiVersion: 'v1', plural: 'configmaps' };
    this.#gateway = gateway;
    this.#log = log;
    this.#slices = new WatchCache(client, slices, { labelSelector: SERVICE_LABEL, onChange, onError });
    this.#catalogues = new WatchCache(client, configMaps, { labelSelector: CATALOGUE_STORE.label, onChange, onError });
    gateway.network.endpointsOf = (service) => this.#endpoints.get(service) ?? { ready: [], all: [] };
    this.#slices.start();
    this.#catalogues.start();
    this.synced = Promise.all([this.#slices.synced, this.#catalogues.synced]).then(() => this.apply());
  }

  /** Brings the servers in line with what the caches hold. */
  apply(): void {
    const before = this.#endpoints;
    this.#due = undefined;
    this.#endpoints = endpointsByService(this.#slices.list());
    const moved = (service: string): boolean =>
      String(before.get(service)?.ready) !== String(this.#endpoints.get(service)?.ready);
    const replicasMoved = moved(GATEWAY.service);
    for (const backend of this.#gateway.registry.backends.values()) {
      const { target } = backend.route;
      const stale = replicasMoved || (target.kind === 'pods' && moved(target.service));
      if (stale && backend instanceof McpBackend) backend.followEndpoints();
    }
    for (const stored of this.#catalogues.list()) this.#restore(stored);
  }

  stop(): void {
    this.#slices.stop();
    this.#catalogues.stop();
  }

  #restore({ metadata, binaryData }: ConfigMap): void {
    const server = this.#gateway.registry.backends.get(metadata.labels?.[CATALOGUE_STORE.label] ?? '');
    const packed = binaryData?.[CATALOGUE_STORE.key];
    if (!(server instanceof McpBackend) || packed === undefined || this.#restored.get(server) === packed) return;
    try {
      if (server.restore(packed)) this.#restored.set(server, packed);
    } catch (error) {
      this.#restored.set(server, packed);
      this.#log.warn({ server: server.name, error: String(error) }, 'the stored catalogue cannot be read');
    }
  }
}
