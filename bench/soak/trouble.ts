// What is done to the servers.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { startServer } from '../rig/processes.ts';
import { below, oneOf, repeat } from './chance.ts';
import { childrenOf } from './gauges.ts';
import { count } from './tally.ts';
import type { World } from './world.ts';

/** Past the timeout of the servers that are hung. */
const HANG_MS = 2500;
const SERVED_AT_ONCE = 4;

function someStdioProcess({ adapter }: World): number | undefined {
  return oneOf(childrenOf(adapter).filter((pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('stdio')));
}

async function hang(pid: number | undefined): Promise<void> {
  if (pid === undefined) return;
  process.kill(pid, 'SIGSTOP');
  await sleep(HANG_MS);
  process.kill(pid, 'SIGCONT');
}

const TROUBLES: Record<string, (world: World) => Promise<void> | void> = {
  async 'an HTTP server killed'(world) {
    world.troubled.process.kill('SIGKILL');
    await Promise.all([once(world.troubled.process, 'exit'), sleep(below(1000))]);
    world.troubled = await startServer(new URL(world.troubled.origin).port);
  },
  'an HTTP server hung': ({ troubled }) => hang(troubled.process.pid),
  'a stdio process killed'(world) {
    const pid = someStdioProcess(world);
    if (pid !== undefined) process.kill(pid, 'SIGKILL');
  },
  'a stdio process hung': (world) => hang(someStdioProcess(world)),
};

export function troubleServers(world: World, over: AbortSignal): Promise<unknown> {
  let added = 0;
  return Promise.all([
    repeat(over, 4000, async () => {
      const [name, trouble] = oneOf(Object.entries(TROUBLES));
      await trouble(world);
      count(`Trouble: ${name}`);
    }),
    repeat(over, 3000, async () => {
      world.passing.push(`passing-${++added}`);
      if (world.passing.length > SERVED_AT_ONCE + 1) world.passing.shift();
      await world.serveAlso(world.passing.slice(-SERVED_AT_ONCE));
      count('Trouble: a server added, and another removed');
    }),
  ]);
}
