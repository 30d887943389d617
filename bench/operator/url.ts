// From applying a `url` server until its tool answers through the gateway.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { published } from '../../test-e2e/harness/environment.ts';
import { addresses, startApiOnlyCluster } from '../../test-e2e/harness/index.ts';
import { NAMESPACE, namespaceOf, server } from '../../test-e2e/install/index.ts';
import { afterRest } from './apply.ts';
import { bareClient } from './bare-client.ts';
import { startCaller, type Caller } from './caller.ts';
import { inTurns, printComparisons, timed } from './figures.ts';
import { bareWriter } from './writers.ts';

const POLL_MS = 2;
const PATIENCE_MS = 10_000;

async function firstAnswer(caller: Caller, name: string): Promise<void> {
  for (const deadline = performance.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
    try {
      return await caller.call(name);
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
  }
}

export async function url(): Promise<void> {
  const flags = ['--era=legacy', '--transport=http', `--host=${addresses?.public}`];
  using fixture = spawn(process.execPath, ['testing/fixture/main.ts', ...flags], { stdio: ['ignore', 'pipe', 2] });
  const address = String((await once(fixture.stdout ?? fixture, 'data'))[0]).trim();
  await using caller = await startCaller();
  await using client = await bareClient(published('E2E_KUBECONFIG'), NAMESPACE);
  // On the node's own cluster, the baseline's Deployments would start pods.
  await using cluster = await startApiOnlyCluster();
  await using bare = await bareWriter(cluster);

  const cortex = namespaceOf(NAMESPACE);
  let count = 0;
  const sides = {
    async measured() {
      const name = `remote-${count++}`;
      const ms = await timed(() => client.create(server(name, { url: address })).then(() => firstAnswer(caller, name)));
      await cortex.ready(`mcpserver/${name}`);
      return ms;
    },
    baseline: afterRest(bare),
  };
  await inTurns(5, sides);
  printComparisons(
    ['Applied until its tool answers', 'through the gateway', 'bare writes for one server'],
    [{ what: 'A `url` server, ms', ...(await inTurns(21, sides)), atMost: 10 }],
  );
  await cortex.kubectl('delete', 'mcpservers', '--all', '--wait=false');
}
