// From a call to a sleeping server until its answer.
import { EventEmitter, once } from 'node:events';
import type { McpServer } from '../../crds/mcp-server.ts';
import { WatchCache } from '../../kube/cache.ts';
import { KubeClient } from '../../kube/client.ts';
import { TYPES, type Pod } from '../../operator/cluster/kinds.ts';
import { LABEL } from '../../operator/render/labels.ts';
import { readyCondition } from '../../operator/status/conditions.ts';
import { isReady } from '../../operator/status/workload.ts';
import { serverChildName } from '../../routes/compile.ts';
import { published } from '../../test-e2e/harness/environment.ts';
import { httpFixture, NAMESPACE, namespaceOf, stdioFixture } from '../../test-e2e/install/index.ts';
import { startCaller } from './caller.ts';
import { printComparisons, timed, type Comparison } from './figures.ts';

const FIXTURES = { http: httpFixture, stdio: stdioFixture };
/** An even number, so that each server is woken both ways equally often. */
const ROUNDS = 6;
const PATIENCE_MS = 60_000;

function watchServers() {
  const client = new KubeClient({ kubeconfig: published('E2E_KUBECONFIG'), namespace: NAMESPACE });
  const changes = new EventEmitter();
  const onChange = (): void => void changes.emit('change');
  const servers = new WatchCache<McpServer>(client, TYPES.McpServer, { onChange });
  const pods = new WatchCache<Pod>(client, TYPES.Pod, { onChange });
  for (const cache of [servers, pods]) void cache.start();
  return {
    scaleUp: (name: string) =>
      client.patch(TYPES.Deployment, `${serverChildName(name)}/scale`, { spec: { replicas: 1 } }),
    podsOf: (name: string) => pods.list().filter(({ metadata }) => metadata.labels?.[LABEL.server] === name),
    reasonOf(name: string) {
      const server = servers.get(name);
      return server && readyCondition(server)?.reason;
    },
    async until(holds: () => boolean) {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      while (!holds()) await once(changes, 'change', { signal });
    },
    [Symbol.dispose]() {
      for (const cache of [servers, pods]) cache.stop();
      client.close();
    },
  };
}

export async function wake(): Promise<void> {
  await using caller = await startCaller();
  using cluster = watchServers();

  /** The time that the gateway takes to learn of the pod is left out. */
  async function byHand(name: string): Promise<number> {
    const ready = (): boolean => cluster.podsOf(name).some(isReady);
    const ms = await timed(() => cluster.scaleUp(name).then(() => cluster.until(ready)));
    await cluster.until(() => cluster.reasonOf(name) === 'Ready');
    return ms + (await timed(() => caller.call(name)));
  }

  // Two servers of each kind, so that one has gone back to sleep by the time that the others have had their turns.
  const rows: Comparison[] = [];
  const subjects = Object.entries(FIXTURES).flatMap(([transport, fixture]) => {
    const row: Comparison = { what: `${transport} server, ms`, measured: [], baseline: [], atMost: 1.3 };
    rows.push(row);
    return [0, 1].map((twin) => ({ row, twin, resource: fixture(`${transport}-${twin}`, { sleepAfter: '1s' }) }));
  });
  await namespaceOf(NAMESPACE).deploy(...subjects.map(({ resource }) => resource));

  for (let round = 0; round < ROUNDS; round++) {
    for (const { row, twin, resource } of subjects) {
      const { name } = resource.metadata;
      await cluster.until(() => cluster.reasonOf(name) === 'Sleeping' && cluster.podsOf(name).length === 0);
      if ((round + twin) % 2 === 0) row.measured.push(await timed(() => caller.call(name)));
      else row.baseline.push(await byHand(name));
    }
  }
  printComparisons(['Asleep until the answer', 'woken by the call', 'scaled by hand, plus one call'], rows);
}
