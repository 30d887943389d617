// An install whose only way to the company's host is a proxy with a login, and whose CA nobody else trusts.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { startFixture } from '../../testing/fixture.ts';
import { HIDDEN_HOST, LOGIN, startProxy } from '../../testing/servers/proxy.ts';
import { startGitServer } from '../../workspace/testing/git-server.ts';
import { imageTag } from '../harness/environment.ts';
import { addresses, images, ingress, needsLocalNode, onLocalNode } from '../harness/index.ts';
import { agentsOf } from '../install/agents.ts';
import {
  callText,
  configMap,
  connectAs,
  PUBLIC_HOST,
  secret,
  server,
  sharedInstall,
  workspace,
} from '../install/index.ts';
import { ORIGIN, SOURCES, startCompany } from './company.ts';

const cortex = sharedInstall();
const { sh, call } = agentsOf(cortex);
const cleanup = new AsyncDisposableStack();
const AUDIENCE = `http://${PUBLIC_HOST}/mcp`;
let company: Awaited<ReturnType<typeof startCompany>>;
let proxy: Awaited<ReturnType<typeof startProxy>>;

const REPOSITORY = `git+${ORIGIN.replace('//', '//x-access-token:git%20password@')}/app`;
const UNSET = { proxy: null, caBundle: null, uvImage: null, oidc: null };
const configure = (data: object) => cortex.patch('configmap/cortex-settings', { data });

beforeEach(needsLocalNode);
beforeAll(async () => {
  if (!onLocalNode) return;
  const fixture = await startFixture(['--era', 'legacy']);
  cleanup.defer(fixture.stop);
  const git = cleanup.use(await startGitServer('127.0.0.1', 'git password'));
  git.commit({ README: 'cloned', ...SOURCES });
  company = cleanup.use(await startCompany({ mcp: fixture.url, app: git.url }));
  proxy = cleanup.use(await startProxy(company.port, addresses!.node));

  await cortex.apply([
    secret('login', LOGIN),
    secret('git', { token: 'git password' }),
    configMap('ca', { 'ca.crt': proxy.ca }),
  ]);
  cleanup.defer(async () => {
    await configure(UNSET);
    await cortex.kubectl('delete', 'secret/login', 'secret/git', 'configmap/ca');
  });
  await configure({
    proxy: JSON.stringify({ url: proxy.url, secretName: 'login' }),
    caBundle: 'configMapName: ca',
    uvImage: imageTag('uv'),
    oidc: JSON.stringify({ issuer: ORIGIN, audience: AUDIENCE }),
  });
  await cortex.kubectl('wait', '--for=create', 'configmap/cortex-outbound');
  const servers = [{ name: '*' }];
  await cortex.deploy(
    server('remote', { url: `${ORIGIN}/mcp` }),
    server('python', { command: ['uvx', '--default-index', `${ORIGIN}/simple`, 'greeter'] }),
    server('node', { command: ['npx', '--yes', '--registry', `${ORIGIN}/npm/`, 'greeter'] }),
    server('python-git', { command: ['uvx', '--from', REPOSITORY, 'greeter'] }),
    server('node-git', { command: ['npx', '--yes', REPOSITORY] }),
    workspace('open', {
      agent: 'copilot',
      image: images.agent,
      servers,
      git: { url: `${ORIGIN}/app`, secretRef: { name: 'git' } },
    }),
    workspace('closed', { image: images.node, servers, egress: { internet: false } }),
    workspace('people', { servers, oidc: { sub: ['ada'] } }),
  );
});
afterAll(() => cleanup.disposeAsync());

test('a url server is called through the proxy', async () => {
  await using client = await connectAs(cortex, 'open');
  expect(await callText(client, 'remote_count')).toBe('1');
  expect(new Set(proxy.asked)).toEqual(new Set([`${HIDDEN_HOST}:443`]));
});

test.for(['python', 'node', 'python-git', 'node-git'])(
  'the %s server gets its package through the proxy, and so does its tool',
  async (name) => {
    await using client = await connectAs(cortex, 'open');
    expect(await callText(client, `${name}_act`)).toBe('from inside');
  },
);

test("a workspace clones through the proxy, and its agent's calls go straight to the gateway", async () => {
  expect(await sh('open', 'cat README')).toBe('cloned');
  expect(await call('open', 'python_act', {})).toBe('from inside');
});

test("the issuer's keys are read through the proxy", async () => {
  const headers = { authorization: `Bearer ${await company.jwt('ada', AUDIENCE)}`, 'content-type': 'application/json' };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' });
  expect((await ingress.fetch(`http://${PUBLIC_HOST}/sse`, { method: 'POST', headers, body })).status).toBe(200);
});

test('a pod without the internet has neither the login nor a way to the proxy', async () => {
  const { hostname, port } = new URL(proxy.url);
  const connect = `net.connect(${port}, '${hostname}', () => process.exit(0)); setTimeout(() => process.exit(1), 3000)`;
  const probe = `node -e "${connect}" && echo reached || echo dropped; env | grep -ci _proxy || true`;
  expect(await Promise.all([sh('open', probe), sh('closed', probe)])).toEqual(['reached\n7', 'dropped\n0']);
});

test('a private address is refused before the proxy is asked', async () => {
  await cortex.apply(server('private', { url: proxy.url }));
  expect((await cortex.reaches('private', 'AddressRefused')).message).toContain('privateRanges');
  expect(proxy.asked).not.toContain(new URL(proxy.url).host);
});

test('the password is in no status, log or Deployment, even when a server prints it', async () => {
  await cortex.apply(server('loud', { command: ['sh', '-c', 'echo "no way by $HTTPS_PROXY" >&2; exit 1'] }));
  await expect.poll(async () => (await cortex.condition('loud'))?.message).toContain('no way by');
  const shown = await Promise.all([
    cortex.kubectl('get', 'mcpservers,agentworkspaces,deployments,pods,events', '--output=yaml'),
    cortex.kubectl('logs', '--selector=cortex.dev/component', '--tail=-1', '--ignore-errors'),
  ]);
  for (const password of [LOGIN.password, encodeURIComponent(LOGIN.password)])
    expect(shown.join()).not.toContain(password);
  await cortex.kubectl('delete', 'mcpserver/loud');
});

test('a new login takes effect with no restart of the gateway, and a missing one is named', async () => {
  await cortex.apply(secret('login', { ...LOGIN, password: 'withdrawn' }));
  expect((await cortex.reaches('remote', 'Unreachable')).message).toContain('407');
  await cortex.kubectl('delete', 'secret/login');
  expect((await cortex.reaches('python', 'SecretMissing')).message).toBe('Secret "login" does not exist');
  await cortex.apply(secret('login', LOGIN));
  await cortex.ready('mcpserver/remote');
});

test('without the settings, the copies that pods read are deleted', async () => {
  await configure(UNSET);
  await expect.poll(() => cortex.exists('secret/cortex-outbound')).toBe(false);
  await expect.poll(() => cortex.exists('configmap/cortex-outbound')).toBe(false);
});
