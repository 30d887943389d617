import type { ChildProcess } from 'node:child_process';
import type { Client } from '../rig/client.ts';
import { median, printTable, quantile, whole } from '../rig/figures.ts';
import { cpuMicroseconds, residentMebibytes } from '../rig/usage.ts';
import type { Workload } from './workloads.ts';

export interface Subject {
  name: string;
  /** All that is counted. The MCP server is the same for every subject, and is not. */
  processes: ChildProcess[];
  client: Client;
  /** What the subject puts before a tool's name. */
  prefix: string;
  /** Set for a peer that drops a connection now and then. Such calls count as answered, which favours the peer. */
  dropped?: number;
}

export interface Figures {
  cpu: number;
  perSecond: number;
  p50: number;
  p99: number;
  memory: number;
}

/** A subject, and what is asked of it. */
export type Trial = [Subject, Workload];

export interface Pace {
  rounds: number;
  roundMs: number;
}

async function run([subject, workload]: Trial, goOn: (elapsedMs: number, calls: number) => boolean): Promise<Figures> {
  const { client, prefix, processes } = subject;
  const latencies: number[] = [];
  const [began, cpuBefore] = [performance.now(), cpuMicroseconds(processes)];
  let serial = 0;
  const lane = async (): Promise<void> => {
    for (let now = began; goOn(now - began, serial); now = performance.now()) {
      await workload.call(client, prefix, serial++).catch((error: NodeJS.ErrnoException) => {
        if (subject.dropped === undefined || error.code !== 'UND_ERR_SOCKET') throw error;
        subject.dropped++;
      });
      latencies.push(performance.now() - now);
    }
  };
  await Promise.all(Array.from({ length: workload.inFlight }, lane));
  return {
    cpu: (cpuMicroseconds(processes) - cpuBefore) / latencies.length,
    perSecond: (latencies.length * 1000) / (performance.now() - began),
    p50: quantile(latencies, 0.5),
    p99: quantile(latencies, 0.99),
    memory: residentMebibytes(processes),
  };
}

/** V8 optimises by the count of calls, so a slower subject needs longer to reach its pace. */
export async function warmUp(trial: Trial, calls: number): Promise<void> {
  await run(trial, (_, made) => made < calls);
}

/** Twice, because V8 drops some optimised code once a process has been idle, as the first are while the last warm up. */
export async function warmUpAll(subjects: Subject[], workload: Workload): Promise<void> {
  for (const calls of [20_000, 10_000]) for (const subject of subjects) await warmUp([subject, workload], calls);
}

/** Trials take turns, so that whatever else the machine does falls on all alike. A first round is not counted. */
export async function compare(trials: Trial[], { rounds, roundMs }: Pace): Promise<Figures[]> {
  const seen: Figures[][] = trials.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [at, trial] of trials.entries()) seen[at]?.push(await run(trial, (elapsed) => elapsed < roundMs));
  }
  return seen.map(([, ...counted]) => {
    const of = (key: keyof Figures): number => median(counted.map((one) => one[key]));
    return { cpu: of('cpu'), perSecond: of('perSecond'), p50: of('p50'), p99: of('p99'), memory: of('memory') };
  });
}

export interface Comparison {
  title: string;
  rows: (Figures & { name: string })[];
}

/** Prints a table, with ratios to the first subject. */
export async function report(subjects: Subject[], workload: Workload, pace: Pace): Promise<Comparison> {
  const all = await compare(
    subjects.map((subject) => [subject, workload]),
    pace,
  );
  const rows = all.map((figures, at) => ({ ...figures, name: subjects[at]?.name ?? '' }));
  printTable(
    [workload.name, 'CPU µs', 'ratio', 'calls/s', 'p50 ms', 'p99 ms', 'MiB'],
    rows.map(({ name, cpu, perSecond, p50, p99, memory }) => [
      name,
      whole(cpu),
      (cpu / (all[0]?.cpu ?? NaN)).toFixed(2),
      whole(perSecond),
      p50.toFixed(1),
      p99.toFixed(1),
      whole(memory),
    ]),
  );
  return { title: workload.name, rows };
}
