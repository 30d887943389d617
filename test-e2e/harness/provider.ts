import { foreground } from './command.ts';
import { diagnosis } from './diagnosis.ts';

export interface Provider {
  name: string;
  /** The tests that it cannot run, if there are any. */
  leavesOut?: string;
  /** Why it cannot run on this machine, if it cannot. */
  obstacle(): string | undefined;
  /** Starts a cluster, runs the command beside it, removes the cluster, and resolves to the command's status. */
  run(command: string[], interrupted: AbortSignal): Promise<number>;
}

export async function runBesideCluster(command: string[], signal?: AbortSignal): Promise<number> {
  const status = await foreground(command, { signal });
  // Vitest prints the cluster's state at each failure, and its list of failed tests should stay the last thing shown.
  if (status !== 0 && command[0] !== 'vitest') console.error(await diagnosis());
  return status;
}
