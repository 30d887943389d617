// From applying McpServers until their children are stored.
import { setTimeout as sleep } from 'node:timers/promises';
import { startApiOnlyCluster, type ApiOnlyCluster } from '../../test-e2e/harness/index.ts';
import { inTurns, printComparisons } from './figures.ts';
import { installNodeless, startOperator } from './nodeless.ts';
import { bareWriter, operatorWriter, type Writer } from './writers.ts';

const WARM_UP = 10;
/** The operator goes on to write status and the route table, which must not slow the next sample. */
const REST_MS = 60;

export const afterRest = (writer: Writer) => (): Promise<number> => sleep(REST_MS).then(() => writer.add(1));

export async function apply(): Promise<void> {
  await using cluster = await startApiOnlyCluster();
  const { namespace, pod } = await installNodeless(cluster);
  await using _operator = await startOperator(pod);
  await using operated = await operatorWriter(cluster, namespace);
  await using bare = await bareWriter(cluster);
  const sides = { measured: afterRest(operated), baseline: afterRest(bare) };
  await inTurns(WARM_UP, sides);
  printComparisons(
    ['Applied until its children are stored', 'operator', 'bare client'],
    [{ what: 'One server, ms', ...(await inTurns(31, sides)), atMost: 3 }],
  );
}

const crowdOf = (count: number) => ({
  count,
  ms: { measured: new Array<number>(), baseline: new Array<number>() },
  resident: new Array<number>(),
});

/** Each sample has a new namespace, and the operator's a new process. */
async function atOnce(cluster: ApiOnlyCluster, { count, ms, resident }: ReturnType<typeof crowdOf>, round: number) {
  const byOperator = async (): Promise<void> => {
    const { namespace, pod } = await installNodeless(cluster);
    await using operator = await startOperator(pod);
    await using writer = await operatorWriter(cluster, namespace);
    ms.measured.push(await writer.add(count));
    await operator.settle();
    resident.push(operator.residentMiB());
  };
  const bare = async (): Promise<void> => {
    await using writer = await bareWriter(cluster);
    ms.baseline.push(await writer.add(count));
  };
  for (const side of round % 2 === 0 ? [bare, byOperator] : [byOperator, bare]) await side();
}

export async function crowd(): Promise<void> {
  await using cluster = await startApiOnlyCluster();
  const [few, many] = [crowdOf(50), crowdOf(500)];
  // The sizes take turns too, so that both meet an API server that holds more with each round.
  for (let round = 0; round < 3; round++) for (const size of [few, many]) await atOnce(cluster, size, round);
  printComparisons(
    ['Applied at once, until all children are stored', 'operator', 'bare client'],
    [
      { what: '50 servers, ms', ...few.ms },
      { what: '500 servers, ms', ...many.ms, atMost: 2 },
    ],
  );
  printComparisons(
    ['Growth', '500 servers', '50 servers'],
    [
      { what: 'Bare client, ms', measured: many.ms.baseline, baseline: few.ms.baseline },
      { what: 'Operator, ms', measured: many.ms.measured, baseline: few.ms.measured, atMost: 10 },
      { what: 'Operator, resident MiB', measured: many.resident, baseline: few.resident, atMost: 10 },
    ],
  );
}
