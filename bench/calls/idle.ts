// The load that one agent makes: a call each second, to a process that has just started. Then the slower peers under load.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../rig/client.ts';
import { route } from '../rig/cortex.ts';
import { median, printTable, whole } from '../rig/figures.ts';
import { startServer } from '../rig/processes.ts';
import { cpuMicroseconds } from '../rig/usage.ts';
import { report, warmUp, type Pace, type Subject } from './measure.ts';
import { contextForge, fastMcp } from './other-gateways.ts';
import { fullGateway, mcpHub, traefik } from './subjects.ts';
import { result, small } from './workloads.ts';

const SECONDS = 40;

/** Each subject has its own part of every second, so that no two work at once. */
async function callEachSecond(subjects: Subject[]): Promise<void> {
  const workload = small(1);
  const runs = subjects.map((subject) => ({
    ...subject,
    cpu: cpuMicroseconds(subject.processes),
    times: [] as number[],
  }));
  for (let second = 0; second < SECONDS; second++) {
    for (const { client, prefix, times } of runs) {
      const [began, turn] = [performance.now(), sleep(1000 / subjects.length)];
      await workload.call(client, prefix, second);
      times.push(performance.now() - began);
      await turn;
    }
  }
  const direct = median(runs[0]?.times ?? []);
  printTable(
    ['One call a second', 'added ms, median', 'added ms, first call', 'CPU µs a second'],
    runs
      .slice(1)
      .map(({ name, processes, cpu, times }) => [
        name,
        (median(times) - direct).toFixed(1),
        ((times[0] ?? NaN) - direct).toFixed(0),
        whole((cpuMicroseconds(processes) - cpu) / SECONDS),
      ]),
  );
}

export async function idleSuite(pace: Pace): Promise<void> {
  const { origin } = await startServer();
  const direct = { name: 'Direct', processes: [], prefix: '', client: await connect(`${origin}/mcp`, 'legacy') };
  await warmUp([direct, small(1)], 5000);
  const slower = [await fastMcp(origin), await contextForge(origin)];
  const cortex = await fullGateway([route('bench', { url: `${origin}/mcp` })]);
  await callEachSecond([direct, cortex, await traefik(origin), await mcpHub(origin), ...slower]);
  await warmUp([cortex, small(32)], 30_000);
  for (const workload of [small(32), result('source')]) await report([cortex, ...slower], workload, pace);
}
