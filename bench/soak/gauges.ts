// Whether memory, descriptors and child processes stay flat.
import type { ChildProcess } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, printTable, whole } from '../rig/figures.ts';
import { residentMebibytes } from '../rig/usage.ts';
import { fault } from './tally.ts';

export const childrenOf = ({ pid }: ChildProcess): number[] =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);

/** Growth is a fault when it passes both a tenth and `noise`. */
const GAUGES = [
  { name: 'MiB', noise: 10, read: (one: ChildProcess) => residentMebibytes([one]) },
  { name: 'descriptors', noise: 20, read: ({ pid }: ChildProcess) => readdirSync(`/proc/${pid}/fd`).length },
  { name: 'children', noise: 2, read: (one: ChildProcess) => childrenOf(one).length },
];

/** Reads each second. The first quarter of the time is warm-up, and the last is compared with the second. */
export async function watchGauges(processes: Record<string, ChildProcess>, over: AbortSignal): Promise<void> {
  const series = Object.entries(processes).flatMap(([name, one]) =>
    GAUGES.map((gauge) => ({
      name: `${name}: ${gauge.name}`,
      noise: gauge.noise,
      read: () => gauge.read(one),
      values: [] as number[],
    })),
  );
  for (; !over.aborted; await sleep(1000)) for (const { read, values } of series) values.push(read());
  const rows = series.map(({ name, noise, values }) => {
    const quarters = [0, 1, 2, 3].map((at) =>
      median(values.slice((at * values.length) / 4, ((at + 1) * values.length) / 4)),
    );
    const [, second = 0, , last = 0] = quarters;
    if (last - second > Math.max(second / 10, noise)) fault(`${name} grew from ${whole(second)} to ${whole(last)}`);
    return [name, ...[...quarters, Math.max(...values)].map(whole)];
  });
  printTable(['Median of each quarter', '1st', '2nd', '3rd', '4th', 'highest'], rows);
}
