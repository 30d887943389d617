// The main job, memory and an agent's pod, where the cluster assigns the user id. `make e2e` also runs it over IPv6.
import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { addresses, apply, images, kubectl, needsLocalNode, onLocalNode, registry } from '../harness/index.ts';
import { repository } from '../harness/paths.ts';
import { agentsOf } from '../install/agents.ts';
import { assignIds } from '../install/assigned-ids.ts';
import { callText, configMap, connectAs, httpFixture, namespaceOf, server, workspace } from '../install/index.ts';
import { suiteImages } from './copy.ts';

const cortex = namespaceOf('assigned');
const { sh, call } = agentsOf(cortex);
const cleanup = new AsyncDisposableStack();
const HOST = 'assigned.localhost';
const PAGE = `http.createServer((_, out) => out.end('from the agent')).listen(5173, '127.0.0.1')`;
let id: number;

async function withComponent(resources: string[], more: object = {}): Promise<string> {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'cortex-openshift-'));
  const shipped = (path: string) => relative(folder.path, join(repository, 'manifests', path));
  const overlay = { resources: resources.map(shipped), components: [shipped('overlays/openshift')], ...more };
  await writeFile(join(folder.path, 'kustomization.yaml'), JSON.stringify(overlay));
  return await kubectl(['kustomize', folder.path]);
}

beforeEach(needsLocalNode);
beforeAll(async () => {
  if (!onLocalNode) return;
  ({ id } = cleanup.use(await assignIds(cortex.name)));
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: cortex.name, labels } });
  cleanup.defer(async () => {
    await kubectl(['delete', 'namespace', cortex.name, '--wait=false']);
  });
  await kubectl(['apply', '--kustomize', join(repository, 'manifests/cluster')]);
  await kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  await registry(cortex.name);

  const settings = JSON.stringify(configMap('cortex-settings', { host: HOST, nodeImage: images.node }));
  const patches = [{ target: { kind: 'ConfigMap', name: 'cortex-settings' }, patch: settings }];
  await apply(await withComponent(['base', 'memory'], { namespace: cortex.name, images: suiteImages, patches }));
  await cortex.deploy(
    server('shortest', { command: ['npx', '-y', '@modelcontextprotocol/server-everything'] }),
    httpFixture('web', { egress: { hosts: [] } }),
    server('browser', {
      image: images.agent,
      command: ['node', '/srv/browser.ts'],
      isolation: 'pod',
      guardrails: { rewriteLoopback: 'caller' },
    }),
    workspace('coder', {
      agent: 'copilot',
      image: images.agent,
      command: ['node', '-e', PAGE],
      ports: [{ port: 5173 }],
      servers: [{ name: '*' }],
    }),
  );
  await Promise.all([cortex.ready('mcpserver/memory'), cortex.rolledOut('memory-api')]);
});
afterAll(() => cleanup.disposeAsync());

test("every pod runs as the assigned user, with an address of the cluster's family", async () => {
  const pods = await cortex.list('pods');
  const components = new Set(pods.map(({ metadata }) => metadata.labels['cortex.dev/component']));
  expect(components).toEqual(
    new Set(['operator', 'gateway', 'egress', 'server', 'workspace', 'memory-api', 'memory-mongodb']),
  );
  expect(pods.filter(({ spec }) => spec.securityContext.runAsUser !== id)).toEqual([]);
  expect(await sh('coder', 'id -u')).toBe(String(id));
  const { podIPs } = pods.find(({ metadata }) => metadata.name === 'memory-mongodb-0').status;
  expect(podIPs.map(({ ip }) => ip.includes(':'))).toEqual([addresses!.podRange.includes(':')]);
});

test('a client calls a stdio server, an HTTP server and memory through Traefik', async () => {
  await using client = await connectAs(cortex, 'coder', `http://${HOST}/mcp`);
  expect(await callText(client, 'shortest_echo', { message: 'one' })).toBe('Echo: one');
  expect(await callText(client, 'web_wait', { ms: 1, label: 'two' })).toBe('two');
  await expect.poll(() => callText(client, 'memory_search_knowledge', { query: 'volumes' })).toContain('results');
  await callText(client, 'memory_remember', { content: 'Volumes outlast their workspaces.' });
  expect(await callText(client, 'memory_search_knowledge', { query: 'volumes' })).toContain('outlast');
});

test("an agent commits on its volume, and its own server's pod reaches its port", async () => {
  const commit = 'git -c user.name=A -c user.email=a@example.com commit -qm First';
  expect(await sh('coder', `git init -q && echo a >a && git add a && ${commit} && git ls-files`)).toBe('a');
  const page = JSON.parse(await call('coder', 'browser_open', { url: 'http://localhost:5173/' }));
  expect(page).toMatchObject({ status: 200, body: 'from the agent' });
});

test('a pod that names another user is refused, and status says so', async () => {
  await cortex.apply(httpFixture('fixed', { podTemplate: { spec: { securityContext: { runAsUser: 1000 } } } }));
  expect((await cortex.reaches('fixed', 'PodRefused')).message).toContain("1000 is not in the namespace's range");
});

test.for(['dev', 'prod'])('the component leaves no id in the %s overlay', async (name) => {
  const text = await withComponent([`overlays/${name}`]);
  expect(text).not.toMatch(/(runAsUser|runAsGroup|fsGroup):/);
  const objects = parseAllDocuments(text).map((document) => document.toJS());
  expect(objects.find(({ metadata }) => metadata.name === 'cortex-settings').data.userIds).toBe('assigned');
});
