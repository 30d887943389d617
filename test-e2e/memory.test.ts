// The memory subsystem on real pods, installed from manifests/memory and used through Traefik.
import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchChromium, noChromium } from '../memory/testing/chromium.ts';
import { DEFAULT_MODEL } from '../search/models/download.ts';
import { isFetched } from '../search/testing/models.ts';
import { eventually } from './harness/eventually.ts';
import { images, ingress, killContainer, kubectl, needsLocalNode, reach } from './harness/index.ts';
import { repository } from './harness/paths.ts';
import { callText, connectAs, imageEntry, sharedInstall, tokenOf, workspace } from './install/index.ts';

const cortex = sharedInstall();
const WEB = 'http://memory.cortex.localhost';
const PODS = 'app.kubernetes.io/name in (memory-api, memory-mongodb, mcp-memory)';

async function manifests(verb: 'apply' | 'delete', components: string[] = []) {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'cortex-memory-'));
  const base = relative(folder.path, join(repository, 'manifests/memory'));
  const overlay = {
    resources: [base],
    components: components.map((component) => join(base, component)),
    images: [imageEntry('cortex', images.cortex), imageEntry('mongo', images.mongodb)],
  };
  await writeFile(join(folder.path, 'kustomization.yaml'), JSON.stringify(overlay));
  await kubectl([verb, '--kustomize', folder.path, ...(verb === 'delete' ? ['--ignore-not-found'] : [])]);
}

async function call(name: string, tool: string, args: Record<string, unknown>) {
  await using client = await connectAs(cortex, name);
  return JSON.parse(await callText(client, `memory_${tool}`, args));
}

const found = async (name: string, query: string) =>
  (await call(name, 'search_knowledge', { query })).results.map(({ id }) => id);

async function web(name: string, path: string, method = 'GET', body?: object) {
  const authorization = `Basic ${btoa(`${name}:${await tokenOf(cortex, name)}`)}`;
  const headers = { authorization, ...(body && { 'content-type': 'application/json' }) };
  return ingress.fetch(`${WEB}/${path}`, { method, headers, body: JSON.stringify(body) });
}

let note: string;

beforeAll(async () => {
  await manifests('apply');
  await cortex.deploy(
    workspace('ada', { servers: [{ name: 'memory' }] }),
    workspace('bob', { servers: [{ name: 'memory' }] }),
    workspace('reader', { servers: [{ name: 'memory', tools: { deny: ['forget', 'remember'] } }] }),
    workspace('stranger', { servers: [] }),
  );
  await Promise.all([cortex.ready('mcpserver/memory'), cortex.rolledOut('memory-api')]);
  await eventually('the Service of memory-api', () => found('ada', 'anything'));
  note = (await call('ada', 'remember', { content: 'We chose Postgres for invoicing, because of its transactions.' }))
    .id;
});

afterAll(async () => {
  await manifests('delete', ['three-members']);
  await cortex.kubectl('delete', 'pvc', '--selector=cortex.dev/component=memory-mongodb', '--wait=false');
  await cortex.kubectl('delete', 'secret', 'memory-mongodb', '--ignore-not-found');
});

test('a note is found again after every memory pod is killed', async (context) => {
  needsLocalNode(context);
  const pods = await cortex.list('pods', PODS);
  expect(pods).toHaveLength(3);
  await Promise.all(pods.map(({ metadata }) => killContainer(metadata.name, cortex.name)));
  await cortex.kubectl('delete', 'pods', `--selector=${PODS}`, '--grace-period=1');
  await expect.poll(() => found('ada', 'why postgres for invoices?'), { timeout: 100_000 }).toEqual([note]);
});

test.skipIf(!isFetched(DEFAULT_MODEL))("a note is found by its meaning, with the image's model", async () => {
  expect(await found('ada', 'billing payments')).toEqual([note]);
});

test('the server is not Ready while memory-api is away', async () => {
  const ready = async () =>
    (await cortex.get('mcpserver', 'memory')).status.conditions.find(({ type }) => type === 'Ready').status;
  await cortex.kubectl('scale', 'deployment/memory-api', '--replicas=0');
  await expect.poll(ready, { timeout: 40_000 }).toBe('False');
  await cortex.kubectl('scale', 'deployment/memory-api', '--replicas=1');
  await cortex.ready('mcpserver/memory');
  await eventually('memory', () => found('ada', 'anything'));
});

test('another workspace has no way to a note until it is shared, and then can only read it', async () => {
  const own = (await call('bob', 'remember', { content: 'A note of my own.' })).id;
  expect(await found('bob', 'postgres')).toEqual([]);
  for (const [tool, args] of [
    ['recall', { id: note }],
    ['relate', { from: own, to: note, type: 'cites' }],
    ['query_graph', { entityId: note }],
    ['forget', { id: note }],
  ] as const) {
    await expect(call('bob', tool, args)).rejects.toThrow(`There is no ${note}`);
  }
  const door = (await call('ada', 'remember', { content: 'Open to all.', shared: true })).id;
  await call('ada', 'relate', { from: door, to: note, type: 'explains' });
  const reached = async () => (await call('bob', 'query_graph', { entityId: door })).nodes.map(({ id }) => id);
  expect(await reached()).toEqual([door]);
  expect((await web('bob', `api/entries/${note}`)).status).toBe(404);

  expect((await web('ada', `api/entries/${note}`, 'PATCH', { revision: 1, shared: true })).status).toBe(200);

  expect(await found('bob', 'postgres')).toEqual([note]);
  expect(await call('bob', 'recall', { id: note })).toMatchObject({ owner: 'ada', shared: true });
  expect(await reached()).toEqual([door, note]);
  await expect(call('bob', 'forget', { id: note })).rejects.toThrow('can only read');
  await expect(call('bob', 'relate', { from: note, to: own, type: 'cites' })).rejects.toThrow('can only read');
  expect((await web('bob', `api/entries/${note}`, 'PATCH', { revision: 2, content: 'Mine.' })).status).toBe(403);
});

test('the dashboard needs a token that was granted memory, and keeps to the granted tools', async () => {
  const anonymous = await ingress.fetch(WEB, { headers: { 'x-cortex-workspace': 'ada' } });
  expect([anonymous.status, anonymous.headers.get('www-authenticate')]).toEqual([401, expect.stringMatching(/Basic/)]);
  expect((await web('stranger', '')).status).toBe(401);
  expect(await (await web('ada', '')).text()).toContain('<title>Cortex memory</title>');

  const { id } = await call('reader', 'store_episodic', { sessionId: 's', role: 'user', content: 'Hello.' });
  expect((await web('reader', `api/entries/${id}`)).status).toBe(200);
  expect((await web('reader', `api/entries/${id}`, 'DELETE')).status).toBe(403);
  expect((await web('reader', `api/entries/${id}`, 'PATCH', { revision: 1, content: 'Bye.' })).status).toBe(403);
});

test.skipIf(noChromium)('a browser logs in with the token, and edits a note through Traefik', async () => {
  const { id } = await call('ada', 'remember', { content: 'Releases are on Monday.' });
  await using browser = await launchChromium({ [new URL(WEB).host]: new URL(ingress.url).host });
  const page = await browser.newPage({ httpCredentials: { username: '', password: await tokenOf(cortex, 'ada') } });
  await page.goto(`${WEB}/#query=release`);
  await page.getByRole('link', { name: 'on Monday' }).click();
  await page.getByRole('button', { name: 'Edit' }).click();
  await page.getByLabel('Content').fill('Releases are on Tuesday.');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect.poll(() => found('ada', 'tuesday')).toEqual([id]);
});

test('the services refuse a caller that names a workspace but lacks the credential', async () => {
  for (const [service, port, path] of [
    ['memory-api', 3006, '/api/search'],
    ['mcp-memory', 3007, '/mcp'],
  ] as const) {
    const [pod] = await cortex.list('pods', `app.kubernetes.io/name=${service}`);
    const endpoint = await reach(`pod/${pod.metadata.name}`, port, cortex.name);
    const response = await fetch(endpoint.url + path, { method: 'POST', headers: { 'x-cortex-workspace': 'ada' } });
    expect(response.status).toBe(401);
    endpoint.close();
  }
});

test('only memory-api reaches MongoDB, where a login is needed, and the gateway reaches neither', async (context) => {
  needsLocalNode(context);
  const connects = (from: string, host: string, port: number) => {
    const script = `net.connect(${port}, '${host}', () => process.exit(0)); setTimeout(() => process.exit(1), 2000)`;
    return cortex.kubectl('exec', `deployment/${from}`, '--', 'node', '-e', script).then(
      () => true,
      () => false,
    );
  };
  const paths = await Promise.all([
    connects('memory-api', 'memory-mongodb', 27017),
    connects('mcp-memory', 'memory-api', 3006),
    connects('mcp-memory', 'memory-mongodb', 27017),
    connects('agentgateway', 'memory-api', 3006),
    connects('agentgateway', 'memory-mongodb', 27017),
  ]);
  expect(paths).toEqual([true, true, false, false, false]);

  const backup = ['exec', 'deployment/memory-api', '--', 'node', '/app/cortex.js', 'memory', 'export'];
  expect(await cortex.kubectl(...backup)).toContain(note);
  await expect(cortex.kubectl(...backup, '--mongodb-uri=mongodb://memory-mongodb')).rejects.toThrow(/authentication/);
});

test('data and passwords outlive an uninstall, and the set then grows to three', { timeout: 180_000 }, async () => {
  const { data } = await cortex.get('secret', 'memory-mongodb');
  await manifests('delete');
  await cortex.kubectl('wait', '--for=delete', 'pods', `--selector=${PODS}`, '--timeout=60s');
  await manifests('apply', ['three-members']);
  await cortex.rolledOut('memory-api');
  await expect.poll(() => found('ada', 'postgres'), { timeout: 30_000 }).toEqual([note]);
  expect((await cortex.get('secret', 'memory-mongodb')).data).toEqual(data);
  expect(await cortex.kubectl('logs', 'deployment/memory-api', '--container=setup')).toMatch(
    /memory-mongodb-2.*MongoDB is ready/,
  );
});
