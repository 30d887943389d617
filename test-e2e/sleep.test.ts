import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { CallToolResultSchema, CreateTaskResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  callText,
  connectAs,
  httpFixture,
  secret,
  sharedInstall,
  stdioFixture,
  toolNames,
  workspace,
} from './install/index.ts';

const cortex = sharedInstall();
let client: Client;
let longCall: Promise<unknown>;

const echo = (server: string, label: string, ms = 1) => callText(client, `${server}_wait`, { ms, label });
const deployment = (server: string) => cortex.get('deployment', `mcp-${server}`);

async function asleep(...servers: string[]) {
  for (const server of servers) {
    expect((await cortex.reaches(server, 'Sleeping')).status).toBe('True');
    await expect.poll(() => cortex.pods(server)).toEqual([]);
  }
}

async function scaleOperator(replicas: number) {
  await cortex.kubectl('scale', 'deployment/cortex-operator', `--replicas=${replicas}`);
  await expect.poll(() => cortex.list('pods', 'cortex.dev/component=operator')).toHaveLength(replicas);
}

beforeAll(async () => {
  await cortex.deploy(
    stdioFixture('dozy', { sleepAfter: '2s' }),
    httpFixture('nappy', { sleepAfter: '1s' }),
    stdioFixture('patient'),
    workspace('laptop'),
  );
  client = await connectAs(cortex, 'laptop');

  // It has to outlast the minute at which proxies and clients like to give up, which the first tests spend waiting too.
  const wait = { name: 'patient_wait', arguments: { ms: 65_000, label: 'at last' } };
  longCall = client.callTool(wait, undefined, { timeout: 100_000 }).catch(String);
});
afterAll(() => client?.close());

test('an idle server goes to zero pods and stays Ready, and listing does not wake it', async () => {
  await asleep('dozy', 'nappy');
  const { generation } = (await deployment('dozy')).metadata;
  expect(await toolNames(client)).toContain('dozy_wait');
  await Promise.all([client.listPrompts(), client.listResources()]);
  // By the time that another server has woken, this one would have been scaled too.
  expect(await echo('nappy', 'other')).toBe('other');
  expect(await deployment('dozy')).toMatchObject({ metadata: { generation }, spec: { replicas: 0 } });
  expect((await cortex.get('mcpserver', 'dozy')).status.tools).toBeGreaterThan(10);
});

test('50 calls at once to a sleeping server are all answered, and it is Ready throughout', async () => {
  const { lastTransitionTime } = await cortex.condition('dozy');
  const labels = Array.from({ length: 50 }, (_, at) => `call ${at}`);
  expect(await Promise.all(labels.map((label) => echo('dozy', label)))).toEqual(labels);
  await asleep('dozy');
  expect(await cortex.condition('dozy')).toMatchObject({ lastTransitionTime });
});

test('a call that outlasts sleepAfter keeps its server awake', async () => {
  await asleep('nappy');
  const { generation } = (await deployment('nappy')).metadata;
  expect(await echo('nappy', 'long', 5000)).toBe('long');
  // One scaling up, and at most the one down that follows the call.
  expect((await deployment('nappy')).metadata.generation - generation).toBeLessThanOrEqual(2);
});

test('a task keeps its server awake until its result is fetched', async () => {
  const params = { name: 'dozy_slow_compute', arguments: { seconds: 4 }, task: {} };
  const { task } = await client.request({ method: 'tools/call', params }, CreateTaskResultSchema);
  await new Promise((resolve) => setTimeout(resolve, 9000));
  const result = await client.experimental.tasks.getTaskResult(task.taskId, CallToolResultSchema);
  expect(result.content).toEqual([{ type: 'text', text: 'Computed' }]);
  await asleep('dozy');
});

test('no call is lost that arrives as it falls asleep', async () => {
  const { generation } = (await deployment('nappy')).metadata;
  for (let gapMs = 960; gapMs <= 1120; gapMs += 20) {
    expect(await echo('nappy', `after ${gapMs}`)).toBe(`after ${gapMs}`);
    await new Promise((resolve) => setTimeout(resolve, gapMs));
  }
  // This returns on the very event that takes its pod away.
  await cortex.kubectl('wait', 'deployment/mcp-nappy', '--for=jsonpath={.spec.replicas}=0', '--timeout=60s');
  expect(await echo('nappy', 'last')).toBe('last');
  expect((await deployment('nappy')).metadata.generation).toBeGreaterThan(generation);
});

test('scaling it up wakes it, and it later wakes to the count that it had', async () => {
  await asleep('nappy');
  await cortex.kubectl('scale', 'deployment/mcp-nappy', '--replicas=2');
  await cortex.kubectl('wait', 'deployment/mcp-nappy', '--for=jsonpath={.status.readyReplicas}=2', '--timeout=60s');
  await asleep('nappy');
  await echo('nappy', 'wake');
  const holding = echo('nappy', 'hold', 1500);
  expect((await deployment('nappy')).spec.replicas).toBe(2);
  await holding;
});

// Before the gateway is restarted, which would wait for it.
test("no hop, from Traefik to the adapter, cuts a silent call short of the server's timeout", async () => {
  expect(await longCall).toMatchObject({ content: [{ text: 'at last' }] });
});

test('with no operator, new gateways still list it and a call fails with the reason; the next operator lets it sleep on', async () => {
  await asleep('dozy', 'nappy');
  const before = [
    (await deployment('dozy')).metadata.generation,
    (await cortex.get('mcpserver', 'dozy')).metadata.resourceVersion,
  ];
  await scaleOperator(0);
  try {
    await cortex.kubectl('rollout', 'restart', 'deployment/agentgateway');
    await cortex.rolledOut('agentgateway');
    await expect.poll(() => cortex.list('pods', 'cortex.dev/component=gateway')).toHaveLength(2);
    expect(await toolNames(client)).toContain('dozy_wait');
    await expect(echo('dozy', 'unheard')).rejects.toThrow(/operator/);
  } finally {
    await scaleOperator(1);
  }
  await cortex.deploy(workspace('latecomer'));
  expect(await echo('nappy', 'heard')).toBe('heard');
  expect([
    (await deployment('dozy')).metadata.generation,
    (await cortex.get('mcpserver', 'dozy')).metadata.resourceVersion,
  ]).toEqual(before);
});

test('a change of spec wakes it, so that its catalogue is read again', async () => {
  const { command } = (await cortex.get('mcpserver', 'dozy')).spec;
  await cortex.patch('mcpserver/dozy', { spec: { command: [...command, '--version=2025-06-18'] } });
  await asleep('dozy');
  expect((await cortex.get('mcpserver', 'dozy')).status.protocolVersion).toBe('2025-06-18');
});

test('a call to a sleeping server that cannot start fails before its timeout, and status says why', async () => {
  await cortex.deploy(
    secret('fickle', { ERA: 'legacy' }),
    httpFixture('fickle', { sleepAfter: '1s', args: ['--era=$(ERA)'], envFrom: [{ secretRef: { name: 'fickle' } }] }),
  );
  await asleep('fickle');
  await cortex.apply(secret('fickle', { ERA: 'unheard-of' }));
  await expect
    .poll(async () => (await deployment('fickle')).metadata.annotations['deployment.kubernetes.io/revision'])
    .toBe('2');
  await expect(echo('fickle', 'doomed')).rejects.toThrow(/fickle/);
  expect((await cortex.reaches('fickle', 'ProcessExited')).status).toBe('False');
});
