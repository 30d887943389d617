// Processes under the memory limits of their manifests, with their logs read as a kubelet would.
import type { ChildProcess } from 'node:child_process';
import { mkdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parseQuantity } from '../../operator/render/server/resources.ts';
import { hierarchies } from '../../test-e2e/harness/local/cgroups.ts';
import { shipped } from '../rig/cortex.ts';
import { start, type Env } from '../rig/processes.ts';
import { fault } from './tally.ts';

export const limitOf = (container: string): number => parseQuantity(shipped(container).memory);

/** V8 sizes its heap from this limit too, so comparing figures afterwards would not be the same test. */
function limitedGroup(container: string): string {
  const memory = hierarchies().find(({ controllers }) => controllers === 'memory');
  if (!memory) throw new Error('the soak needs the version 1 memory cgroup, as the local cluster does');
  const group = join(memory.current, `cortex-soak-${container}`);
  mkdirSync(group, { recursive: true });
  writeFileSync(join(group, 'memory.limit_in_bytes'), String(limitOf(container)));
  return group;
}

/** Its end, an error in its log and anything on its stderr are all faults. */
export function watched(name: string, command: string[], env: Env): ChildProcess {
  const child = start(command, env, true);
  child.on('exit', (code, signal) => child.killed || fault(`${name} ended with ${signal ?? code}`));
  child.stderr?.on('data', (chunk: Buffer) => fault(`${name} wrote: ${chunk.toString()}`));
  if (child.stdout) {
    createInterface(child.stdout).on('line', (line) => line.startsWith('{"level":"error"') && fault(line));
  }
  return child;
}

export function launchLimited(command: string[], env: Env, container: string): ChildProcess {
  const group = limitedGroup(container);
  const child = watched(container, ['sh', '-c', 'echo $$ >"$0/cgroup.procs" && exec "$@"', group, ...command], env);
  return child.on('exit', () => rmdirSync(group));
}
