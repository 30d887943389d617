import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { grpcServer } from '../guardrails-sidecar/testing/wire.ts';
import { collector } from './testing/collector.ts';
import { readExports } from './testing/otlp.ts';

const [TRACE, PARENT] = ['a1'.repeat(16), 'b2'.repeat(8)];
const TRACEPARENT = `00-${TRACE}-${PARENT}-01`;

async function run(env: Record<string, string>, count = 2, ...args: string[]) {
  const program = ['--expose-gc', `${import.meta.dirname}/testing/caller.ts`, String(count), TRACEPARENT, ...args];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, program, { env, maxBuffer: Infinity });
  const lines = stdout.trim().split('\n');
  return { lines: lines.map((line) => JSON.parse(line)), ...JSON.parse(stderr) };
}

test("with no collector, the caller's trace context goes on to the server and into the audit line", async () => {
  const { sent, lines } = await run({});
  expect(sent).toBe(TRACEPARENT);
  expect(lines).toMatchObject([{ traceId: TRACE }, { traceId: TRACE }]);
});

test('a call is exported as two spans, two histograms and a log record, and the command line is not', async () => {
  const { env, bodies } = await collector();
  const { sent } = await run(env, 2, '--api-key=planted');
  const { spans, points, logs } = readExports(bodies);
  const [client, server] = spans.slice(-2);
  const common = { 'mcp.method.name': 'tools/call', 'gen_ai.tool.name': 'read', 'error.type': '-32602' };

  expect(server).toMatchObject({
    service: 'cortex-gateway',
    name: 'tools/call read',
    kind: 2,
    traceId: TRACE,
    parentSpanId: PARENT,
    status: { code: 2 },
    attributes: {
      ...common,
      'gen_ai.operation.name': 'execute_tool',
      'rpc.response.status_code': '-32602',
      'jsonrpc.request.id': '0',
      'cortex.decision.by': 'rewriteLoopback',
    },
  });
  expect(client).toMatchObject({ kind: 3, parentSpanId: server.spanId, attributes: { 'network.transport': 'pipe' } });
  expect(sent).toBe(`00-${TRACE}-${client.spanId}-01`);
  expect(points.filter(({ name }) => name.startsWith('mcp.'))).toMatchObject([
    { name: 'mcp.server.operation.duration', service: 'cortex-gateway', count: 2, attributes: common },
    { name: 'mcp.client.operation.duration', count: 2, attributes: common },
  ]);
  expect(logs.at(-1)).toMatchObject({
    traceId: TRACE,
    spanId: server.spanId,
    severityNumber: 9,
    attributes: { workspace: 'alice', server: 'files', tool: 'read', decision: 'rewritten' },
  });
  expect(bodies.join()).not.toContain('planted');
});

test('protobuf over HTTP is the default', async () => {
  const { url, paths } = await collector();
  await run({ OTEL_EXPORTER_OTLP_ENDPOINT: url });
  expect(new Set(paths)).toEqual(
    new Set(['logs', 'metrics', 'traces'].map((name) => `/v1/${name} application/x-protobuf`)),
  );
});

test('all three signals go over gRPC', async () => {
  const services = new Set();
  const server = await grpcServer((path, message) => {
    if (message.includes('tools/call')) services.add(path.split('.').at(-1));
    return Buffer.alloc(0);
  });
  onTestFinished(() => server.close());
  await run({ OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${server.port}`, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' });
  expect(services).toEqual(new Set(['Trace', 'Metrics', 'Logs'].map((name) => `${name}Service/Export`)));
});

test('a signal, or all of them, can be switched off', async () => {
  const { env, paths } = await collector();
  await run({ ...env, OTEL_SDK_DISABLED: 'true' });
  await run({ ...env, OTEL_TRACES_EXPORTER: 'none', OTEL_METRICS_EXPORTER: 'none' });
  expect(new Set(paths)).toEqual(new Set(['/v1/logs application/json']));
});

test('beside CORTEX_OTEL_*, the OTEL_* variables are left to the server', async () => {
  const [ours, theirs] = [await collector(), await collector()];
  const env = { ...theirs.env, OTEL_SERVICE_NAME: 'child', CORTEX_OTEL_SERVICE_NAME: 'mcp-files' };
  await run(env);
  const { serviceName } = await run({
    ...env,
    CORTEX_OTEL_EXPORTER_OTLP_ENDPOINT: ours.url,
    CORTEX_OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
  });
  expect(serviceName).toBe('child');
  expect(theirs.paths).toEqual([]);
  expect(readExports(ours.bodies).spans[0].service).toBe('mcp-files');
});

test.for(['absent', 'hung'])('a collector that is %s costs no call, and memory stays flat', async (fault) => {
  const { env, server } = await collector({ hangs: true });
  if (fault === 'absent') server.close();
  const { lines, heaps } = await run(env, 60_000);
  expect(lines.filter(({ msg }) => msg === 'call')).toHaveLength(60_000);
  expect(lines.filter(({ level }) => level === 'warn').length).toBeLessThanOrEqual(1);
  // Keeping the second half's spans and log records would take about 100 MiB.
  expect(heaps[1] - heaps[0]).toBeLessThan(10 * 1024 * 1024);
});
