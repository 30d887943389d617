// The pure steps of a server's reconcile, in states that are slow to reach on a cluster.
import { expect, test } from 'vitest';
import { mcpServer } from '../../crds/mcp-server.ts';
import { revisionOf } from '../../routes/compile.ts';
import { resolved } from '../../routes/problem.ts';
import { TYPES } from '../cluster/kinds.ts';
import { settingsSchema } from '../install/settings.ts';
import { conditionsOf } from '../status/conditions.ts';
import { planCatalogue } from './catalogue.ts';
import { planServer } from './plan.ts';
import { serverStatus } from './status.ts';

function serverWith(spec: object) {
  const metadata = { name: 'files', uid: 'files', generation: 1 };
  const server = mcpServer.parse({ apiVersion: TYPES.McpServer.apiVersion, kind: 'McpServer', metadata, spec });
  const state = { revision: revisionOf(server), health: 'ready', endpoints: [] };
  const view = { server, phase: 'awake', availability: 'available', states: [state], applied: true, quote: String };
  function conditions(more: object = {}) {
    const update = serverStatus({ ...view, instances: [], exposure: { origin: 'http://cortex' }, ...more });
    return Object.fromEntries(
      conditionsOf(server, update).map((one) => [one.type, { ...one, lastTransitionTime: '' }]),
    );
  }
  return { server, state, conditions };
}

test('a catalogue too large to store leaves its server Ready and unable to sleep, until it shrinks', () => {
  const { server, state, conditions } = serverWith({ url: 'https://mcp.example.com' });
  const planFor = (bytes: number) =>
    planCatalogue(server, { reports: [{ state, catalogue: Buffer.alloc(bytes).toString('base64') }] });
  const large = planFor(1_000_001);
  expect(conditions({ catalogueProblem: large.problem })).toMatchObject({
    Ready: { status: 'True' },
    CatalogueStored: { status: 'False', reason: 'CatalogueTooLarge' },
  });
  expect([large.store !== undefined, large.canSleep]).toEqual([false, false]);

  const small = planFor(1_000_000);
  expect(Object.keys(conditions({ catalogueProblem: small.problem }))).toEqual(['Ready']);
  expect([small.store !== undefined, small.canSleep]).toEqual([true, true]);
});

test('a server that has refused callers stays Ready, and HasRoom says what to raise', () => {
  const { state, conditions } = serverWith({ url: 'https://mcp.example.com' });
  const when = (full: object) => conditions({ states: [state, { ...state, full }] });
  expect(when({ limit: 'processes' })).toMatchObject({
    Ready: { status: 'True' },
    HasRoom: { status: 'False', reason: 'ProcessLimit', message: expect.stringContaining('spec.processes.max') },
  });
  expect(when({ limit: 'memory', workspace: 'team' }).HasRoom.message).toMatch(
    /workspace team .* spec.resources.limits.memory$/,
  );
});

test("InstancesReady names the workspace whose pod cannot run, and leaves the server's own health alone", () => {
  const { server, conditions } = serverWith({ command: ['node'], isolation: 'pod' });
  const before = conditions();
  expect(before).not.toHaveProperty('InstancesReady');

  function withInstance(state: object) {
    const current = [{ status: { containerStatuses: [{ image: 'node', state }] } }];
    const workload = { deployment: { spec: { replicas: 1 } }, replicaSets: [], current };
    return conditions({ instances: [{ server: { ...server, workspace: 'ci' }, workload }] });
  }
  expect(withInstance({ waiting: { reason: 'ErrImagePull', message: 'not found' } })).toMatchObject({
    Ready: before.Ready!,
    InstancesReady: {
      status: 'False',
      reason: 'ImagePullFailed',
      message: 'for ci, image "node" cannot be pulled: not found',
    },
  });
  expect(withInstance({ running: {} })).not.toHaveProperty('InstancesReady');
});

test('an instance has a route at once, and children only after its first call', () => {
  const instance = { ...serverWith({ command: ['node'], isolation: 'pod' }).server, workspace: 'ci' };
  const install = { settings: settingsSchema.parse({}), image: 'cortex:1', key: 'key' };
  const inputs = { install, reader: { fingerprint: () => resolved('') }, hasDeployment: false };
  expect(planServer(instance, { ...inputs, phase: 'asleep' })).toMatchObject({
    route: { value: { server: { name: 'files.ci', asleep: true } } },
    children: { value: [] },
  });
  const { children } = planServer(instance, { ...inputs, phase: 'waking' });
  expect(children.value.map(({ kind }) => kind)).toEqual(['NetworkPolicy', 'Service', 'Deployment']);
});
