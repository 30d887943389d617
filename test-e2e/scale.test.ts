// More servers than a node has pods for, against the API server alone.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { KubeClient } from '../kube/client.ts';
import { TYPES } from '../operator/cluster/kinds.ts';
import { TABLE_LIMITS } from '../operator/install/route-table.ts';
import { addresses, type Stored } from './harness/index.ts';
import { repository } from './harness/paths.ts';
import { readyOf, server, workspace } from './install/index.ts';
import { apiOnlyCluster, installOutside, relayAs, startCortex, startProcess } from './install/outside.ts';

const cluster = apiOnlyCluster();
const MIB = 2 ** 20;
const slowly = { interval: 1000, timeout: 100_000 };

/** kubectl would spend longer on this many objects than the operator does. */
function apiOf(namespace: string) {
  const client = new KubeClient({ namespace, kubeconfig: cluster().kubeconfig });
  return {
    async create(count: number, make: (at: number) => ReturnType<typeof server>) {
      let next = 0;
      const worker = async () => {
        while (next < count) await client.create(TYPES.McpServer, make(next++));
      };
      await Promise.all(Array.from({ length: 8 }, worker));
    },
    list: async (kind: keyof typeof TYPES, labelSelector?: string) =>
      (await client.list<Stored>(TYPES[kind], { labelSelector })).items,
    [Symbol.dispose]: () => client.close(),
  };
}

const reasons = (servers: Stored[]) =>
  Object.fromEntries(
    Map.groupBy(servers, (one) => readyOf(one)?.reason)
      .entries()
      .map(([reason, group]) => [reason, group.length]),
  );

test('500 servers converge, and past the limit a server is refused until there is room', async () => {
  await using cortex = await installOutside(cluster(), { namespace: 'crowd' });
  using api = apiOf(cortex.name);
  await api.create(500, (at) => server(`pod-${at}`, { command: ['npx', '-y', `package-${at}`] }));
  await expect.poll(async () => reasons(await api.list('McpServer')), slowly).toEqual({ Starting: 500 });
  for (const kind of ['Deployment', 'Service', 'NetworkPolicy', 'IngressRoute'] as const) {
    expect(await api.list(kind, 'cortex.dev/server')).toHaveLength(500);
  }

  const remote = (at: number) => server(`url-${at}`, { url: `https://mcp.example.com/${at}` });
  await api.create(TABLE_LIMITS.servers - 500, remote);
  await expect.poll(async () => (await cortex.table()).servers.length, slowly).toBe(TABLE_LIMITS.servers);
  expect((await cortex.get('secret', 'cortex-routes')).data['routes.json.gz'].length).toBeLessThan(MIB / 4);

  await cortex.apply(server('one-more', { command: ['node'] }));
  expect((await cortex.reaches('one-more', 'RouteTableFull')).message).toContain(
    `at most ${TABLE_LIMITS.servers} servers`,
  );
  expect(await cortex.exists('deployment/mcp-one-more')).toBe(false);
  await cortex.kubectl('delete', 'mcpserver/url-0');
  await cortex.reaches('one-more', 'Starting');
});

test('500 url servers become Ready behind a real gateway, and each has its catalogue stored', async () => {
  const { node, public: outside } = addresses!;
  await using fixture = startProcess([
    join(repository, 'testing/fixture/main.ts'),
    '--era=modern',
    '--transport=http',
    `--host=${outside}`,
  ]);
  const url = await fixture.says('http://');
  await using cortex = await installOutside(cluster(), { namespace: 'catalogues' });
  await using relay = await relayAs('agentgateway', cortex, cluster());
  const environment = { KUBECONFIG: relay.kubeconfig, POD_IP: node };
  await using _gateway = startCortex(['gateway', `--namespace=${cortex.name}`, `--host=${node}`], environment);
  await cortex.deploy(workspace('laptop'), {
    apiVersion: 'discovery.k8s.io/v1',
    kind: 'EndpointSlice',
    metadata: { name: 'agentgateway', labels: { 'kubernetes.io/service-name': 'agentgateway' } },
    addressType: 'IPv4',
    endpoints: [{ addresses: [node], conditions: { ready: true } }],
  });

  using api = apiOf(cortex.name);
  await api.create(500, (at) => server(`url-${at}`, { url }));
  await expect.poll(async () => reasons(await api.list('McpServer')), slowly).toEqual({ Ready: 500 });
  expect(await api.list('ConfigMap', 'cortex.dev/catalogue')).toHaveLength(500);
  await expect.poll(async () => (await cortex.get('agentworkspace', 'laptop')).status.servers).toBe(500);
});
