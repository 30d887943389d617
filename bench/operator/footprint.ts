// What the operator's process takes: with nothing to do, and with as many servers as an install holds.
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1PodSpec } from '@kubernetes/client-node';
import { LABEL } from '../../operator/render/labels.ts';
import { mergeOver } from '../../operator/render/merge.ts';
import { TABLE_LIMITS } from '../../operator/install/route-table.ts';
import { eventually } from '../../test-e2e/harness/eventually.ts';
import { startApiOnlyCluster, type ApiOnlyCluster } from '../../test-e2e/harness/index.ts';
import { startContainer, type Container } from './container.ts';
import { printComparisons } from './figures.ts';
import { installNodeless, startOperator } from './nodeless.ts';
import { operatorWriter } from './writers.ts';

const ROUNDS = 3;
const IDLE_SECONDS = 10;
/** The longest pause between a cache's attempts, and time for the lists. */
const RELIST_MS = 8000;
const BARE_SERVER = "http.createServer((_, response) => response.end()).listen(9090, () => console.log('Listening'))";

/** The operator's pod, with its image, limit and probes, but a server that only answers those. */
function startBareNode(pod: V1PodSpec): Promise<Container> {
  const containers = [{ name: 'operator', command: ['node', '--eval', BARE_SERVER], args: null }];
  return startContainer(mergeOver(pod, { containers }), 'Listening');
}

/** The CPU of each, in thousandths of a core. */
async function idle(containers: Container[]): Promise<Map<Container, number>> {
  const before = containers.map((one) => one.cpuMs());
  await sleep(IDLE_SECONDS * 1000);
  return new Map(containers.map((one, at) => [one, (one.cpuMs() - (before[at] ?? NaN)) / IDLE_SECONDS]));
}

async function whileEmpty(cluster: ApiOnlyCluster) {
  await using stack = new AsyncDisposableStack();
  const [operators, bare] = [new Array<Container>(), new Array<Container>()];
  for (let round = 0; round < ROUNDS; round++) {
    const { pod } = await installNodeless(cluster);
    operators.push(stack.use(await startOperator(pod)));
    bare.push(stack.use(await startBareNode(pod)));
  }
  const cpu = await idle([...operators, ...bare]);
  const both = (figure: (one: Container) => number) => ({
    measured: operators.map(figure),
    baseline: bare.map(figure),
  });
  return {
    start: both((one) => one.startMs),
    memory: both((one) => one.residentMiB()),
    cpu: both((one) => cpu.get(one) ?? NaN),
  };
}

/** The controller manager gives each server a ReplicaSet, a pod and an EndpointSlice, which the operator caches too. */
async function whileFull(cluster: ApiOnlyCluster) {
  const { namespace, pod } = await installNodeless(cluster);
  await using first = new AsyncDisposableStack();
  const operator = first.use(await startOperator(pod));
  await first.use(await operatorWriter(cluster, namespace)).add(TABLE_LIMITS.servers);
  await eventually('a pod for each server', async () => {
    await sleep(1000);
    const listed = await cluster.kubectl(['get', 'pods', '-n', namespace, '-l', LABEL.server, '--no-headers']);
    if (listed.trim().split('\n').length < TABLE_LIMITS.servers) throw new Error('Some are missing');
  });
  await operator.settle();
  const filling = operator.peakMiB();
  await first.disposeAsync();

  const [child = ''] = (
    await cluster.kubectl(['get', 'services', '-n', namespace, '-l', LABEL.server, '-o', 'name'])
  ).split('\n');
  await using next = await startOperator(pod);
  const cpu = (await idle([next])).get(next) ?? NaN;
  const memory = next.residentMiB();

  // Every kind is then listed again, while the caches still hold the last copy.
  await cluster.restartApiServer();
  await sleep(RELIST_MS);
  const service = ['-n', namespace, child];
  await cluster.kubectl(['delete', ...service, '--wait=false']);
  await cluster.kubectl(['wait', ...service, '--for=create']);
  return { filling, start: next.startMs, relisting: next.peakMiB(), memory, cpu };
}

export async function footprint(): Promise<void> {
  await using cluster = await startApiOnlyCluster({ controllerManager: true });
  const { start, memory, cpu } = await whileEmpty(cluster);
  const full = await whileFull(cluster);
  const servers = `${TABLE_LIMITS.servers.toLocaleString('en')} servers`;
  printComparisons(
    ['Footprint', 'operator', 'bare Node server'],
    [
      { what: 'No servers: start until reconciling, ms', ...start },
      { what: 'No servers: idle memory, MiB', ...memory },
      { what: 'No servers: idle CPU, millicores', ...cpu },
      { what: `${servers}: start until reconciling, ms`, ...start, measured: [full.start] },
      { what: `${servers}: idle memory, MiB`, ...memory, measured: [full.memory] },
      { what: `${servers}: idle CPU, millicores`, ...cpu, measured: [full.cpu] },
      { what: `${servers}: peak while they are applied, MiB`, ...memory, measured: [full.filling] },
      { what: `${servers}: peak after the API server restarts, MiB`, ...memory, measured: [full.relisting] },
    ],
  );
}
