// Each field that concerns the workload, by its effect on a real pod.
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addresses, needsLocalNode } from './harness/index.ts';
import {
  callText,
  configMap,
  connectAs,
  FIXTURE,
  httpFixture,
  secret,
  sharedInstall,
  stdioFixture,
  toolNames,
  workspace,
} from './install/index.ts';

const cortex = sharedInstall();
let [alice, bob]: Client[] = [];

const whoami = async (client: Client, server: string) => JSON.parse(await callText(client, `${server}_whoami`));
const inside = (server: string, ...command: string[]) =>
  cortex.kubectl('exec', `deployment/mcp-${server}`, '--container=server', '--', ...command);

beforeAll(async () => {
  await cortex.deploy(
    secret('keys', { KEY: 'from a Secret' }),
    configMap('options', { LEVEL: 'from a ConfigMap', 'notes.txt': 'mounted' }),
    stdioFixture('dressed', {
      command: FIXTURE,
      args: ['--era=legacy', '--transport=$(TRANSPORT)'],
      env: [
        { name: 'TRANSPORT', value: 'stdio' },
        { name: 'KEY', valueFrom: { secretKeyRef: { name: 'keys', key: 'KEY' } } },
        { name: 'LIMIT', valueFrom: { resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi' } } },
      ],
      envFrom: [{ prefix: 'APP_', configMapRef: { name: 'options' } }],
      resources: { limits: { memory: '700Mi' } },
      volumes: [{ name: 'options', configMap: { name: 'options' } }],
      volumeMounts: [{ name: 'options', mountPath: '/etc/options' }],
      podTemplate: {
        spec: {
          securityContext: { runAsUser: 4321 },
          containers: [{ name: 'server', env: [{ name: 'MERGED', value: 'yes' }] }],
        },
      },
      workingDir: '/etc/options',
      startupTimeout: '90s',
      host: 'dressed.localhost',
      tools: { deny: ['exit'] },
    }),
    stdioFixture('pooled', {
      isolation: 'shared',
      timeout: '2s',
      egress: { internet: false, to: [{ to: [{ ipBlock: { cidr: '172.30.0.1/32' } }] }] },
    }),
    stdioFixture('brief', { processes: { max: 1, idleTimeout: '2s' } }),
    httpFixture('streamed', {
      command: [...FIXTURE, '--era=legacy', '--transport=sse', '--host=0.0.0.0', '--port=8080'],
      transport: 'sse',
      port: undefined,
      replicas: 2,
      headers: [{ name: 'Host', value: 'inner.example.com' }],
    }),
    httpFixture('pathed', { path: '/mcp?tenant=7' }),
    workspace('alice'),
    workspace('bob'),
  );
  [alice, bob] = await Promise.all([connectAs(cortex, 'alice'), connectAs(cortex, 'bob')]);
});
afterAll(() => Promise.all([alice?.close(), bob?.close()]));

test('args, env, envFrom, resources and podTemplate reach the process', async () => {
  expect((await whoami(alice!, 'dressed')).env).toMatchObject({
    KEY: 'from a Secret',
    APP_LEVEL: 'from a ConfigMap',
    LIMIT: '700',
    MERGED: 'yes',
  });
});

test('workingDir is where the process starts, and the adapter has the startupTimeout', async () => {
  const { pid } = await whoami(alice!, 'dressed');
  expect(await inside('dressed', 'readlink', `/proc/${pid}/cwd`)).toContain('/etc/options');
  const [{ command }] = (await cortex.get('deployment', 'mcp-dressed')).spec.template.spec.containers;
  expect(command.join(' ')).toContain('--startup-timeout 90000');
});

test('volumes are mounted, any numeric user has a home to write in, and there is no API token', async () => {
  const script =
    'cat /etc/options/notes.txt; echo; id -u; touch "$HOME/a" /tmp/a; test ! -e /var/run/secrets/kubernetes.io';
  expect(await inside('dressed', 'sh', '-ec', script)).toBe('mounted\n4321\n');
});

test('host gives a server a host name of its own, and tools hides a tool', async () => {
  await using client = await connectAs(cortex, 'alice', 'http://dressed.localhost/dressed/mcp');
  expect(await toolNames(client)).toContain('whoami');
  expect(await toolNames(client)).not.toContain('exit');
});

test('isolation gives each workspace a process, or all of them one', async () => {
  const processes = async (server: string) =>
    new Set([(await whoami(alice!, server)).pid, (await whoami(bob!, server)).pid]).size;
  expect([await processes('dressed'), await processes('pooled')]).toEqual([2, 1]);
});

test('processes.max refuses a workspace, until idleTimeout ends the process of another', async () => {
  await whoami(alice!, 'brief');
  const busy = callText(alice!, 'brief_wait', { ms: 1500 });
  await expect(whoami(bob!, 'brief')).rejects.toThrow(/process/);
  await busy;
  await expect.poll(() => whoami(bob!, 'brief')).toHaveProperty('pid');
});

test('timeout ends a call, and bounds how long its pod may drain', async () => {
  await expect(callText(alice!, 'pooled_wait', { ms: 50_000 })).rejects.toThrow(/2 ?s|2000|time/i);
  expect((await cortex.pods('pooled'))[0].spec.terminationGracePeriodSeconds).toBe(10);
});

test('transport, the default port, headers and replicas', async () => {
  expect((await whoami(alice!, 'streamed')).headers.host).toBe('inner.example.com');
  expect(await cortex.pods('streamed')).toHaveLength(2);
});

test('path is where the gateway calls', async () => {
  expect(await callText(alice!, 'pathed_wait', { ms: 1, label: 'found' })).toBe('found');
  await cortex.patch('mcpserver/pathed', { spec: { path: '/elsewhere' } });
  await cortex.reaches('pathed', 'NotMcp');
});

test('egress opens public addresses by default, and otherwise what it lists', async (context) => {
  needsLocalNode(context);
  await using listener = createServer((socket) => socket.on('error', () => {}).end()).listen(0, '0.0.0.0');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  const neighbour = (await cortex.pods('pathed'))[0].status.podIP;
  const targets = { public: [port, addresses!.public], private: [port, addresses!.node], neighbour: [3000, neighbour] };
  const script = `for (const [name, at] of Object.entries(${JSON.stringify(targets)})) net.connect(...at, () => console.log(name)); setTimeout(process.exit, 2000)`;
  expect(await Promise.all([inside('dressed', 'node', '-e', script), inside('pooled', 'node', '-e', script)])).toEqual([
    'public\n',
    'private\n',
  ]);
});

test('suspend removes pods and tools, deletes nothing, looks healthy, and resumes as it was', async () => {
  await cortex.patch('mcpserver/streamed', { spec: { suspend: true } });
  expect((await cortex.reaches('streamed', 'Suspended')).status).toBe('True');
  await expect.poll(() => cortex.pods('streamed')).toEqual([]);
  await expect.poll(() => toolNames(alice!)).not.toContain('streamed_whoami');
  expect(
    await cortex.list('deployments,services,networkpolicies,ingressroutes', 'cortex.dev/server=streamed'),
  ).toHaveLength(4);

  await cortex.patch('mcpserver/streamed', { spec: { suspend: false } });
  await cortex.ready('mcpserver/streamed');
  expect(await cortex.pods('streamed')).toHaveLength(2);
  expect(await whoami(alice!, 'streamed')).toHaveProperty('pid');
});

test("a suspended workspace's token is refused, and works again afterwards", async () => {
  await cortex.patch('agentworkspace/bob', { spec: { suspend: true } });
  await cortex.reaches('bob', 'Suspended', 'agentworkspace');
  await expect(toolNames(bob!)).rejects.toMatchObject({ code: 401 });
  await cortex.patch('agentworkspace/bob', { spec: { suspend: false } });
  await cortex.ready('agentworkspace/bob');
  expect(await toolNames(bob!)).toContain('pooled_whoami');
});
