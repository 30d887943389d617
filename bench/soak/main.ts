// node bench/soak/main.ts [--minutes 12], under bench/rig/isolate. Overload takes about one more.
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { startCluster } from '../rig/cluster.ts';
import { printTable, whole } from '../rig/figures.ts';
import { watchGauges } from './gauges.ts';
import { checkLedger, checkRecovery, steadyLoad } from './load.ts';
import { overload } from './overload.ts';
import { rudeClients } from './rudeness.ts';
import { events, fault, faultCount } from './tally.ts';
import { troubleServers } from './trouble.ts';
import { startWorld } from './world.ts';

const { values } = parseArgs({ options: { minutes: { type: 'string', default: '12' } } });
const minutes = Number(values.minutes);
if (!(minutes > 0 && minutes <= 12)) throw new Error('--minutes must be above 0, and at most 12');

await startCluster();
const world = await startWorld();
const [gateway, guardrails] = world.gateway.processes;
const over = AbortSignal.timeout(minutes * 60_000);
try {
  await Promise.all([
    steadyLoad(world, over),
    troubleServers(world, over),
    rudeClients(world, over),
    watchGauges({ gateway, guardrails, adapter: world.adapter }, over),
  ]);
  checkRecovery();
  checkLedger();
  printTable(
    [`In ${minutes} minutes`, 'times'],
    events().map(([event, times]) => [event, whole(times)]),
  );
  await overload(world);
} catch (error) {
  fault(String(error));
}
// Their cgroups are removed as they end.
await Promise.all([gateway, guardrails].filter((one) => one.kill('SIGKILL')).map((one) => once(one, 'exit')));
console.log(`\n${faultCount()} faults`);
process.exit(faultCount() > 0 ? 1 : 0);
