// The gateway and the adapter beside their peers, and the targets that follow from that.
import { route } from '../rig/cortex.ts';
import { startServer } from '../rig/processes.ts';
import { report, warmUpAll, type Comparison, type Pace, type Subject } from './measure.ts';
import { adapter, bareRelay, denying, fullGateway, mcpHub, mcpProxy, supergateway, traefik } from './subjects.ts';
import { printTargets } from './targets.ts';
import { argument, MiB, result, small, type Workload } from './workloads.ts';

const TEXTS = ['prose', 'source', 'code'] as const;

async function reportEach(subjects: Subject[], workloads: Workload[], pace: Pace): Promise<Comparison[]> {
  return Array.fromAsync(workloads.values().map((workload) => report(subjects, workload, pace)));
}

const results = (): Workload[] => TEXTS.map((kind) => result(kind));

/** The CPU of one row against that of another, in each comparison. */
const ratios = (all: Comparison[], row: number, other: number): number[] =>
  all.map(({ rows }) => (rows[row]?.cpu ?? NaN) / (rows[other]?.cpu ?? NaN));
const most = (all: Comparison[], row: number, other: number): number => Math.max(...ratios(all, row, other));
const least = (all: Comparison[], row: number, other: number): number => Math.min(...ratios(all, row, other));

export async function gatewaySuite(pace: Pace): Promise<Comparison[]> {
  const { origin } = await startServer();
  const cortex = await fullGateway([route('bench', { url: `${origin}/mcp` })]);
  const subjects = [cortex, await traefik(origin), await mcpHub(origin)];
  await warmUpAll(subjects, small(32));
  const busy = await reportEach(subjects, [small(32)], pace);
  const alone = await reportEach(subjects, [small(1)], pace);
  const large = await reportEach(subjects, results(), pace);
  for (const { name, dropped } of subjects) if (dropped) console.log(`\n${name}: ${dropped} dropped connections`);
  printTargets([
    { name: 'Times less than mcp-hub: small call', measured: least(busy, 2, 0), atLeast: 4 },
    { name: 'Times less than mcp-hub: 1 MiB result', measured: least(large, 2, 0), atLeast: 6 },
    { name: 'Times Traefik: small call', measured: most(busy, 0, 1), atMost: 1.5 },
    { name: 'Times Traefik: 1 MiB result', measured: most(large, 0, 1), atMost: 2 },
    { name: 'Times Traefik: one call in flight', measured: most(alone, 0, 1), atMost: 1.8 },
    { name: 'MiB under small calls', measured: busy[0]?.rows[0]?.memory ?? NaN, atMost: 200 },
  ]);
  return [...busy, ...large];
}

export async function argumentsSuite(pace: Pace): Promise<void> {
  const { origin } = await startServer();
  const url = `${origin}/mcp`;
  const reading = denying('args.text.contains("DROP TABLE")');
  const cortex = await fullGateway([route('bench', { url }), route('reading', { url, guardrails: reading })]);
  const subjects = [
    cortex,
    await traefik(origin),
    { ...cortex, name: 'Cortex, with a rule that reads it', prefix: 'reading_' },
  ];
  await warmUpAll(subjects.slice(0, 2), small(32));
  const measured = async (bytes: number): Promise<number> =>
    most(
      await reportEach(
        subjects,
        TEXTS.map((kind) => argument(kind, bytes)),
        pace,
      ),
      0,
      1,
    );
  printTargets([
    { name: 'Times Traefik: 1 MiB argument', measured: await measured(MiB), atMost: 4 },
    { name: 'Times Traefik: 10 MiB argument', measured: await measured(10 * MiB), atMost: 5 },
  ]);
}

export async function optionsSuite(pace: Pace): Promise<void> {
  const { origin } = await startServer();
  const url = `${origin}/mcp`;
  const servers = [route('bench', { url }), route('redacted', { url, guardrails: { redactSecrets: true } })];
  const plain = await fullGateway(servers);
  const traced = { ...(await fullGateway(servers, { OTEL_EXPORTER_OTLP_ENDPOINT: origin })), name: 'With OTLP' };
  await warmUpAll([plain, traced], small(32));
  const tracing = await reportEach([plain, traced], [small(32)], pace);
  const redacting = await reportEach(
    [plain, { ...plain, name: 'With redaction', prefix: 'redacted_' }],
    results(),
    pace,
  );
  printTargets([
    { name: 'Redaction of 1 MiB, against none', measured: most(redacting, 1, 0), atMost: 2 },
    { name: 'OTLP on, against off', measured: most(tracing, 1, 0), atMost: 1.4 },
  ]);
}

export async function adapterSuite(pace: Pace): Promise<Comparison[]> {
  const [cortex, bridge] = [await adapter(), await supergateway()];
  const subjects = [cortex, bridge, await mcpProxy()];
  await warmUpAll(subjects, small(32));
  const [busy, large] = [await reportEach(subjects, [small(32)], pace), await reportEach(subjects, results(), pace)];
  const floor = await bareRelay();
  await warmUpAll([floor, bridge, cortex], small(32));
  await report([cortex, floor, bridge], small(32), pace);
  const gain = (all: Comparison[]): number => Math.min(least(all, 1, 0), least(all, 2, 0));
  printTargets([
    { name: 'Adapter, times less than the better bridge: small call', measured: gain(busy), atLeast: 5 },
    { name: 'Adapter, times less than the better bridge: 1 MiB result', measured: gain(large), atLeast: 12 },
  ]);
  return [...busy, ...large];
}
