// What leaves a pod, shown with packets to listeners that the test starts inside the cluster's own network.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { addresses, apply, get, images, kubectl, needsLocalNode, onLocalNode, type Stored } from './harness/index.ts';
import { repository } from './harness/paths.ts';
import { httpFixture, sharedInstall, workspace } from './install/index.ts';

const cortex = sharedInstall();
const cleanup = new AsyncDisposableStack();
const WEB_PORT = 8099;
const OPENSHIFT_DNS = { 'dns.operator.openshift.io/daemonset-dns': 'default' };
/** The name of each listener, with its address and its port. */
const targets: Record<string, [string, number]> = {};

const listenOn = (port: number) => `
  http.createServer((_request, response) => response.end()).listen(${port});
  const socket = dgram.createSocket('udp4', (message, from) => socket.send(message, from.port, from.address)).bind(${port});`;

// A listener that answers over only one of the two protocols is named with that protocol.
const PROBE = `
  const overTcp = (host, port) => new Promise((resolve) => http.get({ host, port }, () => resolve(true)).on('error', () => resolve(false)));
  const overUdp = (host, port) => new Promise((resolve) => dgram.createSocket('udp4', () => resolve(true)).send('hello', port, host));
  const inTime = (attempt) => Promise.race([attempt, require('timers/promises').setTimeout(3000, false)]);
  const reach = async ([name, at]) => {
    const [tcp, udp] = await Promise.all([inTime(overTcp(...at)), inTime(overUdp(...at))]);
    return tcp && udp ? name : tcp ? name + '/tcp' : udp ? name + '/udp' : [];
  };
  const resolver = inTime(dns.promises.resolve4('agentgateway.cortex.svc.cluster.local')).then((found) => found ? 'resolver' : [], () => []);
  Promise.all([resolver, ...Object.entries(JSON.parse(process.argv[1])).map(reach)]).then((reached) => {
    console.log(JSON.stringify(reached.flat()));
    process.exit();
  });`;

function deleteAfterwards(namespace: string, ...objects: string[]): void {
  cleanup.defer(async () => {
    await kubectl(['delete', `--namespace=${namespace}`, ...objects]);
  });
}

async function listenOnNode(name: string, host: string, port: number): Promise<void> {
  const web = cleanup.use(createServer((_request, response) => response.end())).listen(port, host);
  const socket = cleanup.use(createSocket('udp4', (message, from) => socket.send(message, from.port, from.address)));
  await Promise.all([once(web, 'listening'), once(socket.bind(port, host), 'listening')]);
  targets[name] = [host, port];
}

/** Resolves to the pod's address. */
async function startPod(name: string, namespace: string, labels: object, script: string): Promise<string> {
  // Port 53 takes root, which Cortex's namespace does not admit.
  const user = namespace === cortex.name ? 1000 : 0;
  const securityContext = {
    runAsUser: user,
    runAsNonRoot: user !== 0,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'], add: ['NET_BIND_SERVICE'] },
    seccompProfile: { type: 'RuntimeDefault' },
  };
  const containers = [{ name: 'main', image: images.node, command: ['node', '-e', script], securityContext }];
  const spec = { containers, terminationGracePeriodSeconds: 0 };
  await apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name, labels }, spec }, namespace);
  deleteAfterwards(namespace, 'pod', name);
  await kubectl(['wait', '--for=condition=Ready', `pod/${name}`, `--namespace=${namespace}`, '--timeout=100s']);
  return (await get('pod', name, namespace)).status.podIP;
}

async function listenInPod(name: string, namespace: string, labels: object, port = 53): Promise<void> {
  targets[name] = [await startPod(name, namespace, labels, listenOn(port)), port];
}

/** Not every image of the dev overlay can run here, so a pod of Node wears the labels of each under its policies. */
async function standInForOverlay(...workloads: string[]): Promise<void> {
  const text = await kubectl(['kustomize', join(repository, 'manifests/overlays/dev')]);
  const objects: Stored[] = parseAllDocuments(text).map((document) => document.toJS());
  const named = objects.filter(({ metadata }) => workloads.includes(metadata.name));
  await cortex.apply(named.filter(({ kind }) => kind === 'NetworkPolicy'));
  deleteAfterwards(cortex.name, 'networkpolicies', ...workloads);
  const idle = ({ metadata, spec }: Stored) =>
    startPod(metadata.name, cortex.name, spec.template.metadata.labels, 'setInterval(() => {}, 1e6)');
  await Promise.all(named.filter(({ spec }) => spec?.template).map(idle));
}

async function reachedFrom(selector: string): Promise<string[]> {
  const { metadata, spec } = (await cortex.list('pods', selector)).find((pod) => !pod.metadata.deletionTimestamp);
  const where = [metadata.name, `--container=${spec.containers[0].name}`];
  return JSON.parse(await cortex.kubectl('exec', ...where, '--', 'node', '-e', PROBE, JSON.stringify(targets))).sort();
}

beforeEach(needsLocalNode);
beforeAll(async () => {
  if (!onLocalNode) return;
  const to = [{ to: [{ ipBlock: { cidr: `${addresses!.node}/32` } }], ports: [{ port: WEB_PORT }] }];
  const agent = { image: images.node, servers: [] };
  await apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'openshift-dns' } });
  await Promise.all([
    listenOnNode('public-53', addresses!.public, 53),
    listenOnNode('public-web', addresses!.public, WEB_PORT),
    listenOnNode('private-53', addresses!.node, 53),
    listenOnNode('private-web', addresses!.node, WEB_PORT),
    listenOnNode('node-local', addresses!.nodeLocalDns, 53),
    listenOnNode('node-local-web', addresses!.nodeLocalDns, WEB_PORT),
    listenInPod('kube-dns', 'kube-system', { 'k8s-app': 'kube-dns' }),
    listenInPod('other-system-pod', 'kube-system', { 'k8s-app': 'other' }),
    listenInPod('namesake', 'default', { 'k8s-app': 'kube-dns' }),
    listenInPod('openshift-dns', 'openshift-dns', OPENSHIFT_DNS, 5353),
    listenInPod('openshift-namesake', 'default', OPENSHIFT_DNS, 5353),
    standInForOverlay('memory-api', 'memory-mongodb', 'mcp-inspector'),
    cortex.deploy(
      httpFixture('plain'),
      httpFixture('closed', { egress: { internet: false } }),
      httpFixture('listed', { egress: { to } }),
      httpFixture('both', { egress: { internet: true, to } }),
      workspace('closed', { ...agent, egress: { internet: false } }),
      workspace('listed', { ...agent, egress: { to } }),
    ),
  ]);
});
afterAll(() => cleanup.disposeAsync());

const DNS = ['resolver', 'kube-dns', 'node-local', 'openshift-dns'];
const INTERNET = ['public-53', 'public-web'];

test.for<[string, string[]]>([
  ['cortex.dev/server=plain', INTERNET],
  ['cortex.dev/server=closed', []],
  ['cortex.dev/server=listed', ['private-web/tcp']],
  ['cortex.dev/server=both', [...INTERNET, 'private-web/tcp']],
  ['cortex.dev/workspace=closed', []],
  ['cortex.dev/workspace=listed', ['private-web/tcp']],
  ['cortex.dev/component=gateway', INTERNET],
  ['cortex.dev/component=operator', []],
  ['app.kubernetes.io/name=memory-api', []],
  ['app.kubernetes.io/name=memory-mongodb', []],
  ['app.kubernetes.io/name=mcp-inspector', []],
])("with no setting, %s reaches the cluster's DNS and %j", async ([selector, more]) => {
  await expect.poll(() => reachedFrom(selector)).toEqual([...DNS, ...more].sort());
});

test('the setting dns takes the place of every resolver that Cortex finds', async ({ onTestFinished }) => {
  const setDns = (dns: string | null) => cortex.patch('configmap/cortex-settings', { data: { dns } });
  onTestFinished(async () => {
    await setDns(null);
  });
  await setDns(JSON.stringify([{ ipBlock: { cidr: `${addresses!.node}/32` } }]));
  await expect.poll(() => reachedFrom('cortex.dev/server=closed')).toEqual(['private-53']);
});

test('the policy cortex-dns is made again when it is deleted', async () => {
  await cortex.kubectl('delete', 'networkpolicy/cortex-dns');
  await expect.poll(() => cortex.exists('networkpolicy/cortex-dns')).toBe(true);
});
