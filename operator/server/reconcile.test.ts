// The reconciler on caches that are filled by hand, for states that are slow to reach on a cluster.
import { expect, test } from 'vitest';
import { agentWorkspace } from '../../crds/agent-workspace.ts';
import { mcpServer } from '../../crds/mcp-server.ts';
import { revisionOf } from '../../routes/compile.ts';
import { hasCatalogue } from './catalogue.ts';
import { Children } from '../cluster/apply.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import { Configuration } from '../install/configuration.ts';
import { TYPES } from '../cluster/kinds.ts';
import { Cache } from '../cluster/cache.ts';
import { Index } from '../cluster/index.ts';
import { RouteTableBuilder } from '../install/route-table.ts';
import { reconcileServer } from './reconcile.ts';
import { Sleepers } from './sleep.ts';
import { References } from '../cluster/references.ts';
import { Upgrades } from './upgrades.ts';

function clusterWith(spec: object) {
  let version = 0;
  const stored = (object) => ({ ...object, metadata: { ...object.metadata, resourceVersion: `${++version}` } });
  const resource = (kind: string, name: string, spec: object) =>
    stored({ apiVersion: TYPES.McpServer.apiVersion, kind, metadata: { name, uid: name, generation: 1 }, spec });
  const server = mcpServer.parse(resource('McpServer', 'files', spec));
  const client = {
    apply: async (_type, object) => stored(object.status ? { ...server, status: object.status } : object),
    create: async () => {},
  };
  const cache = new Cache(client as never, { onChange() {}, onTraefik() {}, onError() {} });
  cache.servers.remember(server);
  cache.workspaces.remember(agentWorkspace.parse(resource('AgentWorkspace', 'ci', { servers: [{ name: '*' }] })));
  const reports = new Map<string, object>();
  const context = {
    client,
    log: { info() {}, warn() {} },
    cache,
    configuration: new Configuration({ own: 'cortex:1' }, 'key'),
    children: new Children(client as never, cache),
    references: new References(cache),
    routes: new RouteTableBuilder('key', { onChange() {}, onReconsider() {} }),
    gateways: {
      availability: 'available',
      allConnected: true,
      hasApplied: () => true,
      reports: (name) => [reports.get(name)],
    },
    sleepers: new Sleepers(new Map()),
    upgrades: new Upgrades(cache.children.Deployment, () => 1),
    instances: new Index(),
  } as unknown as ReconcileContext;

  return {
    server,
    context,
    report: (name: string, state: object, catalogue?: string) => {
      reports.set(name, {
        state: { revision: revisionOf(server), health: 'ready', endpoints: [], ...state },
        catalogue,
      });
    },
    conditions: async () => {
      await reconcileServer('files', context);
      return Object.fromEntries(cache.servers.get('files')!.status.conditions!.map((one) => [one.type, one]));
    },
  };
}

test('a catalogue too large to store leaves its server Ready and unable to sleep, until it shrinks', async () => {
  const { server, context, report, conditions } = clusterWith({ url: 'https://mcp.example.com' });
  const configMaps = context.cache.children.ConfigMap;
  report('files', {}, Buffer.alloc(1_000_001).toString('base64'));
  expect(await conditions()).toMatchObject({
    Ready: { status: 'True' },
    CatalogueStored: { status: 'False', reason: 'CatalogueTooLarge' },
  });
  expect([configMaps.list().length, hasCatalogue(server, context)]).toEqual([0, false]);

  report('files', {}, Buffer.alloc(1_000_000).toString('base64'));
  expect(Object.keys(await conditions())).toEqual(['Ready']);
  expect([configMaps.list().length, hasCatalogue(server, context)]).toEqual([1, true]);
});

test("InstancesReady names the workspace whose pod cannot run, and leaves the server's own verdict alone", async () => {
  const { context, report, conditions } = clusterWith({ command: ['node'], isolation: 'pod' });
  const before = await conditions();
  expect(before).not.toHaveProperty('InstancesReady');

  let state: object = { waiting: { reason: 'ErrImagePull', message: 'not found' } };
  const deployments = context.cache.children.Deployment;
  context.cache.pods.of = (name) => {
    const metadata = name.startsWith('mcpw-') && deployments.get(name)?.spec.template.metadata;
    return metadata ? [{ metadata, status: { containerStatuses: [{ image: 'node', state }] } } as never] : [];
  };
  report('files.ci', { waiting: true });
  expect(await conditions()).toMatchObject({
    Ready: before.Ready!,
    InstancesReady: {
      status: 'False',
      reason: 'ImagePullFailed',
      message: 'for ci, image "node" cannot be pulled: not found',
    },
  });

  state = { running: {} };
  expect(await conditions()).not.toHaveProperty('InstancesReady');
});
