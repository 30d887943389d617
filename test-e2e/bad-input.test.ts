// Broken resources, settings and quotas, against a real API server.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { onLocalNode, type Stored } from './harness/index.ts';
import { fromSecret, secret, server, stdio, workspace } from './install/index.ts';
import { apiOnlyCluster, installOutside, startOperator, type OutsideInstall } from './install/outside.ts';

const cluster = apiOnlyCluster({ controllerManager: true });
let cortex: OutsideInstall;

beforeAll(async () => {
  if (onLocalNode) cortex = await installOutside(cluster(), {});
});
afterAll(() => cortex?.[Symbol.asyncDispose]());

describe('one broken resource', () => {
  const inPod = (spec: object) => ({ podTemplate: { spec } });
  const broken: Record<string, [spec: object, reason: string, words: string]> = {
    'bad-cidr': [{ egress: { to: [{ to: [{ ipBlock: { cidr: 'nowhere' } }] }] } }, 'InvalidSpec', 'cidr'],
    'bad-field': [inPod({ nodeSelecter: { disk: 'ssd' } }), 'InvalidSpec', 'nodeSelecter'],
    'bad-list': [inPod({ containers: 'server' }), 'InvalidSpec', 'spec.podTemplate.spec.containers'],
    'bad-volume': [
      { volumes: [{ name: 'files', secret: { secretName: 'x', items: 7 } }] },
      'InvalidSpec',
      'spec.volumes',
    ],
    'bad-quantity': [{ resources: { limits: { memory: 'plenty' } } }, 'InvalidSpec', 'quantit'],
    'bad-rule': [{ guardrails: { deny: [{ when: 'tool ==' }] } }, 'InvalidSpec', 'spec.guardrails.deny[0]'],
    'our-account': [inPod({ serviceAccountName: 'cortex-operator' }), 'InvalidSpec', 'serviceAccountName'],
    'our-label': [
      { podTemplate: { metadata: { labels: { 'cortex.dev/component': 'gateway' } } } },
      'InvalidSpec',
      'cortex.dev/component',
    ],
    'our-secret': [{ envFrom: [{ secretRef: { name: 'cortex-routes' } }] }, 'InvalidSpec', 'cortex-routes'],
    privileged: [inPod({ securityContext: { runAsUser: 0 } }), 'PodSecurityRefused', 'runAsUser=0'],
    'bad-header': [
      { port: 3000, headers: [{ name: 'X-Key', ...fromSecret('odd', 'lines') }] },
      'HeaderInvalid',
      'X-Key',
    ],
    'huge-header': [
      { port: 3000, headers: [{ name: 'X-Key', ...fromSecret('odd', 'huge') }] },
      'RouteTooLarge',
      '65536',
    ],
  };

  test('holds up no other, and stays out of the route table if it would spoil it', async () => {
    const huge = Array.from({ length: 4000 }, () => crypto.randomUUID()).join('');
    await cortex.settle(
      secret('odd', { lines: 'one\ntwo', huge }),
      ...Object.entries(broken).map(([name, [spec]]) => stdio(name, spec)),
      stdio('sound'),
    );
    expect(await cortex.exists('deployment/mcp-sound')).toBe(true);
    expect(await cortex.routed()).toContain('sound');
    expect((await cortex.routed()).filter((name) => name.endsWith('-header'))).toEqual([]);
  });

  test.for(Object.entries(broken))('%s names its fault', async ([name, [, reason, words]]) => {
    expect((await cortex.reaches(name, reason)).message).toContain(words);
    expect(await cortex.conditionTypes(name)).toEqual(['Ready', name.endsWith('-header') ? 'Reconciling' : 'Stalled']);
  });

  test('is no longer Stalled once its spec is mended', async () => {
    await cortex.settle(stdio('privileged'), stdio('bad-field'));
    for (const name of ['privileged', 'bad-field'])
      expect(await cortex.conditionTypes(name)).toEqual(['Ready', 'Reconciling']);
  });

  test('two workspaces with one token are both refused, until one goes', async () => {
    const brought = { tokenFrom: fromSecret('brought', 'token').valueFrom };
    await cortex.apply([
      secret('brought', { token: 'sixteen-or-more-characters' }),
      workspace('quiet'),
      workspace('brings', brought),
      workspace('copycat', brought),
    ]);
    await cortex.reaches('brings', 'TokenShared', 'agentworkspace');
    await expect.poll(async () => (await cortex.table()).workspaces.map(({ name }) => name)).toEqual(['quiet']);
    await cortex.kubectl('delete', 'agentworkspace/copycat');
    await expect
      .poll(async () => (await cortex.table()).workspaces.map(({ name }) => name))
      .toEqual(['brings', 'quiet']);
  });
});

describe('settings', () => {
  const peer = (cidr: string) => [{ ipBlock: { cidr } }];
  const set = (values: object) =>
    cortex.patch('configmap/cortex-settings', {
      data: Object.fromEntries(Object.entries(values).map(([key, value]) => [key, JSON.stringify(value)])),
    });

  test('each reaches the objects that it is for', async () => {
    await set({
      host: 'mcp.example.com',
      entryPoints: ['websecure'],
      tls: { secretName: 'certificate' },
      middlewares: [{ name: 'compress' }],
      allowedHosts: ['alias.example.com'],
      allowedOrigins: ['https://app.example.com'],
      privateRanges: ['10.1.0.0/16'],
      image: 'registry.example.com/cortex:2',
      uvImage: 'uv:1',
      imagePullSecrets: ['registry'],
      dns: peer('10.2.0.0/16'),
      apiServer: peer('10.3.0.0/16'),
      apiServerPorts: [16443],
      traefik: peer('10.4.0.0/16'),
      collector: peer('10.5.0.0/16'),
      gatewayEgress: [{ to: peer('10.6.0.0/16') }],
    });
    await cortex.settle(
      server('python', {
        command: ['uvx', 'mcp-server-time'],
        host: 'own.example.com',
        guardrails: { processors: [{ address: '10.7.0.1:9001' }] },
      }),
    );

    expect((await cortex.table()).access).toEqual({
      origin: 'https://mcp.example.com',
      hosts: ['alias.example.com', 'mcp.example.com', 'own.example.com'],
      origins: ['https://app.example.com'],
      privateRanges: ['10.1.0.0/16'],
    });
    expect((await cortex.get('ingressroute', 'agentgateway')).spec).toMatchObject({
      entryPoints: ['websecure'],
      tls: { secretName: 'certificate' },
      routes: [{ match: 'Host("mcp.example.com")', middlewares: [{ name: 'compress' }] }],
    });
    expect((await cortex.get('mcpserver', 'python')).status.url).toBe('https://own.example.com/python/mcp');
    expect((await cortex.get('deployment', 'mcp-python')).spec.template.spec).toMatchObject({
      imagePullSecrets: [{ name: 'registry' }],
      initContainers: [{ image: 'registry.example.com/cortex:2' }],
      containers: [{ image: 'uv:1' }],
    });
    const { ingress, egress } = (await cortex.get('networkpolicy', 'agentgateway')).spec;
    const portsTo = (cidr: string) =>
      egress.find(({ to }: Stored) => to[0].ipBlock?.cidr === cidr).ports?.map(({ port }: Stored) => port);
    expect(
      ['10.1.0.0/16', '10.2.0.0/16', '10.3.0.0/16', '10.5.0.0/16', '10.6.0.0/16', '10.7.0.1/32'].map(portsTo),
    ).toEqual([undefined, [53, 53, 5353, 5353], [16443], [4317, 4318], undefined, [9001]]);
    expect(ingress[0].from[0]).toEqual(peer('10.4.0.0/16')[0]);
  });

  test('invalid ones change nothing, across a restart too, and an event names the key', async () => {
    await set({ host: 'new.example.com', alowedHosts: [] });
    await expect
      .poll(() => cortex.events('cortex-settings'))
      .toMatchObject([{ type: 'Warning', message: expect.stringContaining('alowedHosts') }]);
    await cortex.operator.stop();
    cortex.operator = await startOperator(cortex, cortex.relay);
    await cortex.operator.settle();
    expect((await cortex.get('ingressroute', 'agentgateway')).spec.routes[0].match).toBe('Host("mcp.example.com")');
  });
});

test('a refusal by a quota is named, whether of a pod or of a child', async () => {
  const quota = (hard: object) => ({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'small' },
    spec: { hard },
  });
  const enforce = async (hard: object) => {
    await cortex.apply(quota(hard));
    await expect.poll(async () => (await cortex.get('resourcequota', 'small')).status.hard).toEqual(hard);
  };
  await enforce({ services: '0' });
  await cortex.apply(stdio('no-service'));
  expect((await cortex.reaches('no-service', 'ApplyRefused')).message).toContain('exceeded quota: small');
  await enforce({ pods: '0' });
  await cortex.apply(stdio('no-pod'));
  expect((await cortex.reaches('no-pod', 'QuotaExceeded')).message).toContain('exceeded quota: small');

  await cortex.kubectl('delete', 'resourcequota/small');
  await cortex.reaches('no-service', 'Starting');
  await cortex.reaches('no-pod', 'Starting');
});
