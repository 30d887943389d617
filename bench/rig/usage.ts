// What processes cost, as the kernel counts it.
import { readFileSync, readdirSync } from 'node:fs';

interface Running {
  pid?: number;
}

/** The time that all threads of these processes have spent on a CPU, from the scheduler's own count. */
export function cpuMicroseconds(processes: Running[]): number {
  const threads = processes.flatMap(({ pid }) =>
    readdirSync(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}`),
  );
  return threads.reduce((sum, thread) => sum + Number.parseInt(readFileSync(`${thread}/schedstat`, 'utf8')) / 1000, 0);
}

/** `VmHWM` is the most that each has ever held. */
export function residentMebibytes(processes: Running[], field: 'VmRSS' | 'VmHWM' = 'VmRSS'): number {
  const kibibytes = ({ pid }: Running): number =>
    Number.parseInt(readFileSync(`/proc/${pid}/status`, 'utf8').split(`${field}:`)[1] ?? '');
  return processes.reduce((sum, one) => sum + kibibytes(one) / 1024, 0);
}
