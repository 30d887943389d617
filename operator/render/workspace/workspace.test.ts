import * as fc from 'fast-check';
import { randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { agentWorkspace } from '../../../crds/agent-workspace.ts';
import { resolved } from '../../../routes/problem.ts';
import { forwardsOf } from '../../../workspace/bundle.ts';
import { RouteTableBuilder } from '../../install/route-table.ts';
import { settingsSchema } from '../../install/settings.ts';
import { packedBundle } from './bundle.ts';
import { gatewayPolicy } from '../network-policy.ts';
import { workspaceNetwork, workspaceWorkload } from './workspace.ts';

const install = { settings: settingsSchema.parse({}), image: 'cortex:1', key: 'key' };
const resource = (spec: object) => ({
  apiVersion: 'cortex.dev/v1alpha1',
  kind: 'AgentWorkspace',
  metadata: { name: 'a' },
  spec: { agent: 'codex', ...spec },
});
const workspace = (spec: object) => agentWorkspace.parse(resource(spec));

function workload(spec: object) {
  const children = workspaceWorkload(workspace(spec), install, { fingerprint: () => resolved('') });
  return JSON.parse(JSON.stringify(children)).value;
}

test('only pod fields reach the Deployment', () => {
  const others = {
    servers: [{ name: '*' }],
    skills: [{ name: 'a', configMap: 'a' }],
    files: [{ path: '~/a', secret: 'a' }],
    ports: [{ port: 80 }],
    git: { url: 'git@example.com:a/b' },
    egress: { internet: false },
    storage: { size: '1Gi', storageClassName: 'fast' },
  };
  const [claim, deployment] = workload(others);
  expect(deployment).toEqual(workload({})[1]);
  expect(claim.spec).toMatchObject({ storageClassName: 'fast', resources: { requests: { storage: '1Gi' } } });

  const envFrom = [{ secretRef: { name: 'a' } }];
  const podTemplate = { spec: { nodeSelector: { pool: 'agents' } } };
  expect(workload({ envFrom, podTemplate, resources: { limits: { cpu: 2 } } })[1].spec.template.spec).toMatchObject({
    ...podTemplate.spec,
    containers: [{ image: 'cortex-codex:0.2.0', envFrom, resources: { limits: { cpu: '2', memory: '4096Mi' } } }],
  });
});

test("a port cannot take the gateway's host, and a pod with no ports admits nobody", () => {
  const network = (spec: object) => workspaceNetwork(workspace(spec), install, 'cortex');
  expect(network({ ports: [{ port: 80, host: 'cortex.localhost' }] })).toMatchObject({ reason: 'InvalidSpec' });
  const { spec } = JSON.parse(JSON.stringify(network({}))).value[0];
  expect(spec.ingress).toEqual([]);
});

test('two things at one path are refused', () => {
  const files = ['~/a', '~/a/b'].map((path) => ({ path, configMap: 'c', key: 'k' }));
  expect(packedBundle(workspace({ files }), () => resolved([['k', '']]))).toMatchObject({ reason: 'FilesClash' });
});

test('files are refused by their compressed size, and the message gives the limit', () => {
  const files = [{ path: '~/a', configMap: 'c', key: 'k' }];
  const pack = (content: Buffer) =>
    packedBundle(workspace({ files }), () => resolved([['k', content.toString('base64')]]));
  expect(pack(Buffer.alloc(2_000_000)).ok).toBe(true);
  expect(pack(randomBytes(950_000)).ok).toBe(true);
  expect(pack(randomBytes(1_000_000))).toMatchObject({
    reason: 'FilesTooLarge',
    message: expect.stringContaining('may take 1000000'),
  });
});

test('no accepted path leaves its folder, and no two ports share a forwarder', async () => {
  const parts = fc.array(fc.constantFrom('..', '.', '', 'a', '.a', '..a'), { minLength: 1, maxLength: 4 });
  const ports = fc.uniqueArray(fc.constantFrom(80, 81, 4580, 9080, 4499, 8999, 4500));
  await fc.assert(
    fc.asyncProperty(parts, ports, async (names, numbers) => {
      const path = ['/workspace', ...names].join('/');
      const { success } = agentWorkspace.safeParse(resource({ files: [{ path, secret: 's' }] }));
      expect(success).toBe(posix.resolve(path) === path);
      expect(new Set(forwardsOf(numbers.map((port) => ({ port }))).map(({ outer }) => outer)).size).toBe(
        numbers.length,
      );
    }),
    { seed: 5 },
  );
});

test('the OIDC setting reaches the route table, and lets the gateway reach an issuer in the cluster', () => {
  const oidc = { issuer: 'http://dex.auth.svc:5556', audience: 'https://cortex.example.com/mcp' };
  const settings = settingsSchema.parse({ oidc });
  expect(new RouteTableBuilder('key', { onChange() {}, onReconsider() {} }).build(settings).access.oidc).toEqual(oidc);
  expect(gatewayPolicy(settings, []).spec).toMatchObject({
    egress: expect.arrayContaining([{ to: [{ namespaceSelector: {} }], ports: [{ port: 5556, protocol: 'TCP' }] }]),
  });
});
