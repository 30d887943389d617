import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { plantedToken } from '../guardrails-sidecar/testing/tables.ts';
import { readExports } from '../telemetry/testing/otlp.ts';
import { eventually } from './harness/eventually.ts';
import { kubectl, needsLocalNode } from './harness/index.ts';
import {
  callText,
  configMap,
  connectAs,
  connectWith,
  fromSecret,
  httpFixture,
  install,
  namespaceOf,
  secret,
  stdioFixture,
  tokenOf,
  workspace,
} from './install/index.ts';
import { startPrometheus } from './telemetry/prometheus.ts';
import { dashboardQueries, dashboardVariables } from './telemetry/queries.ts';
import { startReceiver } from './telemetry/receiver.ts';

const HOST = 'observed.localhost';
const cortex = namespaceOf('cortex-observed');
const connect = () => connectAs(cortex, 'alice', `http://${HOST}/mcp`);
const planted = Object.fromEntries(
  ['argument', 'environment', 'header', 'commandLine'].map((place) => [place, randomBytes(12).toString('hex')]),
);
let receiver: Awaited<ReturnType<typeof startReceiver>>;

beforeAll(async () => {
  receiver = await startReceiver();
  await kubectl(['create', 'namespace', cortex.name]);
  await cortex.apply(
    configMap('cortex-telemetry', {
      OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
      OTEL_BSP_SCHEDULE_DELAY: '200',
      OTEL_METRIC_EXPORT_INTERVAL: '2000',
    }),
  );
  await install({ namespace: cortex.name, settings: { host: HOST } });
  await cortex.deploy(
    secret('planted', planted),
    stdioFixture('files', {
      args: [`--require-header=x:${planted.commandLine}`],
      env: [{ name: 'API_KEY', ...fromSecret('planted', 'environment') }],
      guardrails: {
        rewriteLoopback: 'elsewhere',
        redactSecrets: true,
        deny: [{ when: "tool == 'count' && has(args.force)", message: 'Not by force.' }],
      },
    }),
    httpFixture('web', { timeout: '2s', headers: [{ name: 'x-api-key', ...fromSecret('planted', 'header') }] }),
    workspace('alice'),
  );
  // It makes the sidecar log, and is the server that is not Ready.
  await cortex.apply(httpFixture('broken', { guardrails: { deny: [{ when: 'tool ==' }] } }));
}, 300_000);

afterAll(async () => {
  await kubectl(['delete', 'namespace', cortex.name, '--wait=false']);
  await receiver.remove();
});

const podsOf = (component: string) => cortex.list('pods', `cortex.dev/component=${component}`);

test('a collector gets one connected trace for a call, its metrics and its audit line, and no secret', async () => {
  await using client = await connect();
  const [traceId, callerSpan] = [randomBytes(16).toString('hex'), randomBytes(8).toString('hex')];
  const args = { url: 'http://localhost:3000/', password: planted.argument, token: plantedToken };
  await callText(client, 'web_echo_raw', args);
  await expect(callText(client, 'files_count', { ...args, force: true })).rejects.toThrow('Not by force.');
  await expect(callText(client, `files_${planted.argument}`)).rejects.toThrow();
  const result = await client.callTool({
    name: 'files_echo_raw',
    arguments: args,
    _meta: { traceparent: `00-${traceId}-${callerSpan}-01` },
  });
  const received = JSON.parse(result.content[0].text).params;
  expect(received.arguments).toEqual({ ...args, url: 'http://elsewhere:3000/', token: '[REDACTED]' });

  const bodies = await eventually(
    'every signal of the call',
    async () => {
      const all = await receiver.bodies();
      const { spans, logs, points } = readExports(all);
      const trace = spans.filter((span) => span.traceId === traceId);
      const paths = (parent: string, path = ''): string[] =>
        trace
          .filter((span) => span.parentSpanId === parent)
          .flatMap((span) => [path + span.service, ...paths(span.spanId, `${path + span.service} > `)]);
      expect(paths(callerSpan).sort()).toEqual([
        'cortex-gateway',
        'cortex-gateway > cortex-gateway',
        'cortex-gateway > cortex-gateway > mcp-files',
        'cortex-gateway > cortex-gateway > mcp-files > mcp-files',
        'cortex-gateway > cortex-guardrails',
        'cortex-gateway > cortex-guardrails',
      ]);
      expect(trace).toHaveLength(6);
      expect(trace.find((span) => span.parentSpanId === callerSpan).name).toBe('tools/call echo_raw');
      const last = trace.find((span) => span.service === 'mcp-files' && span.kind === 3);
      expect(received._meta.traceparent).toBe(`00-${traceId}-${last.spanId}-01`);

      const call = { workspace: 'alice', server: 'files' };
      expect(logs.filter((log) => log.traceId === traceId)).toMatchObject([
        {
          body: 'call',
          attributes: { ...call, tool: 'echo_raw', by: 'rewriteLoopback, redactSecrets', outcome: 'ok' },
        },
      ]);
      expect(logs.filter((log) => log.attributes.tool === 'count')).toMatchObject([
        { attributes: { ...call, decision: 'denied', by: 'deny[0]', outcome: 'denied' } },
      ]);
      const labels = { 'cortex.server': 'files', 'gen_ai.tool.name': 'echo_raw', 'cortex.workspace': 'alice' };
      expect(points.filter(({ name }) => name === 'mcp.server.operation.duration')).toContainEqual(
        expect.objectContaining({ count: 1, attributes: expect.objectContaining(labels) }),
      );
      const services = ['cortex-gateway', 'cortex-guardrails', 'cortex-operator', 'mcp-files'];
      expect([...new Set(logs.map(({ service }) => service))].sort((a, b) => a.localeCompare(b))).toEqual(services);
      expect(points.map(({ service, name }) => `${service} ${name}`)).toEqual(
        expect.arrayContaining([
          'cortex-guardrails cortex.guardrail.checks',
          'cortex-operator cortex.reconcile.duration',
          'mcp-files mcp.server.operation.duration',
        ]),
      );
      expect(spans.map(({ service, name }) => `${service} ${name}`)).toContain('cortex-operator reconcile McpServer');
      return all;
    },
    40,
  );

  const pods = await cortex.list('pods');
  const printed = await Promise.all(pods.map((pod) => cortex.kubectl('logs', '--all-containers', pod.metadata.name)));
  expect(printed.join()).toContain(traceId);
  const everything = [...bodies, ...printed].join();
  const secrets = { ...planted, plantedToken, token: await tokenOf(cortex, 'alice'), key: (await cortex.table()).key };
  expect(Object.entries(secrets).filter(([, value]) => everything.includes(value))).toEqual([]);
});

test("a rule that does not compile shows in status, and its server's calls are refused", async () => {
  await expect
    .poll(() => cortex.condition('broken'))
    .toMatchObject({
      status: 'False',
      message: expect.stringContaining('deny[0].when does not compile'),
    });
  await using client = await connect();
  await expect.poll(() => callText(client, 'broken_count').catch(String)).toMatch(/calls are refused/);
});

test('calls go on without the collector', async () => {
  await receiver.remove();
  await using client = await connect();
  for (let n = 0; n < 20; n++) expect(await callText(client, 'files_wait', { ms: 50, label: `${n}` })).toBe(`${n}`);
});

test('every query of the dashboard and the alerts runs on Prometheus, and has data from a real run', async (context) => {
  needsLocalNode(context);
  const pods = [...(await podsOf('gateway')), ...(await podsOf('operator'))];
  await using prometheus = await startPrometheus(pods.map((pod) => `${pod.status.podIP}:9090`));
  // Nothing listens on that port of the gateway's pod.
  await cortex.deploy(httpFixture('scanned', { guardrails: { processors: [{ address: '127.0.0.1:1' }] } }));
  await using client = await connect();

  let round = 0;
  async function useCortex() {
    await Promise.allSettled([
      callText(client, 'files_count'),
      callText(client, 'files_count', { force: true }),
      callText(client, 'files_test_error_handling'),
      callText(client, 'scanned_count'),
      ...Array.from({ length: 20 }, () => connectWith('v1', `http://${HOST}/mcp`, 'a-token-that-nobody-has')),
      callText(client, 'web_wait', { ms: 10_000 }),
      cortex.patch('agentworkspace/alice', { spec: { servers: [{ name: '*' }, { name: `round-${round++}` }] } }),
    ]);
  }

  expect(dashboardQueries).toHaveLength(32);

  await eventually(
    'data in every panel, and alerts for what is wrong',
    async () => {
      await useCortex();
      for (const query of dashboardQueries) {
        const values = (await prometheus.query(query)).map(({ value }) => Number(value[1]));
        expect(Math.max(...values), query).toBeGreaterThan(0);
      }
      const [{ rules }] = (await prometheus.api('rules')).groups;
      expect(Object.fromEntries(rules.map(({ name, health, state }) => [name, `${health} ${state}`]))).toEqual({
        CortexCallsFailing: 'ok pending',
        CortexGuardrailsRefusing: 'ok pending',
        CortexProcessorFailing: 'ok pending',
        CortexAuthenticationFailing: 'ok pending',
        CortexServersNotReady: 'ok pending',
        CortexReconcilesFailing: expect.stringMatching(/^ok/),
      });
      // Nothing here makes a reconcile fail, so this shows that the rule's series exist.
      expect(await prometheus.query(rules.at(-1).query.replace('"error"', '"success"'))).not.toEqual([]);
    },
    60,
  );

  for (const { name, query } of dashboardVariables) {
    const [, selector, label] = /^label_values\((.*), (\w+)\)$/.exec(query);
    const values = await prometheus.api(`label/${label}/values`, { 'match[]': selector });
    expect(values).toContain({ server: 'files', tool: 'count', workspace: 'alice' }[name]);
  }
});

test('the dashboard and the alerts apply as ConfigMaps', async () => {
  for (const folder of ['dashboards', 'alerts']) {
    const path = `${import.meta.dirname}/../manifests/platform/${folder}`;
    expect(await kubectl(['apply', '--dry-run=server', '--kustomize', path])).toMatch(/^configmap\/cortex-/);
  }
});
