// The dev overlay, from the manual's own commands, with its own Traefik in place of the suite's.
import { once } from 'node:events';
import { readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { get } from 'node:https';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { LABEL } from '../../operator/render/labels.ts';
import { parseQuantity } from '../../operator/render/server/resources.ts';
import { output } from '../harness/command.ts';
import { addresses, images, ingress, kubectl, needsLocalNode, reach, registry, type Stored } from '../harness/index.ts';
import { repository } from '../harness/paths.ts';
import { installTraefik } from '../harness/traefik.ts';
import { callText, connectAs, namespaceOf, secret, tokenOf, toolNames, workspace } from '../install/index.ts';
import { copyOfCheckout } from './copy.ts';

const MANUAL = 'README.md';
const LOCALHOST = 'http://localhost:8080/mcp';
const [cortex, platform] = [namespaceOf('cortex'), namespaceOf('platform')];
let checkout: string;

async function followManual(): Promise<void> {
  const blocks = (await readFile(join(repository, MANUAL), 'utf8')).match(/(?<=```sh\n)[^]*?(?=```)/g)!;
  const lines = blocks.find((block) => block.includes('kubectl apply -k manifests/overlays/dev'))!.split('\n');
  // Those CRDs come from the internet, and the suite has its own.
  const commands = lines.filter((line) => line.startsWith('kubectl') && !line.includes('traefik-crds'));
  await output('timeout', ['150', 'bash', '-ec', commands.join('\n')], { cwd: checkout }).catch(
    async (error: Error) => {
      throw new Error(`${error.message}\n${await cortex.kubectl('get', 'cortex,pods', '--output=wide')}`);
    },
  );
}

async function uninstall(): Promise<void> {
  await output('kubectl', ['delete', '-k', 'manifests/overlays/dev', '--ignore-not-found'], { cwd: checkout });
  const left = () => cortex.kubectl('get', 'pods', '--selector=cortex.dev/component', '--output=name');
  await vi.waitFor(async () => expect(await left()).toBe(''), { timeout: 120_000, interval: 1000 });
}

async function empty(): Promise<void> {
  await cortex.clear();
  await uninstall();
  await cortex.kubectl('delete', 'persistentvolumeclaims,secrets', '--all');
}

beforeAll(async () => {
  const agent = workspace('agent', { image: images.node, servers: [{ name: 'memory' }] });
  const files = { 'agent.yaml': { ...agent, metadata: { name: 'agent', namespace: 'cortex' } } };
  checkout = await copyOfCheckout(['../../servers/firecrawl'], files);
  await kubectl(['apply', '-k', join(repository, 'manifests/cluster')]);
  await kubectl(['delete', 'clusterrolebinding/e2e-traefik']);
  await Promise.all([empty(), registry(cortex.name)]);
  await cortex.apply(secret('cortex-keys', { FIRECRAWL_API_KEY: 'fc-not-a-key' }));
  await followManual();
}, 400_000);

afterAll(async () => {
  await empty();
  await kubectl(['label', 'namespace/platform', 'pod-security.kubernetes.io/enforce-']);
  await installTraefik();
  await rm(checkout, { recursive: true });
});

test("the catalogue's servers are Ready, and answer on localhost through the overlay's Traefik", async () => {
  await platform.rolledOut('traefik');
  await using client = await connectAs(cortex, 'developer', LOCALHOST);
  const tools = await toolNames(client);
  expect(tools).toEqual(
    expect.arrayContaining([
      'context7_resolve-library-id',
      'firecrawl_firecrawl_scrape',
      'playwright_browser_navigate',
    ]),
  );
  expect(tools).not.toContain('playwright_browser_run_code_unsafe');
  await using byName = await connectAs(cortex, 'developer', 'http://cortex.localhost:8080/mcp');
  expect(await toolNames(byName)).toEqual(tools);
});

test("the memory dashboard is behind the workspace's token", async () => {
  const status = async (headers = {}) =>
    (await ingress.fetch('http://memory.cortex.localhost:8080/', { headers })).status;
  await expect.poll(status).toBe(401);
  expect(await status({ authorization: `Bearer ${await tokenOf(cortex, 'developer')}` })).toBe(200);
});

test('the operator has applied what cortex render prints', async () => {
  const input = await kubectl(['kustomize', join(checkout, 'manifests/overlays/dev')]);
  const printed = await output('node', [join(repository, 'cli/entry.js'), 'render', '-f', '-'], { input });
  const asStored = (key: unknown, value: Stored) => {
    if (key === 'memory') return expect.toSatisfy((stored) => parseQuantity(stored) === parseQuantity(value));
    if (Array.isArray(value) && value.length === 0) return undefined;
    return value === 'made-in-the-cluster' ? expect.any(String) : value;
  };
  const objects: Stored[] = parseAllDocuments(printed).map((document) => document.toJS({ reviver: asStored }));
  const kinds = new Set(objects.map(({ kind }) => kind));
  expect(kinds).toContain('Deployment');
  const stored = await cortex.list([...kinds].join());
  for (const object of objects) {
    const twin = stored.find(({ kind, metadata }) => kind === object.kind && metadata.name === object.metadata.name);
    expect(twin).toMatchObject(object);
  }
});

test("after map-host, a browser's pod reaches the developer's machine", async (context) => {
  needsLocalNode(context);
  await using site = createServer((_request, response) => response.end('my dev server')).listen(0, addresses.node);
  await once(site, 'listening');
  await output(join(repository, 'scripts/map-host'), [], { env: { HOST_ADDRESS: addresses.node } });
  // A browser needs the web as well, which `egress.to` alone would close.
  expect((await cortex.get('mcpserver', 'playwright')).spec.egress.internet).toBe(true);
  await expect.poll(() => cortex.condition('playwright')).toMatchObject({ status: 'True' });
  await using client = await connectAs(cortex, 'developer', LOCALHOST);
  // The call wakes its pod, whether or not the image has a browser.
  await client.callTool({ name: 'playwright_browser_close' });
  const url = `http://host.docker.internal:${(site.address() as Stored).port}`;
  const fetchInPod = async () => {
    const [pod] = await cortex.list('pods', `cortex.dev/server=playwright,${LABEL.caller}=developer`);
    const script = `fetch('${url}', {signal: AbortSignal.timeout(2000)}).then((r) => r.text()).then(console.log)`;
    return cortex.kubectl('exec', pod.metadata.name, '--container=server', '--', 'node', '-e', script);
  };
  await expect.poll(fetchInPod).toBe('my dev server\n');
});

test(
  'deleting the overlay and applying it again loses no workspace file and no memory',
  { timeout: 400_000 },
  async () => {
    const inWorkspace = async (script: string) => {
      const [pod] = await cortex.list('pods', 'cortex.dev/workspace=agent');
      return cortex.kubectl('exec', pod.metadata.name, '--container=agent', '--', 'sh', '-ec', script);
    };
    const call = async (tool: string, args: Record<string, unknown>) => {
      await using client = await connectAs(cortex, 'developer', LOCALHOST);
      return await callText(client, tool, args);
    };
    await inWorkspace('echo work > /workspace/draft; echo login > ~/.login');
    await call('memory_remember', { content: 'Deploys happen on Tuesdays' });

    await uninstall();
    await followManual();

    expect(await inWorkspace('cat /workspace/draft ~/.login')).toBe('work\nlogin\n');
    await expect.poll(() => call('memory_search_knowledge', { query: 'deploys' })).toContain('Tuesdays');
  },
);

test("with prod's settings, Traefik serves the public host over TLS, as the tunnel asks for it", async () => {
  const settings = join(repository, 'manifests/overlays/prod/settings.yaml');
  await cortex.kubectl('patch', 'configmap/cortex-settings', '--patch-file', settings);
  await expect
    .poll(async () => (await cortex.get('agentworkspace', 'developer')).status.url)
    .toBe('https://cortex.example.com/mcp');
  using traefik = await reach('service/traefik', 443, 'platform');
  const options = { host: traefik.host, port: traefik.port, servername: 'traefik.platform', rejectUnauthorized: false };
  const status = async () => {
    const [response] = await once(
      get({ ...options, path: '/mcp', headers: { host: 'cortex.example.com' } }),
      'response',
    );
    return response.resume().statusCode;
  };
  // Only the gateway asks for a token.
  await expect.poll(status).toBe(401);
});
