// The last release is installed, filled, and upgraded under load. The tests after the first look at what it kept.
import { once } from 'node:events';
import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { TestClient } from '../testing/clients.ts';
import { eventually } from './harness/eventually.ts';
import { extractRelease } from './harness/images/released.ts';
import { addresses, images, ingress, kubectl, needsLocalNode, type Stored } from './harness/index.ts';
import { repository } from './harness/paths.ts';
import { agentsOf } from './install/agents.ts';
import {
  CALL_MS,
  configMap,
  connectWith,
  httpFixture,
  imageEntry,
  keepTrying,
  namespaceOf,
  server,
  stdioFixture,
  tokenOf,
  workspace,
  type Lane,
} from './install/index.ts';

const cortex = namespaceOf('upgrade');
const agents = agentsOf(cortex);
const ENDPOINT = 'http://upgrade.localhost/mcp';
const KINDS = 'mcpservers,agentworkspaces';
const CREDENTIAL = `ghp_${'a1B2c3'.repeat(6)}`;

const settings = {
  host: new URL(ENDPOINT).host,
  nodeImage: images.node,
  oidc: { issuer: 'https://issuer.localhost', audience: ENDPOINT },
};

/** Its one tool adds the pod's name to a file in the home folder, and returns the file. */
const DIARY = `
  const sdk = (path) => require('/srv/node_modules/@modelcontextprotocol/sdk/dist/cjs/server/' + path);
  const server = new (sdk('mcp.js').McpServer)({ name: 'diary', version: '1' });
  server.registerTool('sign', {}, () => {
    const file = process.env.HOME + '/diary';
    fs.appendFileSync(file, os.hostname() + ';');
    return { content: [{ type: 'text', text: fs.readFileSync(file, 'utf8') }] };
  });
  server.connect(new (sdk('stdio.js').StdioServerTransport)());`;

/** It stands for a private and a public host, on two addresses of the node. */
const backend = createServer((_request, response) => response.end('reached'));
const backendPort = () => (backend.address() as AddressInfo).port;

const guardrails = { redactSecrets: true, deny: [{ when: "args.?label.orValue('') == 'no'", message: 'Not that.' }] };

const NARROW_GRANT = { name: 'web', tools: { allow: ['wait'] } };

const resources = () => [
  stdioFixture('piped', { guardrails }),
  httpFixture('web', {
    guardrails,
    egress: { to: [{ to: [{ ipBlock: { cidr: `${addresses.node}/32` } }], ports: [{ port: backendPort() }] }] },
  }),
  stdioFixture('pinned', { tools: { allow: ['wait', 'whoami'] } }),
  {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'diary' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  },
  server('diary', {
    image: images.servers,
    command: ['node', '-e', DIARY],
    volumes: [{ name: 'diary', persistentVolumeClaim: { claimName: 'diary' } }],
    volumeMounts: [{ name: 'diary', mountPath: '/home/cortex' }],
  }),
  workspace('laptop', { servers: [{ name: '*' }, { name: 'web', tools: { deny: ['count'] } }] }),
  workspace('people', { oidc: { groups: ['staff'] }, servers: [{ name: '*' }] }),
  workspace('script', { oidc: { groups: ['scripts'] }, servers: [NARROW_GRANT] }),
  workspace('coder', {
    agent: 'copilot',
    image: images.agent,
    servers: [NARROW_GRANT],
  }),
];

async function applyOverlay(tree: string, parts: string[], overlay: object = {}) {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'cortex-overlay-'));
  const bases = parts.map((part) => relative(folder.path, join(tree, 'manifests', part)));
  const kustomization = { namespace: cortex.name, resources: bases, ...overlay };
  await writeFile(join(folder.path, 'kustomization.yaml'), JSON.stringify(kustomization));
  await kubectl(['apply', '--kustomize', folder.path]);
}

async function applyCrds(tree: string) {
  await applyOverlay(tree, ['cluster']);
  await kubectl(['wait', '--for=condition=Established', 'crd/mcpservers.cortex.dev', 'crd/agentworkspaces.cortex.dev']);
}

function applyInstall(tree: string, image: string) {
  const values = Object.entries(settings).map(([key, value]) => [key, JSON.stringify(value)]);
  const patch = (kind: string, name: string, body: object) => ({ target: { kind, name }, patch: JSON.stringify(body) });
  return applyOverlay(tree, ['base', 'memory'], {
    images: [imageEntry('cortex', image), imageEntry('mongo', images.mongodb)],
    patches: [
      patch('ConfigMap', 'cortex-settings', configMap('cortex-settings', Object.fromEntries(values))),
      // The default host belongs to the install that the other files share.
      patch('IngressRoute', 'memory-web', [
        { op: 'replace', path: '/spec/routes/0/match', value: 'Host(`memory.upgrade.localhost`)' },
      ]),
    ],
  });
}

async function allReady() {
  await Promise.all(['cortex-operator', 'agentgateway', 'memory-api'].map(cortex.rolledOut));
  await cortex.ready(KINDS, '--all');
}

const stored = async () =>
  (await cortex.list(KINDS))
    .filter(({ metadata }) => metadata.name !== 'memory')
    .map(({ metadata: { name, uid }, spec }) => ({ name, uid, spec }));

async function podsOfRelease(): Promise<string[]> {
  const uses = ({ spec }: Stored) =>
    [...spec.containers, ...(spec.initContainers ?? [])].some(({ image }) => image === images.released);
  return (await cortex.list('pods')).filter(uses).map(({ metadata }) => metadata.name);
}

/** This is the token that the release made, and no client is ever given another. */
let token: string;
/** The release also made a token for a workspace whose people log in. */
let unwantedToken: string;
const connect = () => connectWith('v1', ENDPOINT, token);

async function text(client: TestClient, tool: string, args?: object): Promise<string> {
  const { isError, content } = await client.call(tool, args);
  if (isError) throw new Error(content[0].text);
  return content[0].text;
}

const memory = async (client: TestClient, tool: string, args: object) =>
  JSON.parse(await text(client, `memory_${tool}`, args));

const HANDBOOK = {
  title: 'Handbook',
  source: 'docs/handbook.md',
  content: '# Releases\n\nWe ship on Tuesdays. 发布 🚀',
};

async function fillMemory(client: TestClient): Promise<string[]> {
  const entries = [
    await memory(client, 'remember', { content: 'We chose Postgres for invoicing.', tags: ['db'], shared: true }),
    await memory(client, 'ingest_document', HANDBOOK),
    await memory(client, 'store_episodic', { sessionId: 'monday', role: 'user', content: 'When do we ship?' }),
  ].map(({ id }) => id);
  await memory(client, 'relate', { from: entries[0], to: entries[1], type: 'cites' });
  return entries;
}

const readMemory = async (client: TestClient, ids: string[]) => ({
  entries: await Promise.all(ids.map((id) => memory(client, 'recall', { id }))),
  graph: await memory(client, 'query_graph', { entityId: ids[0] }),
  found: (await memory(client, 'search_knowledge', { query: 'postgres invoices' })).results.map(({ id }) => id),
});

let before: { resources: object[]; tools: string[]; diary: string; ids: string[]; memory: object; agent: string };
/** These are the notes that memory accepted under load. */
const notes: string[] = [];

beforeAll(async () => {
  await once(backend.listen(0), 'listening');
  await using release = await mkdtempDisposable(join(tmpdir(), 'cortex-release-'));
  await extractRelease(release.path, 'manifests');
  await applyCrds(release.path);
  await applyInstall(release.path, images.released);
  await cortex.apply(resources());
  await allReady();
  const pin = (await cortex.get('mcpserver', 'pinned')).status.toolsDigest;
  await cortex.patch('mcpserver/pinned', { spec: { tools: { pin } } });
  await cortex.reaches('pinned', 'Ready');

  [token, unwantedToken] = await Promise.all([tokenOf(cortex, 'laptop'), tokenOf(cortex, 'people')]);
  await using client = await eventually('Traefik to route the gateway', connect);
  await eventually('the Service of memory-api', () => memory(client, 'search_knowledge', { query: 'anything' }));
  const ids = await fillMemory(client);
  await agents.sh('coder', 'echo a login >~/login; echo a draft >/workspace/draft');
  before = {
    resources: await stored(),
    tools: await client.tools(),
    diary: await text(client, 'diary_sign'),
    ids,
    memory: await readMemory(client, ids),
    agent: (await agents.pod('coder')).metadata.name,
  };
});

afterAll(async () => {
  backend.close();
  // The CRDs belong to the whole cluster, and a failure may have left the release's.
  await applyCrds(repository);
  await kubectl(['delete', 'namespace', cortex.name, '--wait=false']);
});

/** An attempt that is answered at once pauses after it, so that it leaves the processors to the rollout. */
const paced = (name: string, attempt: Lane[1]): Lane => [name, (label) => attempt(label).finally(() => sleep(200))];

let mongodbRestarts = false;

/** The last step restarts MongoDB, as the changelog warns. From then on, a call to memory may need another try. */
const despiteRestart = <T>(call: () => Promise<T>): Promise<T> =>
  call().catch((error: unknown) => (mongodbRestarts ? eventually('MongoDB', call) : Promise.reject(error)));

function lanesOf(era: string, client: TestClient): Lane[] {
  const wait = (name: string, label: string, ms = 0) => text(client, `${name}_wait`, { ms, label });
  const echoes = (name: string, ms: number): Lane => [
    `${era}: ${name}`,
    async (label) => expect(await wait(name, label, ms)).toBe(label),
  ];
  return [
    ...['piped', 'web', 'pinned'].flatMap((name) => CALL_MS.map((ms) => echoes(name, ms))),
    paced(`${era}: memory`, async (label) => {
      const content = `Under load: ${label}`;
      const { id } = await despiteRestart(() => memory(client, 'remember', { content }));
      notes.push(id);
      expect(await despiteRestart(() => memory(client, 'recall', { id }))).toMatchObject({ content });
    }),
    paced(`${era}: restrictions`, async () => {
      for (const name of ['piped', 'web']) {
        expect(await wait(name, `key ${CREDENTIAL}`)).toMatch(/^key \[REDACTED/);
        await expect(wait(name, 'no')).rejects.toThrow('Not that.');
      }
      await expect(text(client, 'web_count')).rejects.toThrow(/Unknown tool/);
    }),
  ];
}

async function statusOfList(credential: Record<string, string> = {}): Promise<number> {
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' });
  const headers = { ...credential, 'content-type': 'application/json' };
  const response = await ingress.fetch(ENDPOINT, { method: 'POST', headers, body });
  await response.arrayBuffer();
  return response.status;
}

const anonymous = paced('no token', async () => expect(await statusOfList()).toBe(401));

/** These are the changelog's steps, in its order. */
async function upgrade() {
  await applyCrds(repository);
  const tokenFrom = { secretKeyRef: { name: 'ws-script', key: 'token' } };
  const servers = [{ ...NARROW_GRANT, resources: {}, prompts: {} }];
  await cortex.patch('agentworkspace/script', { spec: { tokenFrom, servers } });
  await cortex.kubectl('set', 'image', 'deployment/cortex-operator', `operator=${images.cortex}`);
  await cortex.kubectl('wait', '--for=create', 'networkpolicy/cortex-dns', '--timeout=100s');
  // The release's mcp-memory keeps its connections to a memory-api that is about to end.
  await cortex.patch('mcpserver/memory', { spec: { image: images.cortex } });
  await cortex.ready('mcpserver/memory');
  await cortex.rolledOut('mcp-memory');
  const replaced = ['memory-api', 'agentgateway'];
  for (const name of replaced) await cortex.kubectl('set', 'image', `deployment/${name}`, `*=${images.cortex}`);
  await Promise.all(replaced.map(cortex.rolledOut));
  mongodbRestarts = true;
  await applyInstall(repository, images.cortex);
}

test('no call fails and no restriction lapses while every pod is upgraded', { timeout: 480_000 }, async (context) => {
  await using legacy = await connect();
  await using modern = await connectWith('v2 modern', ENDPOINT, token);
  await using script = await connectWith('v1', ENDPOINT, await tokenOf(cortex, 'script'));
  const prompts = await script.sdk.listPrompts();
  expect(prompts.prompts).not.toEqual([]);
  const kept = paced('a kept token and grant', async () => expect(await script.sdk.listPrompts()).toEqual(prompts));
  await using load = keepTrying([...lanesOf('legacy', legacy), ...lanesOf('modern', modern), anonymous, kept]);

  await upgrade();
  // An agent's pod is never restarted for an upgrade.
  await expect.poll(podsOfRelease, { interval: 1000, timeout: 180_000 }).toEqual([before.agent]);
  await allReady();

  expect(await load.finish()).toEqual([]);
  await context.annotate(`${load.attempts()} attempts`);
});

test('the resources are as they were stored, and offer the same tools, the pinned ones included', async () => {
  expect(await stored()).toMatchObject(before.resources);
  await using client = await connect();
  expect(await client.tools()).toEqual(before.tools);
  expect(before.tools).toContain('pinned_wait');
});

test('a workspace whose people log in loses the token that the release made for it', async () => {
  expect(await statusOfList({ authorization: `Bearer ${unwantedToken}` })).toBe(401);
  expect(await cortex.exists('secret/ws-people')).toBe(false);
});

test('memory holds what it held, and once each note that it accepted under load', async () => {
  await using client = await connect();
  expect(await readMemory(client, before.ids)).toMatchObject({ ...before.memory, found: [before.ids[0]] });
  expect(await memory(client, 'ingest_document', HANDBOOK)).toMatchObject({ id: before.ids[1] });

  const archive = await cortex.kubectl(
    'exec',
    'deployment/memory-api',
    '--',
    'node',
    '/app/cortex.js',
    'memory',
    'export',
  );
  const lines = archive.split('\n').filter((line) => line.includes('Under load'));
  expect(lines).toHaveLength(notes.length);
  expect(notes.filter((id) => !archive.includes(id))).toEqual([]);
});

test('a server finds its file on the volume at its home folder', async () => {
  await using client = await connect();
  const [pod] = await cortex.pods('diary');
  expect(await text(client, 'diary_sign')).toBe(`${before.diary}${pod.metadata.name};`);
});

test('a server still reaches what its egress.to names, and only that once its stored default is removed', async (context) => {
  needsLocalNode(context);
  const [pod] = await cortex.pods('web');
  function answerFrom(host: string) {
    const request = `fetch('http://${host}:${backendPort()}', { signal: AbortSignal.timeout(2000) })`;
    const script = `${request}.then((reply) => reply.text(), (error) => error.name).then(console.log).then(process.exit)`;
    return cortex.kubectl('exec', pod.metadata.name, '--', 'node', '-e', script);
  }
  expect(await answerFrom(addresses.public)).toBe('reached\n');
  await cortex.kubectl(
    'patch',
    'mcpserver/web',
    '--type=json',
    '-p',
    '[{"op":"remove","path":"/spec/egress/internet"}]',
  );
  await expect.poll(() => answerFrom(addresses.public)).toBe('TimeoutError\n');
  expect(await answerFrom(addresses.node)).toBe('reached\n');
});

test("an agent keeps its files and its tools, in the release's pod and in the next", async () => {
  async function isWhole() {
    expect(await agents.sh('coder', 'cat ~/login /workspace/draft')).toBe('a login\na draft');
    expect(await agents.tools('coder')).toEqual(['web_wait']);
    expect(await agents.call('coder', 'web_wait', { ms: 0, label: 'hello' })).toBe('hello');
  }
  await isWhole();
  await cortex.kubectl('delete', 'pod', before.agent);
  await eventually('the next pod', async () => cortex.ready(`pod/${(await agents.pod('coder')).metadata.name}`));
  expect(await podsOfRelease()).toEqual([]);
  await isWhole();
});

test('no workspace is said to have inherited its own volume or memory', async () => {
  const reasons = (await cortex.list('events')).map(({ reason }) => reason);
  expect(reasons.filter((reason) => reason.endsWith('Inherited'))).toEqual([]);
});
