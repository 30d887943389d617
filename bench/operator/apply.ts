// From applying McpServers until their children are stored.
import { setTimeout as sleep } from 'node:timers/promises';
import { startApiOnlyCluster, type ApiOnlyCluster } from '../../test-e2e/harness/index.ts';
import { inTurns, printTable } from './figures.ts';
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
  printTable(
    ['Applied until its children are stored', 'operator', 'bare client'],
    [{ what: 'One server, ms', ...(await inTurns(31, sides)), atMost: 3 }],
  );
}

async function atOnce(cluster: ApiOnlyCluster, count: number) {
  const resident: number[] = [];
  const ms = await inTurns(3, {
    async measured() {
      const { namespace, pod } = await installNodeless(cluster);
      await using operator = await startOperator(pod);
      await using writer = await operatorWriter(cluster, namespace);
      const took = await writer.add(count);
      await operator.settle();
      resident.push(operator.residentMiB());
      return took;
    },
    async baseline() {
      await using writer = await bareWriter(cluster);
      return await writer.add(count);
    },
  });
  return { ms, resident };
}

export async function crowd(): Promise<void> {
  await using cluster = await startApiOnlyCluster();
  const [few, many] = [await atOnce(cluster, 50), await atOnce(cluster, 500)];
  printTable(
    ['Applied at once, until all children are stored', 'operator', 'bare client'],
    [
      { what: '50 servers, ms', ...few.ms },
      { what: '500 servers, ms', ...many.ms, atMost: 2 },
    ],
  );
  printTable(
    ["The operator's growth", '500 servers', '50 servers'],
    [
      { what: 'Time, ms', measured: many.ms.measured, baseline: few.ms.measured, atMost: 10 },
      { what: 'Resident memory, MiB', measured: many.resident, baseline: few.resident, atMost: 10 },
    ],
  );
}
