// The store in its cluster home, on a real API server and under the gateway's own Role.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { KubeClient } from '../kube/client.ts';
import { ClusterHome } from '../store/cluster-home.ts';
import { Store } from '../store/store.ts';
import { storeSuite } from '../store/testing/suite.ts';
import { applyManifests } from './install/kustomize.ts';
import { apiOnlyCluster, relayAs, startOperator } from './install/outside.ts';

const cluster = apiOnlyCluster();
const running = new AsyncDisposableStack();
let namespace, client;

const opening = () => new Store(new ClusterHome(client), () => {});
async function open() {
  const store = opening();
  await store.loaded;
  return store;
}

beforeAll(async () => {
  namespace = await applyManifests({ cluster: cluster(), namespace: 'stored' });
  const relay = running.use(await relayAs('agentgateway', namespace, cluster()));
  client = new KubeClient({ namespace: namespace.name, kubeconfig: relay.kubeconfig });
  running.defer(() => client.close());
});
afterAll(() => running.disposeAsync());

test('the store is missing until the operator has made its key, which a later operator keeps', async () => {
  using store = await open();
  expect(store.state).toBe('missing');
  await expect(store.put({ name: 'note', limit: 1 }, 'a', 1)).rejects.toThrow('not installed');
  await using relay = await relayAs('cortex-operator', namespace, cluster());
  const keys = [];
  for (let run = 0; run < 2; run++) {
    await using _operator = await startOperator(namespace, relay);
    await expect.poll(() => store.state).toBe('ready');
    keys.push(
      await namespace.kubectl('get', 'secret/cortex-store-key', '-o=jsonpath={.data.key}{.metadata.ownerReferences}'),
    );
  }
  expect(keys).toEqual([expect.stringMatching(/^[\w+/=]{40,}$/), keys[0]]);
});

storeSuite(open, () => namespace.kubectl('get', 'sealedrecords', '-o=json'));

test('with the CRD deleted, a store that opens is missing', async () => {
  await namespace.kubectl('delete', 'crd/sealedrecords.cortex.dev');
  using store = await open();
  expect(store.state).toBe('missing');
});
