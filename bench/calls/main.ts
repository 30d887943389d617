// node bench/calls/main.ts [--round-ms 1500] [--chart FILE] [--metatool FOLDER] [SUITE...], under bench/rig/isolate.
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { startCluster } from '../rig/cluster.ts';
import { stopAll } from '../rig/processes.ts';
import { chartOf } from './chart.ts';
import { egressSuite } from './egress.ts';
import { idleSuite } from './idle.ts';
import { inputsSuite } from './inputs.ts';
import { levelsSuite } from './levels.ts';
import type { Comparison } from './measure.ts';
import { pathsSuite } from './paths.ts';
import { adapterSuite, argumentsSuite, gatewaySuite, optionsSuite } from './peers.ts';
import { peopleSuite } from './people.ts';
import { scaleSuite } from './scale.ts';
import { searchSuite } from './search.ts';
import { startUpSuite } from './start-up.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { 'round-ms': { type: 'string', default: '1500' }, chart: { type: 'string' }, metatool: { type: 'string' } },
});
const pace = { rounds: 5, roundMs: Number(values['round-ms']) };
/** For the suites with many rows. */
const brisk = { rounds: 3, roundMs: pace.roundMs / 3 };
const charted: Comparison[][] = [];

const SUITES: Record<string, () => Promise<unknown>> = {
  gateway: async () => charted.push(await gatewaySuite(pace)),
  adapter: async () => charted.push(await adapterSuite(pace)),
  arguments: () => argumentsSuite(brisk),
  options: () => optionsSuite(pace),
  idle: () => idleSuite(pace),
  scale: () => scaleSuite(pace),
  people: () => peopleSuite(pace),
  levels: () => levelsSuite(pace),
  egress: () => egressSuite(pace),
  search: () => searchSuite(values.metatool),
  paths: () => pathsSuite(brisk),
  inputs: () => inputsSuite(brisk),
  'start-up': startUpSuite,
};

const chosen = (positionals.length > 0 ? positionals : Object.keys(SUITES)).map((name) => {
  const suite = SUITES[name];
  if (!suite) throw new Error(`there is no suite "${name}"; there are ${Object.keys(SUITES).join(', ')}`);
  return suite;
});
await startCluster();
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}`);
for (const suite of chosen) {
  await suite();
  stopAll();
}
if (values.chart) writeFileSync(values.chart, chartOf(charted));
process.exit(0);
