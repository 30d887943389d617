// Under a steady load of checked calls, none of these may fail a call.
import { beforeAll, expect, test } from 'vitest';
import { images, killContainer, needsLocalNode, restartApiServer, type Stored } from './harness/index.ts';
import { agentsOf } from './install/agents.ts';
import {
  callText,
  connectAs,
  httpFixture,
  install,
  secret,
  sharedInstall,
  startLoad,
  stdioFixture,
  workspace,
} from './install/index.ts';

const cortex = sharedInstall();
const { command } = agentsOf(cortex);
const SERVERS = ['piped', 'web'];
const envFrom = [{ secretRef: { name: 'rotated' } }];
const headers = [{ name: 'X-Key', valueFrom: { secretKeyRef: { name: 'rotated', key: 'KEY' } } }];

const podsOf = (component: string) => cortex.list('pods', `cortex.dev/component=${component}`);
const uids = (pods: Stored[]) => pods.map(({ metadata }) => metadata.uid);

/** Runs the action under load, until every pod that it should replace is gone. */
async function underLoad(replaced: string[], action: () => Promise<unknown>): Promise<string[]> {
  const old = uids((await Promise.all(replaced.map(podsOf))).flat());
  await using client = await connectAs(cortex, 'laptop');
  await using load = startLoad(client, SERVERS);
  await action();
  await expect
    .poll(async () => uids(await cortex.list('pods')).filter((uid) => old.includes(uid)), {
      interval: 1000,
      timeout: 100_000,
    })
    .toEqual([]);
  return await load.finish();
}

async function environments() {
  await using client = await connectAs(cortex, 'laptop');
  return await Promise.all(SERVERS.map(async (server) => JSON.parse(await callText(client, `${server}_whoami`)).env));
}

/** A new workspace becomes Ready only when an operator is at work, and the gateways follow it. */
const provesAlive = (name: string) => cortex.deploy(workspace(name));

beforeAll(() =>
  cortex.deploy(
    secret('rotated', { KEY: 'first' }),
    stdioFixture('piped', { envFrom }),
    httpFixture('web', { envFrom, headers }),
    workspace('laptop'),
  ),
);

test('a rolling update of a stdio and an HTTP server', async () => {
  const update = (server: string) =>
    cortex.patch(`mcpserver/${server}`, { spec: { env: [{ name: 'RELEASE', value: '2' }] } });
  expect(await underLoad(['server'], () => Promise.all(SERVERS.map(update)))).toEqual([]);
  expect(await environments()).toMatchObject([{ RELEASE: '2' }, { RELEASE: '2' }]);
});

test('the end of a pod whose HTTP server has no SIGTERM handler, during a long call', async () => {
  await using client = await connectAs(cortex, 'laptop');
  await cortex.ready('mcpserver/web');
  const [old] = await cortex.pods('web');
  const label = 'outlasted';
  const answer = callText(client, 'web_wait', { ms: 15_000, label });
  await expect.poll(() => callText(client, 'web_history')).toContain(label);
  await cortex.kubectl('delete', 'pod', old.metadata.name, '--wait=false');
  expect(await answer).toBe(label);
  // Its grace period is five minutes, so only the end of the call can have let it go.
  await expect.poll(() => cortex.exists(`pod/${old.metadata.name}`)).toBe(false);
  await cortex.ready('mcpserver/web');
});

test('a Secret rotation, through which the servers stay Ready', async () => {
  await cortex.ready('mcpserver/piped', 'mcpserver/web');
  const readySince = () =>
    Promise.all(SERVERS.map(async (server) => (await cortex.condition(server)).lastTransitionTime));
  const before = await readySince();
  expect(await underLoad(['server'], () => cortex.apply(secret('rotated', { KEY: 'second' })))).toEqual([]);
  expect(await environments()).toMatchObject([{ KEY: 'second' }, { KEY: 'second' }]);
  expect(await readySince()).toEqual(before);
});

test('kill -9 of the operator', async (context) => {
  needsLocalNode(context);
  const failures = await underLoad([], async () => {
    await killContainer((await podsOf('operator'))[0].metadata.name, cortex.name);
    await provesAlive('after-kill');
  });
  expect(failures).toEqual([]);
});

test('a rolling restart of the gateway, whose new pods come up and serve with the operator down', async () => {
  await cortex.kubectl('scale', 'deployment/cortex-operator', '--replicas=0');
  try {
    await expect.poll(() => podsOf('operator')).toEqual([]);
    expect(await underLoad(['gateway'], () => cortex.kubectl('rollout', 'restart', 'deployment/agentgateway'))).toEqual(
      [],
    );
    expect(await command(['status'])).toMatch(
      /^This status is stale: no operator.*^web +Unknown +Stale \(was Ready\)/ms,
    );
    expect(await command(['status', 'web'])).toMatch(/^This status is stale.*^McpServer web: Stale/ms);
  } finally {
    await cortex.kubectl('scale', 'deployment/cortex-operator', '--replicas=1');
  }
  await provesAlive('after-restart');
  expect(await command(['status'])).not.toMatch(/stale/i);
});

test('an upgrade to a new Cortex image, which rolls the servers in turn', async () => {
  await cortex.deploy(stdioFixture('second'), stdioFixture('third'));
  const upgraded = async () =>
    (await podsOf('server')).filter(({ spec }) => spec.initContainers?.[0].image === images.cortexNext);
  const failures = await underLoad(['gateway', 'operator'], async () => {
    await install({ image: images.cortexNext, settings: { concurrentUpgrades: 1 } });
    await expect
      .poll(async () => (await podsOf('server')).length === 4 && (await upgraded()).length, {
        interval: 1000,
        timeout: 120_000,
      })
      .toBe(4);
  });
  expect(failures).toEqual([]);

  const turns = (await upgraded())
    .map(({ metadata, status }) => [
      metadata.creationTimestamp,
      status.conditions.find(({ type }: Stored) => type === 'Ready').lastTransitionTime,
    ])
    .sort((a, b) => a[0].localeCompare(b[0]))
    .flat();
  // Each new pod was made only once the one before it was ready.
  expect(turns).toEqual(turns.toSorted((a, b) => a.localeCompare(b)));
});

test('a restart of the API server', async (context) => {
  needsLocalNode(context);
  const failures = await underLoad([], async () => {
    await restartApiServer({ downForMs: 1000 });
    await provesAlive('after-outage');
  });
  expect(failures).toEqual([]);
});
