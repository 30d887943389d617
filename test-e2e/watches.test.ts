// The watch cache and the lease, with a real API server and a network that fails.
import { describe, expect, test } from 'vitest';
import { WatchCache } from '../kube/cache.ts';
import { KubeClient } from '../kube/client.ts';
import { configMap, server, workspace } from './install/index.ts';
import { applyManifests } from './install/kustomize.ts';
import { apiOnlyCluster, installOutside, relayAs, startOperator } from './install/outside.ts';
import type { Relay } from './install/relay.ts';

const cluster = apiOnlyCluster();
const remote = (name: string) => server(name, { url: 'https://mcp.example.com/mcp' });

describe('the watch cache', () => {
  const faulted = (relay: Relay) =>
    expect.poll(() => relay.requests.filter((one) => one.faulted).length).toBeGreaterThan(1);

  const faults: Record<string, (relay: Relay) => Promise<unknown> | void> = {
    reset(relay) {
      relay.inject(() => 'reset');
      relay.resetWatches();
      return faulted(relay);
    },
    '5xx'(relay) {
      relay.inject(() => 'unavailable');
      relay.endWatches();
      return faulted(relay);
    },
    async '410'(relay) {
      // A new API server knows no version from before its start.
      await cluster().restartApiServer();
      await expect.poll(relay.openWatches).toBe(1);
      relay.inject((path) => (path.includes('watch=true') ? 'stale' : undefined));
      relay.endWatches();
      await faulted(relay);
      const [refused, next] = relay.requests.slice(relay.requests.findIndex((one) => one.faulted));
      expect([refused!.path, next!.path]).toEqual([
        expect.stringContaining('watch='),
        expect.stringContaining('limit='),
      ]);
    },
    silence: (relay) => relay.silenceWatches(),
  };

  test.for(Object.keys(faults))('misses no change across a %s', async (fault) => {
    const namespace = await applyManifests({ cluster: cluster(), namespace: `after-${fault}` });
    await namespace.apply([configMap('goes', {}), configMap('changes', { value: 'old' })]);
    await using relay = await relayAs('agentgateway', namespace, cluster());
    const client = new KubeClient({ namespace: namespace.name, kubeconfig: relay.kubeconfig });
    const changed = new Set();
    const onChange = (name: string) => void changed.add(name);
    const cache = new WatchCache<{ data?: object }>(
      client,
      { apiVersion: 'v1', plural: 'configmaps' },
      { onChange, watchSeconds: 2 },
    );
    using cleanUp = new DisposableStack();
    cleanUp.defer(() => client.close());
    cleanUp.defer(() => cache.stop());
    await cache.start();
    await expect.poll(relay.openWatches).toBe(1);
    changed.clear();

    await faults[fault]!(relay);
    await namespace.kubectl('delete', 'configmap/goes');
    await namespace.apply([configMap('comes', {}), configMap('changes', { value: 'new' })]);
    relay.inject();
    await expect.poll(() => changed).toEqual(new Set(['goes', 'comes', 'changes']));
    expect([cache.get('goes'), cache.get('changes')?.data]).toEqual([undefined, { value: 'new' }]);
  });

  test('announces a remembered write though the watch breaks before its event', async () => {
    const namespace = await applyManifests({ cluster: cluster(), namespace: 'remembered' });
    await namespace.apply([configMap('edited', { value: 'old' }), configMap('untouched', {})]);
    await using relay = await relayAs('agentgateway', namespace, cluster());
    const client = new KubeClient({ namespace: namespace.name, kubeconfig: relay.kubeconfig });
    const announced: string[] = [];
    const onChange = (name: string) => void announced.push(name);
    const cache = new WatchCache(client, { apiVersion: 'v1', plural: 'configmaps' }, { onChange, watchSeconds: 600 });
    using cleanUp = new DisposableStack();
    cleanUp.defer(() => client.close());
    cleanUp.defer(() => cache.stop());
    void cache.start();
    await expect.poll(relay.openWatches).toBe(1);
    expect(announced.splice(0)).toEqual(expect.arrayContaining(['edited', 'untouched']));

    relay.silenceWatches();
    await namespace.apply([configMap('edited', { value: 'new' }), configMap('made', {})]);
    for (const name of ['edited', 'made']) cache.remember(await namespace.get('configmap', name));
    expect(announced).toEqual([]);
    relay.resetWatches();
    await expect.poll(() => announced).toEqual(['edited', 'made']);
  });
});

test('an operator that cannot list one kind writes nothing, and its first table is whole', async () => {
  await using cortex = await installOutside(cluster(), { namespace: 'unsynced' });
  await cortex.apply([remote('first'), workspace('laptop')]);
  await cortex.operator.settle();
  await cortex.operator.stop();
  const [written, { metadata }] = [cortex.relay.writes().length, await cortex.get('secret', 'cortex-routes')];

  cortex.relay.inject((path) => (path.includes('/mcpservers') ? 'unavailable' : undefined));
  cortex.operator = await startOperator(cortex, cortex.relay);
  await expect.poll(() => cortex.operator.metric('cortex_operator_watch_failures')).toBeGreaterThan(3);
  expect(cortex.relay.writes().slice(written)).toEqual([]);

  cortex.relay.inject();
  await cortex.operator.settle();
  expect((await cortex.get('secret', 'cortex-routes')).metadata.resourceVersion).toBe(metadata.resourceVersion);
  expect(await cortex.table()).toMatchObject({ servers: [{ name: 'first' }], workspaces: [{ name: 'laptop' }] });
});

test('one operator leads, hands over when it shuts down, and stops writing when it loses the lease', async () => {
  await using cortex = await installOutside(cluster(), { namespace: 'elected' });
  const lease = async () => (await cortex.get('lease', 'cortex-operator')).spec;
  await cortex.operator.says('Reconciling');
  await using relay = await relayAs('cortex-operator', cortex, cluster());
  await using second = await startOperator(cortex, relay);
  await expect.poll(async () => (await fetch(`${second.url}/readyz`)).status).toBe(200);
  await cortex.apply(remote('one'));
  await cortex.reaches('one', 'GatewayUnavailable');
  expect([
    await cortex.operator.metric('cortex_operator_leader'),
    await second.metric('cortex_operator_leader'),
  ]).toEqual([1, 0]);
  expect(relay.writes()).toEqual([]);

  // With the standby held still, the lease shows that it was given up and did not run out.
  second.child.kill('SIGSTOP');
  expect(await cortex.operator.stop()).toBe(0);
  expect((await lease()).holderIdentity).toBe('');
  second.child.kill('SIGCONT');
  await second.settle();
  expect(await lease()).toMatchObject({ holderIdentity: second.identity, leaseTransitions: 1 });

  // Frozen, it loses the lease without knowing, and thaws with a new server waiting on its watch.
  second.child.kill('SIGSTOP');
  const written = relay.writes().length;
  await cortex.apply(remote('two'));
  cortex.operator = await startOperator(cortex, cortex.relay);
  await cortex.reaches('two', 'GatewayUnavailable');
  second.child.kill('SIGCONT');
  await second.says('No longer leading');
  expect(relay.writes().slice(written)).toEqual([]);
  expect((await lease()).holderIdentity).toBe(cortex.operator.identity);
});
