// Every way through the gateway, each at four sizes of real source code.
import { writeFileSync } from 'node:fs';
import { bearer, resourceOf, route, startGateway, workspace, type RunningGateway } from '../rig/cortex.ts';
import { printTable, whole } from '../rig/figures.ts';
import { CORTEX, STDIO_SERVER, startServer } from '../rig/processes.ts';
import { startIssuer } from './issuer.ts';
import { compare, warmUp, type Pace, type Subject } from './measure.ts';
import { adapter, subjectOf, through, traefik } from './subjects.ts';
import { FETCH, MiB, result, sizeName, type Fetch } from './workloads.ts';

const SIZES = [200, 2000, MiB, 10 * MiB];

type Path = [Subject, Fetch?];

async function protocolPaths(gateway: RunningGateway): Promise<Path[]> {
  return [
    [await through(gateway, 'Legacy client, legacy server')],
    [await through(gateway, 'Modern client, legacy server', { dialect: 'modern' })],
    [await through(gateway, 'Legacy client, modern server', { prefix: 'modern_' })],
    [await through(gateway, 'Modern client, modern server', { dialect: 'modern', prefix: 'modern_' })],
    [await through(gateway, 'Client on the SSE of 2024', { dialect: 'sse' })],
    [await through(gateway, 'Server on the SSE of 2024', { prefix: 'streamed_' })],
    [await through(gateway, '`POST /sse`, no session', { dialect: 'once' })],
    [await through({ ...gateway, origin: `${gateway.origin}/bench` }, '`/<server>/mcp`', { prefix: '' })],
    [await through(gateway, 'Reply as SSE', { prefix: 'events_' })],
    [await through(gateway, 'Reply with `id` last', { prefix: 'last_' })],
    [await through(gateway, 'Tool of a server with resources', { prefix: 'rich_' })],
    [await through(gateway, '`resources/read`', { prefix: 'rich_' }), FETCH.resource],
    [await through(gateway, '`prompts/get`', { prefix: 'rich_' }), FETCH.prompt],
  ];
}

async function allPaths(origin: string): Promise<Path[]> {
  const at = (name: string, query = '', spec = {}): ReturnType<typeof route> =>
    route(name, { url: `${origin}/mcp?${query}`, ...spec });
  const [{ jwt, ...oidc }, adapted] = [await startIssuer('person-0'), await adapter()];
  const traced = await startGateway({ servers: [at('bench')], env: { OTEL_EXPORTER_OTLP_ENDPOINT: origin } });
  const processor = await startGateway({ servers: [] });
  const people = Array.from({ length: 200 }, (_, one) =>
    workspace(`person-${one}`, { oidc: { sub: [`person-${one}`] } }),
  );
  const gateway = await startGateway({
    oidc,
    workspaces: [workspace(), workspace('searching', { toolSearch: true }), ...people],
    servers: [
      at('bench'),
      at('modern', 'modern'),
      at('events', 'events'),
      at('last', 'idLast'),
      at('rich', 'resources'),
      at('redacted', '', { guardrails: { redactSecrets: true } }),
      at('processed', '', { guardrails: { processors: [{ address: processor.sidecar }] } }),
      route('streamed', { url: `${origin}/sse`, transport: 'sse' }),
      route('stdio', { url: adapted.url, headers: [{ name: 'authorization', value: bearer().authorization }] }),
    ],
  });
  writeFileSync('/run/dev.json', JSON.stringify(resourceOf('bench', { command: STDIO_SERVER })));
  const dev = (port: string): string[] => [...CORTEX, 'dev', '-f', '/run/dev.json', '--port', port];
  const withAdapter = { ...gateway, processes: [...gateway.processes, ...adapted.processes] };
  return [
    [await traefik(origin)],
    ...(await protocolPaths(gateway)),
    [await through(withAdapter, 'stdio, adapter included', { prefix: 'stdio_' })],
    [await subjectOf('stdio under `cortex dev`', dev, { prefix: 'bench_' })],
    [await through(gateway, 'Redaction', { prefix: 'redacted_' })],
    [await through(gateway, 'One ExtMCP processor, not included', { prefix: 'processed_' })],
    [await through(gateway, '`cortex_call_tool`', { headers: bearer('searching') }), FETCH.searched],
    [await through(gateway, 'OIDC, among 200 workspaces', { headers: { authorization: `Bearer ${jwt}` } })],
    [await through(traced, 'OTLP on: every span and log line')],
  ];
}

export async function pathsSuite(pace: Pace): Promise<void> {
  const paths = await allPaths((await startServer()).origin);
  const warmed = new Set<unknown>();
  for (const [subject, fetch] of paths) {
    const last = subject.processes.at(-1);
    await warmUp([subject, result('source', 200, fetch)], warmed.has(last) ? 4000 : 20_000);
    warmed.add(last);
  }
  const rows = paths.map(([{ name }]) => [name]);
  for (const bytes of SIZES) {
    const all = await compare(
      paths.map(([subject, fetch]) => [subject, result('source', bytes, fetch)]),
      pace,
    );
    for (const [at, { cpu }] of all.entries()) rows[at]?.push(whole(cpu));
  }
  printTable(['CPU µs for a result of', ...SIZES.map(sizeName)], rows);
}
