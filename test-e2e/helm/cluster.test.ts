// What the chart and `cortex doctor` make of a cluster's CRDs, namespaces and classes, on an API server with no node.
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { parse } from 'yaml';
import { CHART } from '../../scripts/chart/programs.ts';
import type { Stored } from '../harness/index.ts';
import { doctor, helmIn, needsHelm, verdict } from '../install/helm.ts';
import { configMap, namespaceOf } from '../install/index.ts';
import { apiOnlyCluster } from '../install/outside.ts';

const CRD = 'mcpservers.cortex.dev';
const cluster = apiOnlyCluster({ traefikCrds: false });
const helm = (namespace = 'cortex') => helmIn(namespace, cluster().kubeconfig);
const examine = (namespace = 'absent') => doctor([`--namespace=${namespace}`, '--no-probe'], cluster().kubeconfig);
const specOf = (crd: Stored) => crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;
const storedFields = async () => Object.keys(specOf(await cluster().get('crd', CRD)));
const adminConfig = async () =>
  JSON.parse(await cluster().kubectl(['config', 'view', '--raw', '--flatten', '--output=json']));
let folder: string;
/** The chart as it would have been before an McpServer had `egress`. */
let older: string;
const olderCrd = () => join(older, `crds/${CRD}.yaml`);

beforeEach(needsHelm);
beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'cortex-chart-'));
  older = join(folder, 'chart');
  await cp(CHART, older, { recursive: true });
  const crd = parse(await readFile(olderCrd(), 'utf8'));
  const { properties } = crd.spec.versions[0].schema.openAPIV3Schema;
  delete properties.spec.properties.egress;
  delete properties.spec['x-kubernetes-validations'];
  await writeFile(olderCrd(), JSON.stringify(crd));
});
afterAll(() => rm(folder, { recursive: true }));

test('doctor says what an empty cluster lacks, and which setting fits its proxy', async () => {
  const { port } = new URL((await adminConfig()).clusters[0].cluster.server);
  expect(await examine()).toMatchObject({
    CRDs: verdict('ok', /not installed yet/),
    'API server': verdict('fault', new RegExp(port), /apiServerPorts/),
    Storage: verdict('warning', /no default StorageClass/, /provisioner/),
    Ingress: verdict('warning', /only inside the cluster/, /^Install/),
    NetworkPolicy: verdict('unknown'),
  });
  await cluster().apply([
    {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'IngressClass',
      metadata: { name: 'nginx' },
      spec: { controller: 'example.com/nginx' },
    },
    {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name: 'gp2' },
      provisioner: 'example.com/disk',
    },
  ]);
  expect(await examine()).toMatchObject({
    Storage: verdict('warning', /no default/, /gp2.*kubectl annotate/),
    Ingress: verdict('warning', /Traefik/, /ingress: \{className: nginx\}/),
  });
});

test('helm upgrade brings the CRDs along, which doctor had found too old', async () => {
  await helm().install({}, ['--create-namespace'], older);
  expect(await examine()).toMatchObject({ CRDs: verdict('fault', /drops McpServer\.spec\.egress/) });
  await helm().upgrade({ memory: { enabled: true } });
  expect((await cluster().get('mcpserver', 'memory', 'cortex')).spec.egress.internet).toBe(false);
  expect(await examine()).toMatchObject({ CRDs: verdict('ok', /every field/) });
});

test('memory grows to three members, and is refused the way back', async () => {
  await helm().upgrade({ memory: { enabled: true }, replicated: true });
  await expect(helm().upgrade({ memory: { enabled: true } })).rejects.toThrow('Keep replicated: true');
  expect((await cluster().get('statefulset', 'memory-mongodb', 'cortex')).spec.replicas).toBe(3);
});

test('an upgrade with an older chart takes no field from the CRDs', async () => {
  await helm().upgrade({}, [], older);
  expect(await storedFields()).toContain('egress');
});

test("an upgrade stops at someone else's older CRD, and goes on after the command that it names", async () => {
  await cluster().kubectl(['apply', '--server-side', '--force-conflicts', `--filename=${olderCrd()}`]);
  await expect(helm().upgrade({})).rejects.toThrow(/managed by kubectl.*--field-manager=helm/);
  await cluster().kubectl([
    'apply',
    '--server-side',
    '--force-conflicts',
    '--field-manager=helm',
    `--filename=${CHART}/crds`,
  ]);
  await helm().upgrade({});
  expect(await storedFields()).toContain('egress');
});

test('doctor names an operator that holds no lease, a gateway with no pod, and a setting that is not valid', async () => {
  await cluster().apply(configMap('cortex-settings', { hots: 'a.example.com' }), 'cortex');
  expect(await examine('cortex')).toMatchObject({
    status: 1,
    Settings: verdict('fault', /hots/),
    Operator: verdict('fault', /nobody has taken the lease/, /describe pods/),
    Gateway: verdict('fault', /^0 of/),
    Ingress: verdict('unknown'),
  });
});

test('a namespace that exists needs a Pod Security level, and is not taken over', async () => {
  await cluster().kubectl(['create', 'namespace', 'team-b']);
  expect(await examine('team-b')).toMatchObject({ Namespace: verdict('warning', /restricted/, /kubectl label/) });
  await expect(helm('team-b').install({})).rejects.toThrow('kubectl label namespace team-b');
  await cluster().kubectl(['label', 'namespace', 'team-b', 'pod-security.kubernetes.io/enforce=restricted']);
  await helm('team-b').install({});
  expect((await cluster().get('namespace', 'team-b')).metadata.annotations).toBeUndefined();
});

test('with rights in one namespace alone, clusterObjects: false installs, and doctor says what it could not check', async () => {
  const own = namespaceOf('team-c', cluster());
  await cluster().kubectl(['create', 'namespace', own.name]);
  await own.kubectl('create', 'serviceaccount', 'owner');
  await own.kubectl(
    'create',
    'rolebinding',
    'owner',
    '--clusterrole=cluster-admin',
    `--serviceaccount=${own.name}:owner`,
  );
  const kubeconfig = join(folder, 'kubeconfig');
  const config = await adminConfig();
  config.users[0].user = { token: (await own.kubectl('create', 'token', 'owner')).trim() };
  await writeFile(kubeconfig, JSON.stringify(config));
  expect(await doctor([`--namespace=${own.name}`, '--no-probe'], kubeconfig)).toMatchObject({
    Kubernetes: verdict('ok'),
    CRDs: verdict('unknown', /forbidden/),
  });
  await helmIn(own.name, kubeconfig).install({ clusterObjects: false }, ['--skip-crds']);
  await helmIn(own.name, kubeconfig).upgrade({ clusterObjects: false });
  expect(await own.exists('deployment/cortex-operator')).toBe(true);
});

test('uninstalling every release keeps the CRDs and the namespaces', async () => {
  for (const namespace of ['cortex', 'team-b', 'team-c']) await helm(namespace).uninstall();
  expect(await cluster().list('deployments')).toEqual([]);
  expect(await storedFields()).toContain('egress');
  expect((await cluster().get('namespace', 'cortex')).status.phase).toBe('Active');
});
