// The other tests are only as truthful as the cluster under them.
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import manifest from '../package.json' with { type: 'json' };
import {
  addresses,
  apply,
  get,
  images,
  ingress,
  killContainer,
  kubectl,
  needsLocalNode,
  portForward,
  registry,
  restartApiServer,
  startApiOnlyCluster,
} from './harness/index.ts';

const NAMESPACE = 'harness';
const inNamespace = (...args: string[]) => kubectl([`--namespace=${NAMESPACE}`, ...args]);
const exec = (name: string, ...command: string[]) => inNamespace('exec', name, '--', ...command);
const ready = (...names: string[]) => inNamespace('wait', '--for=condition=Ready', '--timeout=90s', 'pod', ...names);

function pod(name: string, container: object, spec: object = {}) {
  const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace: NAMESPACE, labels: { app: name } },
    spec: {
      terminationGracePeriodSeconds: 1,
      securityContext: {
        runAsNonRoot: true,
        runAsUser: 1000,
        fsGroup: 1000,
        seccompProfile: { type: 'RuntimeDefault' },
      },
      containers: [{ name, image: images.node, command: ['sleep', '1d'], securityContext, ...container }],
      ...spec,
    },
  };
}

async function stdioClient(name: string, ...command: string[]): Promise<Client> {
  const client = new Client({ name: 'harness', version: '1' });
  const args = [`--kubeconfig=${process.env.KUBECONFIG}`, `--namespace=${NAMESPACE}`, 'exec', '-i', name, '--'];
  await client.connect(new StdioClientTransport({ command: 'kubectl', args: [...args, ...command], stderr: 'ignore' }));
  return client;
}

const SERVICES = `
apiVersion: v1
kind: Service
metadata: {name: target}
spec:
  selector: {app: target}
  ports: [{port: 80, targetPort: 7001}]
---
apiVersion: v1
kind: Service
metadata: {name: everything}
spec:
  selector: {app: everything}
  ports: [{port: 3001}]
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata: {name: everything}
spec:
  entryPoints: [web]
  routes: [{kind: Rule, match: Host(\`everything.localhost\`), services: [{name: everything, port: 3001}]}]
`;

beforeAll(async () => {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE, labels } });
  await inNamespace('wait', '--for=create', 'serviceaccount/default');
  const listen = "for (const port of [7001, 7002, 7003]) http.createServer((_, out) => out.end('target')).listen(port)";
  await apply([
    pod('friend', {}),
    pod('stranger', {}),
    pod('bare', { image: images.bare, command: ['/server'], stdin: true }),
    pod('target', {
      command: ['node', '-e', listen],
      ports: [{ name: 'first', containerPort: 7001 }],
      readinessProbe: { tcpSocket: { port: 7003 }, periodSeconds: 1 },
    }),
    pod('everything', {
      image: images.servers,
      command: ['node', '/srv/node_modules/@modelcontextprotocol/server-everything/dist/index.js', 'streamableHttp'],
    }),
  ]);
  await apply(SERVICES, NAMESPACE);
  await ready('--all');
});

afterAll(() => kubectl(['delete', 'namespace', NAMESPACE, '--wait=false']));

test('Traefik serves an IngressRoute to an MCP client, under its host alone', async () => {
  const url = new URL('http://everything.localhost/mcp');
  await expect.poll(async () => (await ingress.fetch(url)).status).toBe(400);
  const client = new Client({ name: 'harness', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(url, { fetch: ingress.fetch }));
  expect((await client.listTools()).tools).toContainEqual(expect.objectContaining({ name: 'echo' }));
  await client.close();
  expect((await ingress.fetch('http://other.localhost/mcp')).status).toBe(404);
});

test('a port-forward reaches a Service', async () => {
  using target = await portForward('service/target', 80, NAMESPACE);
  expect(await (await fetch(target.url)).text()).toBe('target');
});

test("Cortex's own image, like the slim one that it stands on, has no git and no certificates", async () => {
  const look = 'command -v git; ls /etc/ssl/certs/ca-certificates.crt 2>/dev/null; env | grep CERT; true';
  await apply(pod('slim', { image: images.cortex }));
  await ready('slim');
  expect(await exec('slim', 'sh', '-c', look)).toBe('');
  expect(await exec('friend', 'sh', '-c', look)).toBe('/usr/bin/git\n/etc/ssl/certs/ca-certificates.crt\n');
});

test('both Cortex images run the command, and are not the same image', async () => {
  const digests = [images.cortex, images.cortexNext].map(async (image, number) => {
    const name = `cortex-${number}`;
    const securityContext = { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } };
    await apply(
      pod(name, { image, command: undefined, args: ['--version'] }, { restartPolicy: 'Never', securityContext }),
    );
    await expect.poll(async () => (await get('pod', name, NAMESPACE)).status.phase).toBe('Succeeded');
    expect(await inNamespace('logs', name)).toContain(manifest.version);
    return (await get('pod', name, NAMESPACE)).status.containerStatuses[0].imageID;
  });
  expect(new Set(await Promise.all(digests)).size).toBe(2);
});

test('npx in a restricted pod installs a server from the registry', async () => {
  await registry();
  const client = await stdioClient('friend', 'npx', '-y', '@modelcontextprotocol/server-everything@2026.8.31');
  const result = await client.callTool({ name: 'echo', arguments: { message: 'packed' } });
  await client.close();
  expect(result.content).toEqual([{ type: 'text', text: 'Echo: packed' }]);
});

test('the bare image serves its tool with no loader, libc, shell or Node', async () => {
  const client = await stdioClient('bare', '/server');
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['hello']);
  const result = await client.callTool({ name: 'hello', arguments: { id: '"},', name: 'other' } });
  expect(result.content).toEqual([{ type: 'text', text: 'Hello from a bare image' }]);
  await expect(client.listPrompts()).rejects.toMatchObject({ code: -32601 });
  await client.close();

  for (const path of ['/lib', '/lib64', '/bin', '/usr']) {
    await expect(exec('bare', path)).rejects.toThrow('no such file or directory');
  }
});

test('a claim binds to a volume that the pod can write', async () => {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await apply({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec }, NAMESPACE);
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  await apply(pod('writer', { volumeMounts: [{ name: 'data', mountPath: '/data' }] }, { volumes }));
  await ready('writer');
  expect(await exec('writer', 'sh', '-c', 'echo kept > /data/file && cat /data/file')).toBe('kept\n');
});

const DIAL = `
  const dial = (address) => new Promise((resolve) => {
    net.connect(...address.split(':').reverse()).on('connect', () => resolve(address)).on('error', () => resolve());
    setTimeout(resolve, 900);
  });
  Promise.all(process.argv.slice(1).map(dial)).then((open) => {
    console.log(JSON.stringify(open.filter(Boolean)));
    process.exit();
  })`;

const reachable = async (from: string, targets: string[]) =>
  JSON.parse(await exec(from, 'node', '-e', DIAL, ...targets));

const applyPolicy = (spec: object) =>
  apply({ apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata: { name: 'test' }, spec }, NAMESPACE);

const app = (name: string) => ({ matchLabels: { app: name } });

async function targetPorts(): Promise<string[]> {
  const { podIP } = (await get('pod', 'target', NAMESPACE)).status;
  return [7001, 7002, 7003].map((port) => `${podIP}:${port}`);
}

describe('a NetworkPolicy', () => {
  afterEach(() => inNamespace('delete', 'networkpolicy', '--all'));

  test('admits only the pods and ports that it names, until it is deleted', async () => {
    const ports = await targetPorts();
    const all = [...ports, 'target:80'];
    await expect.poll(() => reachable('stranger', all)).toEqual(all);

    await applyPolicy({
      podSelector: app('target'),
      ingress: [
        { from: [{ podSelector: app('friend') }], ports: [{ port: 'first' }] },
        { from: [{ podSelector: app('stranger') }], ports: [{ port: 7002, endPort: 7003 }] },
      ],
    });
    await expect.poll(() => reachable('friend', all)).toEqual([ports[0], 'target:80']);
    expect(await reachable('stranger', all)).toEqual(ports.slice(1));

    await inNamespace('delete', 'networkpolicy', 'test');
    await expect.poll(() => reachable('friend', all)).toEqual(all);
  });

  test('tells Traefik from other pods by namespace and label', async () => {
    const { podIP } = (await get('pod', 'everything', NAMESPACE)).status;
    await expect.poll(() => reachable('friend', [`${podIP}:3001`])).toHaveLength(1);
    const traefik = {
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'platform' } },
      podSelector: { matchLabels: { 'app.kubernetes.io/name': 'traefik' } },
    };
    await applyPolicy({ podSelector: app('everything'), ingress: [{ from: [traefik] }] });
    await expect.poll(() => reachable('friend', [`${podIP}:3001`])).toEqual([]);

    // Traefik's pooled connection is older than the policy, and would pass in any case.
    const dial = ['nc', '-w2', podIP, '3001'];
    const fromTraefik = ['exec', '-i', '--namespace=platform', 'deployment/traefik', '--', ...dial];
    expect(await kubectl(fromTraefik, { input: 'nonsense\r\n\r\n' })).toContain('400 Bad Request');
  });

  test('governs DNS, the API server and addresses on the node', async (context) => {
    needsLocalNode(context);
    await using server = createServer((socket) => socket.destroy()).listen(0, '0.0.0.0');
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    const api = `${(await get('service', 'kubernetes', 'default')).spec.clusterIP}:443`;
    const [internet, intranet] = [`${addresses!.public}:${port}`, `${addresses!.node}:${port}`];
    const all = [internet, intranet, api, `${addresses!.dns}:53`];
    await expect.poll(() => reachable('friend', all)).toEqual(all);

    const allow = (rule: object) => applyPolicy({ podSelector: app('friend'), egress: [rule] });
    await allow({ to: [{ ipBlock: { cidr: '0.0.0.0/0', except: ['10.0.0.0/8', '172.16.0.0/12'] } }] });
    await expect.poll(() => reachable('friend', all)).toEqual([internet]);

    await allow({
      to: [{ ipBlock: { cidr: `${addresses!.apiServer}/32` } }],
      ports: [{ port: addresses!.apiServerPort }],
    });
    await expect.poll(() => reachable('friend', all)).toEqual([api]);
  });

  test("holds from a new pod's first packet, and never against the kubelet", async (context) => {
    needsLocalNode(context);
    const ports = await targetPorts();
    const first = [{ ports: [{ port: 'first' }] }];
    await applyPolicy({ podSelector: app('newcomer'), policyTypes: ['Ingress', 'Egress'], egress: first });
    const script = `node -e "$0" "$@"; exec node -e 'net.createServer().listen(7000)'`;
    const readinessProbe = { tcpSocket: { port: 7000 }, periodSeconds: 1 };
    await apply(pod('newcomer', { command: ['sh', '-c', script, DIAL, ...ports], readinessProbe }));
    await ready('newcomer');
    expect(JSON.parse(await inNamespace('logs', 'newcomer'))).toEqual([ports[0]]);
  });

  test('is enforced after a restart of the API server', async (context) => {
    needsLocalNode(context);
    const ports = await targetPorts();
    await expect.poll(() => reachable('friend', ports)).toEqual(ports);
    const restarted = restartApiServer({ downForMs: 500 });
    await expect.poll(() => kubectl(['get', '--raw=/readyz']).catch(() => 'down')).toBe('down');
    await restarted;
    await applyPolicy({ podSelector: app('target') });
    await expect.poll(() => reachable('friend', ports)).toEqual([]);
  });
});

test('a killed container ends by SIGKILL', async (context) => {
  needsLocalNode(context);
  await killContainer('stranger', NAMESPACE);
  const status = async () => (await get('pod', 'stranger', NAMESPACE)).status.containerStatuses[0];
  await expect.poll(status).toMatchObject({ restartCount: 1, lastState: { terminated: { exitCode: 137 } } });
});

test('an API-only cluster is apart from the first, and gets the CRDs when told', async (context) => {
  needsLocalNode(context);
  await using cluster = await startApiOnlyCluster({ traefikCrds: false, controllerManager: true });
  expect(await cluster.list('nodes')).toEqual([]);
  await expect.poll(() => cluster.get('serviceaccount', 'default', 'default')).toBeDefined();
  await expect(cluster.list('ingressroutes')).rejects.toThrow("doesn't have a resource type");
  await cluster.installTraefikCrds();
  expect(await cluster.list('ingressroutes')).toEqual([]);
});
