// Two people in one workspace reach a hosted server, each as themselves, through two replicas on real pods.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { setDefaultCACertificates } from 'node:tls';
import { SignJWT } from 'jose';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { startHosted } from '../gateway/connections/testing/hosted.ts';
import { browserOf } from '../testing/provider.ts';
import { privateCa } from '../testing/servers/proxy.ts';
import { modern, post, rpc, toolCall } from '../testing/wire.ts';
import { addresses, ingress, needsLocalNode, onLocalNode, reach, restartApiServer } from './harness/index.ts';
import { configMap, server, workspace } from './install/index.ts';
import { applyManifests, runOnOverlay } from './install/kustomize.ts';

const HOST = 'people.example.com';
const ORIGIN = `https://${HOST}`;
const PATIENT = { timeout: 90_000, interval: 500 };
const cleanup = new AsyncDisposableStack();
/** What the pods that have since been replaced had logged. */
const logs = [];
let cortex, hosted, replicas;

const gatewayPods = async () =>
  (await cortex.list('pods', 'cortex.dev/component=gateway')).filter((pod) => !pod.metadata.deletionTimestamp);

async function findReplicas() {
  await Promise.all([cortex.rolledOut('cortex-operator'), cortex.rolledOut('agentgateway')]);
  const reached = (await gatewayPods()).map(
    async ({ metadata }) => (await reach(`pod/${metadata.name}`, 8080, cortex.name)).url,
  );
  replicas = await Promise.all(reached);
  expect(replicas).toHaveLength(2);
}

async function keepLogs() {
  for (const { metadata } of await cortex.list('pods'))
    logs.push(await cortex.kubectl('logs', metadata.name, '--all-containers'));
}

/** The server's provider is also the company's here, and people bring its JWTs. */
async function headersOf(sub) {
  const jwt = new SignJWT({ iss: hosted.issuer, aud: ORIGIN, sub, groups: ['staff'] })
    .setIssuedAt()
    .setExpirationTime('1h');
  return { authorization: `Bearer ${await jwt.setProtectedHeader({ alg: 'RS256' }).sign(hosted.privateKey)}` };
}

const send = async (name, request, at) =>
  post(`${replicas[at]}/mcp`, ...modern(request, {}, { ...(await headersOf(name)), host: HOST }));
const tools = async (name, at) => (await send(name, rpc('tools/list'), at)).result.tools.map((tool) => tool.name);

async function whoami(name, at) {
  const { result, error } = await send(name, toolCall('notes_whoami'), at);
  return error?.message ?? result.content[0].text;
}

/** TLS would end before Traefik. */
const throughTraefik = (url, init) => ingress.fetch(url.replace('https:', 'http:'), { ...init, redirect: 'manual' });

async function logIn(name) {
  const [link] = /https:\S+/.exec(await whoami(name, 0));
  const begun = await throughTraefik(link, { method: 'POST', headers: await headersOf(name) });
  const { url } = await browserOf(name).visit(begun.headers.get('location'), { until: ORIGIN });
  const cookie = begun.headers.getSetCookie()[0].split(';')[0];
  expect(await (await throughTraefik(url, { headers: { cookie } })).text()).toContain('Connected to notes');
}

beforeEach(needsLocalNode);
beforeAll(async () => {
  if (!onLocalNode) return;
  const { ca, ...tls } = privateCa(`IP:${addresses.public}`);
  setDefaultCACertificates([ca]);
  hosted = cleanup.use(await startHosted({ host: addresses.public, tls }));
  const settings = {
    host: HOST,
    publicUrl: ORIGIN,
    oidc: { issuer: hosted.issuer },
    caBundle: { configMapName: 'roots' },
  };
  const options = { namespace: 'people', settings };
  cortex = await applyManifests(options);
  cleanup.defer(() => runOnOverlay('delete', options));
  await cortex.apply(configMap('roots', { 'ca.crt': ca }));
  await findReplicas();
  const team = workspace('team', { oidc: { groups: ['staff'] }, servers: [{ name: '*' }] });
  await cortex.deploy(server('notes', { url: hosted.url }), team);
}, 300_000);
afterAll(() => cleanup.disposeAsync());

test('before any login the server is Ready, says what it waits for, and can be found', async () => {
  expect(await cortex.reaches('notes', 'LoginRequired')).toMatchObject({ status: 'True' });
  for (const at of [0, 1]) expect(await tools('ada', at)).toEqual(['notes_login']);
});

test('two people in one workspace each act as themselves, at both replicas', async () => {
  await expect.poll(async () => (await throughTraefik(`${ORIGIN}/healthz`)).status, PATIENT).toBe(200);
  for (const name of ['ada', 'bob']) await logIn(name);
  for (const [at, name] of ['ada', 'ada', 'bob', 'bob'].entries()) {
    await expect.poll(() => whoami(name, at % 2), PATIENT).toBe(`whoami by ${name}`);
    expect((await tools(name, at % 2)).filter((tool) => tool.includes('only'))).toEqual([`notes_only-${name}`]);
  }
  expect([...hosted.seen.sessions.values()].filter((accounts) => accounts.size !== 1)).toEqual([]);
});

test('a hundred calls at expiry make one refresh and no failure', async () => {
  hosted.state.lifeSeconds = 10;
  await logIn('eve');
  hosted.state.lifeSeconds = 3600;
  await sleep(10_000);
  const answers = await Promise.all(Array.from({ length: 100 }, (_, at) => whoami('eve', at % 2)));
  expect(new Set(answers)).toEqual(new Set(['whoami by eve']));
  expect(hosted.seen.grants.filter((grant) => grant !== 'authorization_code')).toEqual(['refresh_token']);
});

test('logins outlive a suspension and a restart of everything', { timeout: 300_000 }, async () => {
  await cortex.patch('mcpserver/notes', { spec: { suspend: true } });
  await expect.poll(() => tools('ada', 0), PATIENT).toEqual([]);
  await cortex.patch('mcpserver/notes', { spec: { suspend: false } });
  await keepLogs();
  await cortex.kubectl('delete', 'pods', '--all');
  await restartApiServer();
  await cortex.ready('pods', '--all');
  await findReplicas();
  for (const name of ['ada', 'bob', 'eve'])
    for (const at of [0, 1]) expect(await whoami(name, at)).toBe(`whoami by ${name}`);
});

test('a metadata URL that names a private address is not fetched, and the status says so', async () => {
  let connections = 0;
  await using mock = createServer((socket) => socket.end(String(++connections)));
  await once(mock.listen(0, addresses.node), 'listening');
  using luring = await startHosted({ host: addresses.public });
  luring.state.metadataUrl = `https://${addresses.node}:${mock.address().port}/metadata`;
  await cortex.apply(server('luring', { url: luring.url }));
  expect((await cortex.reaches('luring', 'OAuthFailed')).message).toContain('a private address');
  expect(connections).toBe(0);
});

test('no token is in a log, a status or a stored object', async () => {
  await keepLogs();
  const { items } = JSON.parse(
    await cortex.kubectl('get', 'mcpservers,sealedrecords,configmaps,secrets,events', '-o=json'),
  );
  const decoded = items.flatMap(({ kind, data }) => (kind === 'Secret' ? Object.values(data ?? {}).map(atob) : []));
  const all = JSON.stringify([logs, items, decoded, await cortex.table()]);
  expect(all).toContain('upstream login');
  for (const token of hosted.seen.issued) expect(all.includes(token)).toBe(false);
});

test('deleting the server drops its logins', async () => {
  const stored = async () =>
    (await cortex.list('sealedrecords')).filter(({ metadata }) => metadata.name.startsWith('upstream-'));
  expect(await stored()).toHaveLength(4);
  await cortex.kubectl('delete', 'mcpserver/notes');
  await expect.poll(stored, PATIENT).toEqual([]);
});
