// One release on real pods, from `cortex doctor` before its install to an install over the data that it left.
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { eventually } from '../harness/eventually.ts';
import { get, images, ingress, kubectl, type Stored } from '../harness/index.ts';
import { repository } from '../harness/paths.ts';
import { doctor, helmIn, needsHelm, verdict } from '../install/helm.ts';
import { callText, httpFixture, imageEntry, namespaceOf, tokenOf, workspace } from '../install/index.ts';
import { startEdge } from './edge.ts';

const HOST = 'helm.localhost';
const cortex = namespaceOf('cortex-helm');
const helm = helmIn(cortex.name);
const examine = (...flags: string[]) => doctor([`--namespace=${cortex.name}`, ...flags]);
const parentRefs = [{ name: 'public', namespace: 'edge' }];
const inEdge = (app: string) => [
  {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'edge' } },
    podSelector: { matchLabels: { app } },
  },
];
let edge: Awaited<ReturnType<typeof startEdge>>;

function values(settings: object, image = images.cortex) {
  const { newName: repository, newTag: tag } = imageEntry('cortex', image);
  return {
    image: { repository, tag },
    settings: { host: HOST, ...settings },
    memory: { enabled: true, mongodbImage: images.mongodb },
    replicas: { agentgateway: 1 },
  };
}

async function call(
  tool: string,
  args: Record<string, unknown>,
  { url = `http://${HOST}/mcp`, fetch = edge.fetch } = {},
) {
  const headers = { authorization: `Bearer ${await tokenOf(cortex, 'developer')}` };
  const client = new Client({ name: 'e2e', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { fetch, requestInit: { headers } }), {
    timeout: 5000,
  });
  return callText(client, tool, args).finally(() => client.close());
}

const recall = (options = {}) => call('memory_search_knowledge', { query: 'deploys' }, options);
const callOwnHost = () => call('wait', { ms: 1, label: 'own host' }, { url: 'http://own.localhost/own/mcp' });
const names = async (kinds: string) =>
  (await cortex.list(kinds)).map(({ kind, metadata }) => `${kind}/${metadata.name}`);
const routes = () => names('httproutes,ingresses,ingressroutes');
const exposed = async () =>
  (await cortex.get('agentworkspace', 'developer')).status.conditions.find(({ type }: Stored) => type === 'Exposed');

beforeEach(needsHelm);
beforeAll(async () => {
  // The other files leave the CRDs so, and cluster.test.ts has an install on a cluster with none.
  await kubectl(['apply', '--kustomize', join(repository, 'manifests/cluster')]);
  edge = await startEdge();
});

afterAll(async () => {
  await kubectl(['delete', 'namespace', cortex.name, '--ignore-not-found', '--wait=false']);
  await edge.remove();
});

test('before an install, doctor tries NetworkPolicy in a namespace that it then removes', async () => {
  expect(await examine(`--image=${images.node}`)).toMatchObject({
    status: 0,
    Kubernetes: verdict('ok'),
    Storage: verdict('ok', /standard/),
    Ingress: verdict('ok'),
    NetworkPolicy: verdict('ok', /^enforced/),
  });
  await expect.poll(() => kubectl(['get', 'namespaces', '--output=name'])).not.toContain('cortex-doctor');
});

test('helm install makes a restricted namespace, and waits until memory is Ready', { timeout: 400_000 }, async () => {
  await helm.install(values({ httpRoute: { parentRefs, from: inEdge('another') } }), ['--create-namespace', '--wait']);
  expect((await get('namespace', cortex.name)).metadata.labels['pod-security.kubernetes.io/enforce']).toBe(
    'restricted',
  );
  expect(await cortex.condition('memory')).toMatchObject({ status: 'True' });
  await cortex.deploy(workspace('developer'), httpFixture('own', { host: 'own.localhost' }));
  expect(await routes()).toEqual(['HTTPRoute/agentgateway', 'HTTPRoute/mcp-own', 'IngressRoute/memory-web']);
});

test("status and doctor pass on a Gateway's refusal, until it admits the namespace", async () => {
  await expect
    .poll(exposed)
    .toMatchObject({ reason: 'RouteRefused', message: expect.stringContaining('NotAllowedByListeners') });
  expect(await examine('--no-probe')).toMatchObject({
    status: 1,
    Ingress: verdict('fault', /refuses/, /allowedRoutes/),
  });
  const patch = [{ op: 'replace', path: '/spec/listeners/0/allowedRoutes/namespaces/from', value: 'All' }];
  await kubectl(['patch', 'gateway/public', '--namespace=edge', '--type=json', '--patch', JSON.stringify(patch)]);
  await expect.poll(exposed).toBeUndefined();
});

test('a proxy that `from` does not name is kept out, and doctor says so', async () => {
  expect(await examine('--no-probe')).toMatchObject({ Ingress: verdict('fault', /no pod matches/) });
  await expect(recall()).rejects.toThrow('timed out');
});

test("calls go through Traefik's Gateway API provider, also at a server's own host", async () => {
  await helm.upgrade(values({ httpRoute: { parentRefs } }), ['--wait']);
  await eventually('the route', recall);
  await call('memory_remember', { content: 'The chart deploys on Fridays' });
  expect(await callOwnHost()).toBe('own host');
  expect((await edge.fetch(`http://${HOST}/mcp`, { method: 'POST' })).status).toBe(401);
});

test('doctor finds nothing wrong with the install, until a policy lets all traffic pass', async () => {
  const { status, ...findings } = await examine();
  expect(
    Object.values<Stored>(findings).map(({ state }) => state),
    JSON.stringify(findings),
  ).toEqual(Array(10).fill('ok'));
  expect(status).toBe(0);

  const spec = { podSelector: {}, policyTypes: ['Egress'], egress: [{}] };
  await cortex.apply({ apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata: { name: 'all' }, spec });
  expect(await examine()).toMatchObject({ status: 1, NetworkPolicy: verdict('fault', /^not enforced for egress:/) });
  await cortex.kubectl('delete', 'networkpolicy/all');
  await expect.poll(async () => (await names('pods,networkpolicies')).join()).not.toContain('doctor');
});

test('helm upgrade replaces the image and the kind of route, and memory is whole', { timeout: 400_000 }, async () => {
  await helm.upgrade(values({ ingress: { className: 'edge', from: inEdge('proxy') } }, images.cortexNext), ['--wait']);
  await expect.poll(routes).toEqual(['Ingress/agentgateway', 'Ingress/mcp-own', 'IngressRoute/memory-web']);
  const running = (await cortex.list('deployments')).map(({ spec }) => spec.template.spec.containers[0].image);
  expect(new Set(running)).toEqual(new Set([images.cortexNext, images.servers]));
  expect(await eventually('the Ingress', recall)).toContain('Fridays');
  expect(await eventually("the server's Ingress", callOwnHost)).toBe('own host');
  expect(await examine('--no-probe')).toMatchObject({ status: 0, Ingress: verdict('ok', /^Ingress/) });
});

test(
  'helm uninstall keeps the resources and the data, which the next install takes up',
  { timeout: 500_000 },
  async () => {
    const token = await tokenOf(cortex, 'developer');
    await helm.uninstall();
    await expect
      .poll(() => names('deployments,statefulsets,mcpservers'))
      .toEqual(['Deployment/mcp-own', 'McpServer/own']);

    await helm.install(values({}), ['--create-namespace', '--wait']);
    expect((await get('namespace', cortex.name)).metadata.labels['pod-security.kubernetes.io/enforce']).toBe(
      'restricted',
    );
    expect(await tokenOf(cortex, 'developer')).toBe(token);
    expect(await eventually("the cluster's own Traefik", () => recall({ fetch: ingress.fetch }))).toContain('Fridays');
    const dashboard = await ingress.fetch(`http://memory.${HOST}/`, { headers: { authorization: `Bearer ${token}` } });
    expect(await dashboard.text()).toContain('<title>Cortex memory</title>');
  },
);
