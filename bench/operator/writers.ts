// Two ways to get stdio servers and their children stored: by the operator, and by a bare client that writes them all.
import assert from 'node:assert/strict';
import { mcpServer, type McpServer } from '../../crds/mcp-server.ts';
import { WatchCache } from '../../kube/cache.ts';
import { KubeClient } from '../../kube/client.ts';
import type { Manifest } from '../../kube/objects.ts';
import { TYPES, type Child, type DataObject } from '../../operator/cluster/kinds.ts';
import { LABEL } from '../../operator/render/labels.ts';
import { renderServer } from '../../operator/render/server/server.ts';
import { settingsSchema } from '../../operator/install/settings.ts';
import { References } from '../../operator/cluster/references.ts';
import { problem } from '../../routes/problem.ts';
import { decodeTable, TABLE_SECRET } from '../../routes/table.ts';
import { images, type ApiOnlyCluster } from '../../test-e2e/harness/index.ts';
import { applyManifests } from '../../test-e2e/install/kustomize.ts';
import { server } from '../../test-e2e/install/resources.ts';
import { bareClient } from './bare-client.ts';
import { timed } from './figures.ts';

const KINDS = ['NetworkPolicy', 'Service', 'Deployment', 'IngressRoute'] as const;
/** As many servers as the operator works on at once. */
const LANES = 8;
const PATIENCE_MS = 120_000;

export interface Writer extends AsyncDisposable {
  /** Adds this many servers, and resolves to the milliseconds until all their children were stored. */
  add(count: number): Promise<number>;
}

let serial = 0;

const newServers = (count: number): Manifest[] =>
  Array.from({ length: count }, () => server(`server-${++serial}`, { command: ['npx', '-y', `package-${serial}`] }));

function childrenOf(stored: McpServer, key: string): Child[] {
  const settings = settingsSchema.parse({ nodeImage: images.node });
  const reader = new References({ children: { Secret: new Map(), ConfigMap: new Map() } }).reader('');
  const children = renderServer(stored, { settings, image: images.cortex, key, egress: problem('', '') }, reader);
  assert(children.ok && children.value.length === KINDS.length);
  return JSON.parse(JSON.stringify(children.value)) as Child[];
}

async function inLanes<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  const remaining = items.values();
  const lane = async (): Promise<void> => {
    for (const item of remaining) await work(item);
  };
  await Promise.all(Array.from({ length: LANES }, lane));
}

/** It renders before the clock starts, watches nothing, and writes no status and no route table. */
export async function bareWriter(cluster: ApiOnlyCluster): Promise<Writer> {
  const namespace = `bare-${++serial}`;
  await applyManifests({ cluster, namespace });
  const client = await bareClient(cluster.kubeconfig, namespace);

  async function write([resource, children]: readonly [Manifest, Child[]]): Promise<void> {
    const { apiVersion, kind, metadata } = await client.create(resource);
    const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid ?? '', controller: true }];
    const owned = children.map((child) => ({ ...child, metadata: { ...child.metadata, ownerReferences } }));
    await Promise.all(owned.map((child) => client.create(child)));
  }

  return {
    add(count) {
      const planned = newServers(count).map((one) => [one, childrenOf(mcpServer.parse(one), 'key')] as const);
      return timed(() => inLanes(planned, write));
    },
    [Symbol.asyncDispose]: () => client[Symbol.asyncDispose](),
  };
}

/** For a namespace with a running operator. The watches that tell when it is done count against it. */
export async function operatorWriter({ kubeconfig }: ApiOnlyCluster, namespace: string): Promise<Writer> {
  const [client, reader] = [await bareClient(kubeconfig, namespace), new KubeClient({ kubeconfig, namespace })];
  const table = await reader.get<DataObject>(TYPES.Secret, TABLE_SECRET.name);
  const { key } = decodeTable(table?.data?.[TABLE_SECRET.key] ?? '');
  let awaited = { count: 0, ...Promise.withResolvers<void>() };
  const onChange = (_name: string, _current?: Child, previous?: Child): void => {
    if (!previous && --awaited.count === 0) awaited.resolve();
  };
  const caches = new Map<string, WatchCache<Child>>(
    KINDS.map((kind) => [kind, new WatchCache(reader, TYPES[kind], { labelSelector: LABEL.server, onChange })]),
  );
  await Promise.all(caches.values().map((cache) => cache.start()));

  return {
    async add(count) {
      const [resources, stored] = [newServers(count), new Array<McpServer>()];
      awaited = { count: count * KINDS.length, ...Promise.withResolvers() };
      const overdue = setTimeout(() => awaited.reject(new Error(`${awaited.count} children are missing`)), PATIENCE_MS);
      const applying = async (one: Manifest): Promise<unknown> => stored.push(await client.create<McpServer>(one));
      const ms = await timed(() => Promise.all([inLanes(resources, applying), awaited.promise]));
      clearTimeout(overdue);
      for (const child of stored.flatMap((one) => childrenOf(one, key))) {
        assert.partialDeepStrictEqual(caches.get(child.kind)?.get(child.metadata.name), child);
      }
      return ms;
    },
    async [Symbol.asyncDispose]() {
      for (const cache of caches.values()) cache.stop();
      reader.close();
      await client[Symbol.asyncDispose]();
    },
  };
}
