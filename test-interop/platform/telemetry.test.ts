// The real Collector and Prometheus as pods of the shipped manifests. Stand-ins for Tempo and Loki keep what they are sent.
import { randomBytes } from 'node:crypto';
import { request } from 'undici';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { kustomize } from '../../scripts/chart/programs.ts';
import { eventually } from '../../test-e2e/harness/eventually.ts';
import { apply, kubectl, needsLocalNode, onLocalNode, reach, type Stored } from '../../test-e2e/harness/index.ts';
import { callText, httpFixture, stdioFixture, workspace } from '../../test-e2e/install/index.ts';
import { dashboardQueries } from '../../test-e2e/telemetry/queries.ts';
import { connect, cortex, platform } from './testing/cluster.ts';
import { buildForNode } from './testing/overlay.ts';

let objects: Stored[] = [];

async function get(service: string, port: number, path: string): Promise<Buffer> {
  using endpoint = await reach(`service/${service}`, port, platform.name);
  return Buffer.from(await (await fetch(endpoint.url + path)).arrayBuffer());
}

async function prometheus(path: string): Promise<Stored> {
  const answer = JSON.parse(String(await get('prometheus', 9090, `/api/v1/${path}`)));
  if (answer.status !== 'success') throw new Error(`${path}: ${answer.error}`);
  return answer.data;
}

beforeEach(needsLocalNode);
beforeAll(async () => {
  if (!onLocalNode) return;
  objects = await buildForNode(
    { resources: ['base'], components: ['platform/collector', 'platform/grafana'] },
    { 'otel/opentelemetry-collector': 'collector', 'prom/prometheus': 'prometheus' },
  );
  await apply(kustomize({ resources: ['bootstrap'] }));
  await apply(objects);
  for (const store of ['prometheus', 'tempo', 'loki'])
    await platform.kubectl('rollout', 'status', `statefulset/${store}`, '--timeout=200s');
  await platform.rolledOut('otel-collector');
  await cortex.deploy(
    stdioFixture('files', { guardrails: { deny: [{ when: "tool == 'count' && has(args.force)" }] } }),
    httpFixture('web', { timeout: '2s' }),
    // Nothing listens on that port of the gateway's pod.
    httpFixture('scanned', { guardrails: { processors: [{ address: '127.0.0.1:1' }] } }),
    workspace('alice'),
  );
  await cortex.apply(httpFixture('broken', { guardrails: { deny: [{ when: 'tool ==' }] } }));
});

afterAll(async () => {
  if (!onLocalNode) return;
  await cortex.clear();
  await kubectl(['delete', '--filename=-'], {
    input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }),
  });
});

test("the Collector passes on a call's trace to Tempo's address, and its audit line to Loki's", async () => {
  await using client = await connect('alice');
  const traceId = randomBytes(16);
  await client.callTool({
    name: 'files_count',
    _meta: { traceparent: `00-${traceId.toString('hex')}-${randomBytes(8).toString('hex')}-01` },
  });
  await eventually('the trace and the audit line', async () => {
    const [traces, logs] = await Promise.all([get('tempo', 4318, '/bodies'), get('loki', 3100, '/bodies')]);
    expect([traces.includes(traceId), logs.includes(traceId)]).toEqual([true, true]);
    for (const service of ['cortex-gateway', 'cortex-guardrails', 'cortex-operator', 'mcp-files']) {
      expect(traces.includes(service), service).toBe(true);
    }
  });
});

test('with metrics pushed through the Collector, every panel has data and the alerts see what is wrong', async () => {
  await using client = await connect('alice');
  using gateway = await reach('service/agentgateway', 8080, cortex.name);
  const headers = { authorization: 'Bearer a-token-that-nobody-has', host: 'localhost' };
  let round = 0;
  await eventually(
    'data in every panel, and alerts for what is wrong',
    async () => {
      await Promise.allSettled([
        callText(client, 'files_count'),
        callText(client, 'files_count', { force: true }),
        callText(client, 'files_test_error_handling'),
        callText(client, 'scanned_count'),
        callText(client, 'web_wait', { ms: 10_000 }),
        ...Array.from({ length: 20 }, () =>
          request(`${gateway.url}/mcp`, { method: 'POST', headers }).then(({ body }) => body.dump()),
        ),
        cortex.patch('agentworkspace/alice', { spec: { servers: [{ name: '*' }, { name: `round-${round++}` }] } }),
      ]);
      for (const query of dashboardQueries) {
        const { result } = await prometheus(`query?query=${encodeURIComponent(query)}`);
        expect(Math.max(...result.map(({ value }) => Number(value[1]))), query).toBeGreaterThan(0);
      }
      const [{ rules }] = (await prometheus('rules')).groups;
      expect(Object.fromEntries(rules.map(({ name, health, state }) => [name, `${health} ${state}`]))).toEqual({
        CortexCallsFailing: 'ok pending',
        CortexGuardrailsRefusing: 'ok pending',
        CortexProcessorFailing: 'ok pending',
        CortexAuthenticationFailing: 'ok pending',
        CortexServersNotReady: 'ok pending',
        CortexReconcilesFailing: expect.stringMatching(/^ok/),
      });
    },
    180,
  );
  expect(await platform.kubectl('logs', 'deployment/otel-collector')).not.toMatch(/Dropping data|deprecated/i);
});

test("each of the gateway's replicas has series of its own", async () => {
  const { result } = await prometheus(
    `query?query=${encodeURIComponent('process_memory_usage_bytes{job="cortex-gateway"}')}`,
  );
  expect(new Set(result.map(({ metric }) => metric.instance)).size).toBe(2);
});
