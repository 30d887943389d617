// The cluster's own API server as a REST API, by its own description.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { addresses, needsLocalNode, onLocalNode } from './harness/index.ts';
import {
  callText,
  configMap,
  connectAs,
  secret,
  server,
  sharedInstall,
  toolNames,
  workspace,
} from './install/index.ts';

const cortex = sharedInstall();
const configure = (data: object) => cortex.patch('configmap/cortex-settings', { data });
const DESCRIPTION = '/openapi/v3/apis/coordination.k8s.io/v1';
const origin = () => `https://${addresses!.apiServer}:${addresses!.apiServerPort}`;
const LEASE = 'CoordinationV1NamespacedLease';

const kube = (name: string, openapi: object) =>
  server(name, {
    url: origin(),
    openapi,
    headers: [
      { name: 'Authorization', prefix: 'Bearer ', valueFrom: { secretKeyRef: { name: 'kube', key: 'token' } } },
    ],
    tools: {
      allow: [`create${LEASE}`, `read${LEASE}`, `delete${LEASE}`],
      overrides: ['create', 'read', 'delete'].map((as) => ({
        name: as + LEASE,
        as,
        arguments: { namespace: cortex.name },
      })),
    },
  });

beforeEach(needsLocalNode);
beforeAll(async () => {
  if (!onLocalNode) return;
  await cortex.kubectl('create', 'serviceaccount', 'leases');
  await cortex.kubectl('create', 'role', 'leases', '--verb=create,get', '--resource=leases');
  await cortex.kubectl('create', 'rolebinding', 'leases', '--role=leases', `--serviceaccount=${cortex.name}:leases`);
  await configure({ caBundle: 'configMapName: kube-root-ca.crt' });
  await cortex.deploy(
    secret('kube', { token: await cortex.kubectl('create', 'token', 'leases') }),
    workspace('admin', { servers: [{ name: '*' }] }),
  );
});
afterAll(async () => {
  if (!onLocalNode) return;
  await configure({ caBundle: null, privateRanges: null });
  const made = [
    'serviceaccount/leases',
    'role/leases',
    'rolebinding/leases',
    'secret/kube',
    'configmap/apis',
    'lease/made',
  ];
  await cortex.kubectl('delete', '--ignore-not-found', ...made);
});

test('its private address is refused until the settings allow it, and it then answers through its tools', async () => {
  await cortex.apply(kube('kube', { url: origin() + DESCRIPTION }));
  expect((await cortex.reaches('kube', 'AddressRefused')).message).toContain('privateRanges');
  await configure({ privateRanges: `[${addresses!.apiServer}/32]` });
  await cortex.ready('mcpserver/kube');
  await using client = await connectAs(cortex, 'admin');
  await expect.poll(async () => (await toolNames(client)).sort()).toEqual(['kube_create', 'kube_delete', 'kube_read']);
  await callText(client, 'kube_create', { body: { metadata: { name: 'made' }, spec: { holderIdentity: 'a tool' } } });
  expect((await cortex.get('lease', 'made')).spec.holderIdentity).toBe('a tool');
  expect(JSON.parse(await callText(client, 'kube_read', { name: 'made' })).spec.holderIdentity).toBe('a tool');
  await expect(callText(client, 'kube_delete', { name: 'made' })).rejects.toThrow('HTTP 403 Forbidden');
});

test('a description in a ConfigMap is waited for, and status names the operation that is left out', async () => {
  await cortex.apply(kube('stored', { configMapKeyRef: { name: 'apis', key: 'leases' } }));
  await cortex.reaches('stored', 'ConfigMapMissing');
  const description = JSON.parse(await cortex.kubectl('get', '--raw', DESCRIPTION));
  description.paths['/echo'] = { trace: {} };
  await cortex.apply(configMap('apis', { leases: JSON.stringify(description) }));
  await cortex.ready('mcpserver/stored');
  const { tools, conditions } = (await cortex.get('mcpserver', 'stored')).status;
  expect(tools).toBe(3);
  expect(JSON.stringify(conditions)).toMatch(/trace_echo.* was left out, because Cortex does not send TRACE/);
});
