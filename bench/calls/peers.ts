// The gateway and the adapter beside their peers, and the targets that follow from that.
import { route, startGateway } from '../rig/cortex.ts';
import { printTable } from '../rig/figures.ts';
import { startServer } from '../rig/processes.ts';
import { report, warmUpAll, type Comparison, type Pace, type Subject } from './measure.ts';
import { adapter, bareRelay, mcpHub, mcpProxy, supergateway, through, traefik } from './subjects.ts';
import { result, small } from './workloads.ts';

async function compareAll(subjects: Subject[], pace: Pace): Promise<Comparison[]> {
  await warmUpAll(subjects, small(32));
  const all: Comparison[] = [];
  for (const workload of [small(32), result('prose'), result('source'), result('code')]) {
    all.push(await report(subjects, workload, pace));
  }
  for (const { name, dropped } of subjects) if (dropped) console.log(`\n${name}: ${dropped} dropped connections`);
  return all;
}

interface Target {
  name: string;
  /** From the CPU of Cortex and of the two peers. */
  ratio(cpu: [number, number, number]): number;
  /** For a small call, and for a large result. */
  bounds: [number, number];
  atMost?: boolean;
}

function printTargets(all: Comparison[], targets: Target[]): void {
  const rows = targets.map((target) => [
    target.name,
    ...all.map(({ rows: figures }, at) => {
      const ratio = target.ratio(figures.map(({ cpu }) => cpu) as [number, number, number]);
      const bound = target.bounds[at === 0 ? 0 : 1];
      return `${ratio.toFixed(1)} (${bound}: ${(target.atMost ? ratio <= bound : ratio >= bound) ? 'met' : '**missed**'})`;
    }),
  ]);
  printTable(['Ratio (target)', ...all.map(({ title }) => title)], rows);
}

export async function gatewaySuite(pace: Pace): Promise<Comparison[]> {
  const { origin } = await startServer();
  const gateway = await startGateway({ servers: [route('bench', { url: `${origin}/mcp` })] });
  const cortex = await through(gateway, 'Cortex gateway with sidecar');
  const all = await compareAll([cortex, await traefik(origin), await mcpHub(origin)], pace);
  printTargets(all, [
    { name: 'Gateway: times less than mcp-hub', ratio: ([own, , hub]) => hub / own, bounds: [3, 5] },
    { name: 'Gateway: times as much as Traefik', ratio: ([own, proxy]) => own / proxy, bounds: [2.2, 3], atMost: true },
  ]);
  return all;
}

export async function adapterSuite(pace: Pace): Promise<Comparison[]> {
  const [cortex, bridge] = [await adapter(), await supergateway()];
  const all = await compareAll([cortex, bridge, await mcpProxy()], pace);
  const floor = await bareRelay();
  await warmUpAll([floor, bridge, cortex], small(32));
  await report([cortex, floor, bridge], small(32), pace);
  printTargets(all, [
    {
      name: 'Adapter: times less than the better bridge',
      ratio: ([own, ...peers]) => Math.min(...peers) / own,
      bounds: [5, 8],
    },
  ]);
  return all;
}
