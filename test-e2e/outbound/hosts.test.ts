// egress.hosts, with real programs in real pods, and hosts that the test serves at the cluster's one public address.
import { once } from 'node:events';
import http from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { HIDDEN_HOST, privateCa } from '../../testing/servers/proxy.ts';
import { startGitServer } from '../../workspace/testing/git-server.ts';
import { imageTag } from '../harness/environment.ts';
import { addresses, images, ingress, needsLocalNode, onLocalNode, publishNames } from '../harness/index.ts';
import { agentsOf } from '../install/agents.ts';
import {
  callText,
  configMap,
  connectAs,
  httpFixture,
  PUBLIC_HOST,
  secret,
  server,
  sharedInstall,
  tokenOf,
  workspace,
} from '../install/index.ts';
import { ORIGIN, startCompany } from './company.ts';

const cortex = sharedInstall();
const { sh, pod } = agentsOf(cortex);
const cleanup = new AsyncDisposableStack();
const configure = (data: object) => cortex.patch('configmap/cortex-settings', { data });

const [OTHER, INSIDE, MODEL] = ['other.corp.test', 'inside.corp.test', 'generativelanguage.googleapis.com'];
const SERVED = [HIDDEN_HOST, OTHER, MODEL, 'git.corp.test', 'registry.npmjs.org', 'pypi.org'];
/** The TLS name of each connection that reached the public address. */
const greeted: unknown[] = [];

/** A test answers its requests by hand. */
const slow = http.createServer();

const agent = (hosts: string[]) =>
  workspace('agent', {
    agent: 'gemini',
    image: images.agent,
    servers: [{ name: '*' }],
    git: { url: 'https://git.corp.test/app', secretRef: { name: 'git' } },
    egress: { hosts },
  });
const neighbour = (egress: object) => workspace('neighbour', { image: images.node, servers: [], egress });

/** Runs JavaScript in a workspace's pod, and gives its value or its error. */
async function evaluate(name: string, code: string) {
  const script = `${code}.then(console.log, (error) => console.log(String(error))).then(() => process.exit())`;
  const where = [(await pod(name)).metadata.name, '--container=agent'];
  return (await cortex.kubectl('exec', ...where, '--', 'node', '--no-warnings', '-e', script)).trim();
}
const get = (name: string, options: object) =>
  evaluate(
    name,
    `new Promise((done, fail) => https.get(${JSON.stringify({ path: '/motto', ...options })}, (page) => page.toArray().then(Buffer.concat).then(String).then(done)).on('error', fail))`,
  );

beforeEach(needsLocalNode);
beforeAll(async () => {
  if (!onLocalNode) return;
  const git = cleanup.use(await startGitServer('127.0.0.1', 'git password'));
  git.commit({ README: 'cloned' });
  await once(slow.listen(0, '127.0.0.1'), 'listening');
  const company = cleanup.use(
    await startCompany({ app: git.url, slow: `http://127.0.0.1:${(slow.address() as AddressInfo).port}` }),
  );
  const { ca, key, cert } = privateCa(SERVED.map((name) => `DNS:${name}`).join());
  const front = createServer({ key, cert }, (socket) => {
    greeted.push(socket.servername);
    pipeline(socket, connect(company.port, '127.0.0.1'), socket, () => {});
  });
  await once(front.listen(443, addresses!.public), 'listening');
  await publishNames({
    ...Object.fromEntries(SERVED.map((name) => [name, addresses!.public])),
    [INSIDE]: addresses!.node,
  });

  await cortex.apply([secret('git', { token: 'git password' }), configMap('ca', { 'ca.crt': ca })]);
  cleanup.defer(async () => {
    front.close();
    slow.close();
    await Promise.all([publishNames({}), configure({ caBundle: null, uvImage: null })]);
    await cortex.kubectl('delete', 'secret/git', 'configmap/ca');
  });
  await configure({ caBundle: 'configMapName: ca', uvImage: imageTag('uv') });
  await cortex.kubectl('wait', '--for=create', 'configmap/cortex-outbound');
  expect(await cortex.exists('deployment/cortex-egress')).toBe(false);
  const egress = { hosts: [HIDDEN_HOST] };
  await cortex.deploy(
    server('python', { command: ['uvx', '--default-index', 'https://pypi.org/simple', 'greeter'], egress }),
    server('node', { command: ['npx', '--yes', '--registry', 'https://registry.npmjs.org/npm/', 'greeter'], egress }),
    agent([HIDDEN_HOST, INSIDE]),
    neighbour({ hosts: [OTHER] }),
  );
});
afterAll(() => cleanup.disposeAsync());

test.for(['python', 'node'])(
  'the %s server gets its package from its registry, and its tool reaches its host',
  async (name) => {
    await using client = await connectAs(cortex, 'agent');
    expect(await callText(client, `${name}_act`)).toBe('from inside');
  },
);

test('a workspace clones its repository, installs a package, and calls the gateway', async () => {
  expect(await sh('agent', 'cat README')).toBe('cloned');
  expect(await sh('agent', `npm install --no-audit --registry ${ORIGIN}/npm/ greeter`)).toContain('added 1 package');
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'python_act' } });
  const headers = `{ 'content-type': 'application/json', authorization: 'Bearer ' + fs.readFileSync(process.env.CORTEX_TOKEN_FILE) }`;
  const calling = `fetch(new URL('/sse', process.env.CORTEX_MCP_URL), { method: 'POST', headers: ${headers}, body: '${body}' })`;
  expect(await evaluate('agent', `${calling}.then((reply) => reply.text())`)).toContain('from inside');
});

test('the agent reaches the host of its model', async () => {
  await sh(
    'agent',
    'GEMINI_API_KEY=none GEMINI_CLI_TRUST_WORKSPACE=true timeout 90 gemini -m gemini-2.5-flash -p hi || true',
  );
  expect(greeted).toContain(MODEL);
});

test("another name, another pod's list, a bare address, a private address and another TLS name are denied", async () => {
  expect(await get('neighbour', { host: OTHER })).toBe('from inside');
  greeted.length = 0;
  expect(await get('agent', { host: OTHER })).toContain(`${OTHER}:443 is not in egress.hosts of AgentWorkspace/agent`);
  expect(await get('neighbour', { host: HIDDEN_HOST })).toContain('is not in egress.hosts of AgentWorkspace/neighbour');
  expect(await get('agent', { host: addresses!.public })).toContain('is not in egress.hosts');
  expect(await get('agent', { host: INSIDE })).toContain('has an address that is not public');
  expect(await get('agent', { host: HIDDEN_HOST, servername: OTHER })).toContain('access denied');
  await expect(sh('agent', `git ls-remote https://${OTHER}/app`)).rejects.toThrow('403');
  expect(greeted).toEqual([]);
});

test('no packet gets round the proxy, and no DNS query is answered', async () => {
  const probe = `(async () => {
    const inTime = (attempt) => Promise.race([attempt.then(() => 'reached', () => 'no'), require('timers/promises').setTimeout(3000, 'no')]);
    const resolver = new dns.promises.Resolver();
    resolver.setServers(['${addresses!.dns}']);
    const tcp = (port, host) => events.once(net.connect(port, host), 'connect');
    const attempts = [tcp(3128, 'cortex-egress'), tcp(443, '${addresses!.public}'), tcp(53, '${addresses!.dns}'),
      resolver.resolve4('${HIDDEN_HOST}'), dns.promises.lookup('${HIDDEN_HOST}')];
    return (await Promise.all(attempts.map(inTime))).join();
  })()`;
  expect(await evaluate('agent', probe)).toBe('reached,no,no,no,no');
  const [{ metadata }] = await cortex.list('pods', 'cortex.dev/server=node');
  const script = `${probe}.then(console.log).then(() => process.exit())`;
  expect(await cortex.kubectl('exec', metadata.name, '--container=server', '--', 'node', '-e', script)).toBe(
    'reached,no,no,no,no\n',
  );
});

test('denials are logged and counted, and the console shows a workspace its own', async () => {
  const headers = { authorization: `Bearer ${await tokenOf(cortex, 'neighbour')}` };
  const shown = await (await ingress.fetch(`http://${PUBLIC_HOST}/console/api/denials`, { headers })).json();
  const denial = { resource: 'AgentWorkspace/neighbour', target: `${HIDDEN_HOST}:443`, reason: 'NotListed' };
  expect(shown).toMatchObject({ denials: [denial], silent: 0 });
  const proxies = 'cortex.dev/component=egress';
  expect(await cortex.kubectl('logs', `--selector=${proxies}`, '--tail=-1')).toContain(
    JSON.stringify(denial).slice(1, -1),
  );
  const pods = await cortex.list('pods', proxies);
  const read = (path: string) =>
    Promise.all(pods.map(({ status }) => fetch(`http://${status.podIP}:9090${path}`).then((page) => page.text())));
  expect((await read('/metrics')).join()).toMatch(/cortex_egress_denials_total\{.*neighbour.*\} 1/);
  expect(await read('/denials')).toEqual(pods.map(() => 'this is for the gateway\n'));
});

test('a changed list holds at once, in the same pod', async () => {
  const before = (await pod('agent')).metadata.uid;
  await cortex.deploy(agent([OTHER]));
  await expect.poll(() => get('agent', { host: OTHER })).toBe('from inside');
  await expect.poll(() => get('agent', { host: HIDDEN_HOST })).toContain('is not in egress.hosts');
  expect((await pod('agent')).metadata.uid).toBe(before);
});

test('a download goes on while the proxy is rolled out, and the old replicas then end', async () => {
  const proxies = () => cortex.list('pods', 'cortex.dev/component=egress');
  const old = (await proxies()).map(({ metadata }) => metadata.name);
  const arrived = once(slow, 'request');
  const download = get('agent', { host: OTHER, path: '/slow' });
  const [, response] = await arrived;
  response.write('begun, ');
  await cortex.kubectl('rollout', 'restart', 'deployment/cortex-egress');
  await cortex.kubectl('rollout', 'status', 'deployment/cortex-egress', '--timeout=100s');
  const remaining = async () => (await proxies()).filter(({ metadata }) => old.includes(metadata.name));
  await expect.poll(remaining).toHaveLength(1);
  expect(await get('agent', { host: OTHER })).toBe('from inside');
  response.end('and ended');
  expect(await download).toBe('begun, and ended');
  await expect.poll(remaining).toEqual([]);
});

test('a server whose next pod is held up loses the internet and DNS all the same', async () => {
  await cortex.deploy(httpFixture('held'));
  const [{ metadata }] = await cortex.pods('held');
  const attempts = `[dns.promises.resolve4('${OTHER}'), events.once(net.connect(443, '${addresses!.public}'), 'connect')]`;
  const script = `Promise.race([Promise.any(${attempts}).then(() => 'open', () => 'closed'), require('timers/promises').setTimeout(3000, 'closed')])`;
  const probe = () =>
    cortex.kubectl('exec', metadata.name, '--', 'node', '-e', `${script}.then(console.log).then(() => process.exit())`);
  expect(await probe()).toBe('open\n');
  await cortex.apply(httpFixture('held', { egress: { hosts: [] }, envFrom: [{ secretRef: { name: 'absent' } }] }));
  await cortex.reaches('held', 'SecretMissing');
  await expect.poll(probe).toBe('closed\n');
});

test('with internet: true an unlisted host is let through, and the status says so', async () => {
  await cortex.deploy(neighbour({ hosts: [OTHER], internet: true }));
  expect(await get('neighbour', { host: HIDDEN_HOST })).toBe('from inside');
  const { conditions } = (await cortex.get('agentworkspace', 'neighbour')).status;
  expect(conditions).toContainEqual(expect.objectContaining({ type: 'Contained', status: 'False' }));
});

test('the proxy goes when nothing uses it', async () => {
  await cortex.kubectl('delete', 'mcpservers,agentworkspaces', '--all');
  await expect.poll(() => cortex.exists('deployment/cortex-egress')).toBe(false);
  await expect.poll(() => cortex.list('pods', 'cortex.dev/component=egress')).toEqual([]);
});
