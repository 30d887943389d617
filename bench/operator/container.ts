// A pod of one container on the local node, and what the kernel says of its process.
import { readdirSync, readFileSync } from 'node:fs';
import { eventually } from '../../test-e2e/harness/eventually.ts';
import { apply, get, kubectl } from '../../test-e2e/harness/index.ts';
import type { Pod } from '../../operator/cluster/kinds.ts';
import { cpuMicroseconds, residentMebibytes } from '../rig/usage.ts';

/** It has no NetworkPolicy. */
export const POD_NAMESPACE = 'default';
const MS_PER_TICK = 10;

const proc = (path: string): string => readFileSync(`/proc/${path}`, 'utf8');

function isIn(container: string, pid: string): boolean {
  try {
    return proc(`${pid}/cgroup`).includes(container);
  } catch {
    // It has ended since the folder was read.
    return false;
  }
}

function startOf(pid: string): number {
  const ticks = Number(proc(`${pid}/stat`).split(') ')[1]?.split(' ')[19]);
  return Date.now() - Number.parseFloat(proc('uptime')) * 1000 + ticks * MS_PER_TICK;
}

export interface Container extends AsyncDisposable {
  /** From the start of its process until it logged the words that were waited for. */
  startMs: number;
  address: string;
  residentMiB(): number;
  peakMiB(): number;
  /** Of all its threads, since it started. */
  cpuMs(): number;
}

let count = 0;

/** Resolves once it has logged these words. Reading a figure throws if it has died since. */
export async function startContainer(spec: object, words: string): Promise<Container> {
  const name = `subject-${count++}`;
  const inNamespace = (...args: string[]): Promise<string> => kubectl([`--namespace=${POD_NAMESPACE}`, ...args]);
  await apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec }, POD_NAMESPACE);
  await inNamespace('wait', `pod/${name}`, '--for=condition=Ready', '--timeout=60s');
  const loggedAt = await eventually(`"${words}" from ${name}`, async () => {
    const log = await inNamespace('logs', name, '--timestamps');
    const line = log.split('\n').find((one) => one.includes(words));
    if (!line) throw new Error(log);
    return Date.parse(line.split(' ')[0] ?? '');
  });

  const { status } = await get<Pod>('pod', name, POD_NAMESPACE);
  const id = status.containerStatuses?.[0]?.containerID?.replace('containerd://', '');
  const pid = id && readdirSync('/proc').find((entry) => /^\d+$/.test(entry) && isIn(id, entry));
  if (!pid) throw new Error(`Pod ${name} has no process`);
  const own = [{ pid: Number(pid) }];
  return {
    startMs: loggedAt - startOf(pid),
    address: status.podIP ?? '',
    residentMiB: () => residentMebibytes(own),
    peakMiB: () => residentMebibytes(own, 'VmHWM'),
    cpuMs: () => cpuMicroseconds(own) / 1000,
    async [Symbol.asyncDispose]() {
      await inNamespace('delete', `pod/${name}`);
    },
  };
}
