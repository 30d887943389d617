// What the gateway reads from the cluster: its table, pod addresses, and the catalogues of sleeping servers.
import { WatchCache } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import { CATALOGUE_STORE, GATEWAY } from '../../routes/state.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { Gateway } from '../gateway.ts';
import { McpBackend } from '../backends/mcp/backend.ts';
import type { Endpoints } from '../backends/mcp/endpoints.ts';
import { watchTable } from './table-watch.ts';

const SERVICE_LABEL = 'kubernetes.io/service-name';

interface Labelled {
  metadata: { name: string; labels?: Record<string, string> };
}

interface EndpointSlice extends Labelled {
  endpoints?: { addresses: string[]; conditions?: { ready?: boolean } }[] | null;
}

interface ConfigMap extends Labelled {
  data?: Record<string, string>;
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

/** Resolves once the cluster has been read, and then keeps the gateway in step with it. */
export async function followCluster(client: KubeClient, gateway: Gateway, log: Logger): Promise<void> {
  const { backends } = gateway.registry;
  const restored = new WeakMap<McpBackend, string>();
  let endpoints = new Map<string | undefined, Endpoints>();
  let due: NodeJS.Immediate | undefined;
  const watch = <T>(apiVersion: string, plural: string, labelSelector: string): WatchCache<T> =>
    new WatchCache<T>(client, { apiVersion, plural }, { labelSelector, onChange, onError });
  const onError = (error: Error): void => log.warn({ error: error.message }, 'cannot watch the cluster');
  const onChange = (): void => void (due ??= setImmediate(apply));
  const slices = watch<EndpointSlice>('discovery.k8s.io/v1', 'endpointslices', SERVICE_LABEL);
  const catalogues = watch<ConfigMap>('v1', 'configmaps', CATALOGUE_STORE.label);

  function restore({ metadata, binaryData }: ConfigMap): void {
    const server = backends.get(metadata.labels?.[CATALOGUE_STORE.label] ?? '');
    const packed = binaryData?.[CATALOGUE_STORE.key];
    if (!(server instanceof McpBackend) || packed === undefined || restored.get(server) === packed) return;
    try {
      if (!server.restore(packed)) return;
    } catch (error) {
      log.warn({ server: server.name, error: String(error) }, 'the stored catalogue cannot be read');
    }
    restored.set(server, packed);
  }

  function apply(): void {
    const before = endpoints;
    [due, endpoints] = [undefined, endpointsByService(slices.list())];
    const moved = (service: string): boolean =>
      String(before.get(service)?.ready) !== String(endpoints.get(service)?.ready);
    for (const backend of backends.values()) {
      const { target } = backend.route;
      const stale = moved(GATEWAY.service) || (target.kind === 'pods' && moved(target.service));
      if (stale && backend instanceof McpBackend) backend.followEndpoints();
    }
    for (const stored of catalogues.list()) restore(stored);
  }

  gateway.network.apis.readConfigMap = async ({ name, key }) => {
    const type = { apiVersion: 'v1', plural: 'configmaps' };
    const [{ data, binaryData } = {}] = (await client.list<ConfigMap>(type, { fieldSelector: `metadata.name=${name}` }))
      .items;
    return data?.[key] === undefined ? Buffer.from(binaryData?.[key] ?? '', 'base64') : Buffer.from(data[key]);
  };
  gateway.network.endpointsOf = (service) => endpoints.get(service) ?? { ready: [], all: [] };
  // The table comes last, because with routes but no endpoints every server would look as if it had no pods.
  await Promise.all([slices.start(), catalogues.start()]);
  apply();
  watchTable(client, log, (table) => {
    gateway.update(table);
    apply();
  });
}
