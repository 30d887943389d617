// Unusual loads and contents on the usual paths.
import { route, startGateway } from '../rig/cortex.ts';
import { printTable, whole } from '../rig/figures.ts';
import { startServer } from '../rig/processes.ts';
import { compare, warmUpAll, type Pace } from './measure.ts';
import { adapter, supergateway, through, traefik } from './subjects.ts';
import { MiB, result, small } from './workloads.ts';

export async function inputsSuite(pace: Pace): Promise<void> {
  const { origin } = await startServer();
  const gateway = await startGateway({ servers: [route('bench', { url: `${origin}/mcp` })] });
  const subjects = [await through(gateway, 'Gateway with sidecar'), await traefik(origin), await adapter()];
  const bridge = await supergateway();
  await warmUpAll([...subjects, bridge], small(32));
  const rows: string[][] = [];
  for (const workload of [small(500), result('cjk'), result('json'), result('base64')]) {
    const all = await compare(
      [...subjects, bridge].map((subject) => [subject, workload]),
      pace,
    );
    rows.push([workload.name, ...all.map(({ cpu, p50 }) => `${whole(cpu)} (${p50.toFixed(1)})`)]);
  }
  // supergateway takes 20 s for this.
  const largest = result('source', 30 * MiB);
  const all = await compare(
    subjects.map((subject) => [subject, largest]),
    pace,
  );
  rows.push([largest.name, ...all.map(({ cpu, p50 }) => `${whole(cpu)} (${p50.toFixed(1)})`), '']);
  printTable(['CPU µs (p50 ms)', ...[...subjects, bridge].map(({ name }) => name)], rows);
}
