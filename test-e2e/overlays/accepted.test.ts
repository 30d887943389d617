// What is shipped, against a real API server with no node.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { readDocuments, yamlStream } from '../../cli/files/documents.ts';
import { reviewAll } from '../../cli/offline/run.ts';
import { faultsIn } from '../../cli/offline/testing/faults.ts';
import { ACCEPTED, REFUSED } from '../../cli/offline/testing/refused.ts';
import { mcpServer } from '../../crds/mcp-server.ts';
import { renderServer } from '../../operator/render/server/server.ts';
import { settingsSchema } from '../../operator/install/settings.ts';
import { resolved } from '../../routes/problem.ts';
import { kubectl, onLocalNode, startApiOnlyCluster, type ApiOnlyCluster, type Stored } from '../harness/index.ts';
import { repository } from '../harness/paths.ts';
import { server } from '../install/index.ts';

const OVERLAYS = ['dev', 'staging', 'prod'];
const SERVERS = readdirSync(join(repository, 'manifests/servers')).map((name) => `servers/${name}`);

const build = (path: string) => kubectl(['kustomize', join(repository, 'manifests', path)]);
const objectsIn = (text: string): Stored[] => parseAllDocuments(text).map((document) => document.toJS());
const rendered = (text: string) =>
  reviewAll(readDocuments({ file: '-', text }).objects, { namespace: 'cortex', restricted: true })
    .filter(({ namespace }) => namespace === 'cortex')
    .flatMap(({ children }) =>
      children.map((child) => ({ ...child, metadata: { ...child.metadata, namespace: 'cortex' } })),
    );

describe.for(OVERLAYS)('the %s overlay', (name) => {
  let [text, objects]: [string, Stored[]] = ['', []];
  const ofKind = (kind: string) => objects.filter((object) => object.kind === kind);
  beforeAll(async () => {
    text = await build(`overlays/${name}`);
    objects = objectsIn(text);
  });

  test('passes cortex validate, and holds nothing that an uninstall must keep, nor a credential', () => {
    expect(faultsIn(text)).toEqual([]);
    expect(['Namespace', 'CustomResourceDefinition', 'PersistentVolumeClaim', 'Secret'].flatMap(ofKind)).toEqual([]);
  });

  test("has one Cortex image, the adapter's included, which its Skaffold profile builds", () => {
    const skaffold = parse(readFileSync(join(repository, 'skaffold.yaml'), 'utf8'));
    const profile = skaffold.profiles.find((one: Stored) => one.name === name);
    expect(profile.manifests.kustomize.paths).toEqual([`manifests/overlays/${name}`]);
    const images = new Set(`${text}${yamlStream(rendered(text))}`.match(/(?<=image: )(\S+\/)?cortex:\S+/g));
    expect([...images].map((image) => image.split(':')[0])).toEqual([
      (profile.build ?? skaffold.build).artifacts[0].image,
    ]);
    const forwards = (profile.portForward ?? skaffold.portForward).map(
      ({ resourceType, namespace, resourceName }: Stored) => `${resourceType} ${namespace}/${resourceName}`,
    );
    const present = objects.map(({ kind, metadata }) => `${kind.toLowerCase()} ${metadata.namespace}/${metadata.name}`);
    expect(present).toEqual(expect.arrayContaining(forwards));
  });

  test('has a NodePort and the Inspector only in dev, and the tunnel only outside it', () => {
    const has = (deployment: string) => ofKind('Deployment').some(({ metadata }) => metadata.name === deployment);
    const dev = name === 'dev';
    expect([text.includes('NodePort'), has('mcp-inspector'), has('cloudflared')]).toEqual([dev, dev, !dev]);
  });

  test(name === 'dev' ? 'runs one of each' : 'runs two of each, spread, with a budget', () => {
    const budgets = ofKind('PodDisruptionBudget').map(
      ({ spec }) => spec.selector.matchLabels['app.kubernetes.io/name'],
    );
    for (const { metadata, spec } of ofKind('Deployment')) {
      const scaler = ofKind('HorizontalPodAutoscaler').find((one) => one.spec.scaleTargetRef.name === metadata.name);
      expect(spec.replicas ?? scaler?.spec.minReplicas ?? 1, metadata.name).toBe(name === 'dev' ? 1 : 2);
      if (name === 'dev') continue;
      expect(budgets).toContain(spec.template.metadata.labels['app.kubernetes.io/name']);
      expect(spec.template.spec.topologySpreadConstraints).toHaveLength(2);
    }
  });
});

test('every image and package is pinned, and .env.example lists every key', async () => {
  const parts = await Promise.all(['overlays/dev', 'overlays/prod', 'workspaces', ...SERVERS].map(build));
  const text = parts.join('---\n');
  for (const image of text.match(/(?<=image: )\S+/g)!) expect(image).toMatch(/^cortex:dev$|:v?\d+\.\d+\.\d+|@sha256:/);
  const commands = objectsIn(text).map(({ spec }) => spec?.command ?? []);
  for (const command of commands.filter(([first]) => first === 'npx')) expect(command[2]).toMatch(/@\d+\.\d+\.\d+$/);
  const listed = readFileSync(join(repository, '.env.example'), 'utf8').match(/(?<=^#)\w+(?==$)/gm);
  expect(new Set(listed)).toEqual(new Set(text.match(/(?<=key: )[A-Z_0-9]+$/gm)));
});

describe.skipIf(!onLocalNode)('a real API server, under strict validation and the restricted level,', () => {
  let cluster: ApiOnlyCluster;
  const tryOut = (input: string) =>
    cluster.kubectl(['apply', '--dry-run=server', '--validate=strict', '--warnings-as-errors', '--filename=-'], {
      input,
    });

  beforeAll(async () => {
    // Traefik's CRDs here have no schema. The tests that call through the real Traefik check what our routes say.
    cluster = await startApiOnlyCluster();
    execFileSync(join(repository, 'scripts/bootstrap-cluster'), ['--kubeconfig', cluster.kubeconfig]);
  });
  afterAll(() => cluster.stop());

  test.for(OVERLAYS)('accepts the %s overlay, and what the operator makes of it', async (name) => {
    const text = await build(`overlays/${name}`);
    expect(await tryOut(text)).toContain('mcpserver.cortex.dev/playwright created');
    expect(await tryOut(yamlStream(rendered(text)))).toContain('ingressroute.traefik.io/mcp-context7 created');
  });

  test('stores each claim template as it is written, but for the defaults that Argo CD knows', async () => {
    const sets = objectsIn(await build('overlays/prod')).filter(({ kind }) => kind === 'StatefulSet');
    expect(sets).toHaveLength(5);
    for (const set of sets) {
      const apply = ['apply', '--server-side', '--dry-run=server', '--output=json', '--filename=-'];
      const { spec } = JSON.parse(await cluster.kubectl(apply, { input: JSON.stringify(set) }));
      const [written] = set.spec.volumeClaimTemplates;
      const defaults = { spec: { ...written.spec, volumeMode: 'Filesystem' }, status: { phase: 'Pending' } };
      expect(spec.volumeClaimTemplates).toEqual([{ ...written, ...defaults }]);
    }
  });

  test('accepts the whole catalogue and the workspaces, and what the operator makes of them', async () => {
    const text = (await Promise.all([...SERVERS, 'workspaces'].map(build))).join('---\n');
    expect(faultsIn(text)).toEqual([]);
    expect((await tryOut(text)).match(/^mcpserver/gm)).toHaveLength(7);
    expect(await tryOut(yamlStream(rendered(text)))).toContain('deployment.apps/mcp-github created');
  });

  function childrenOf(spec: object): string {
    const resource = mcpServer.parse(server('trial', { command: ['node'], ...spec }));
    const install = { settings: settingsSchema.parse({}), image: 'cortex:1', key: 'key' };
    const children: Stored = renderServer(resource, install, { fingerprint: () => resolved('') });
    return yamlStream(
      children.value.map((child: Stored) => ({ ...child, metadata: { ...child.metadata, namespace: 'cortex' } })),
    );
  }

  test('accepts the children that cortex validate accepts', async () => {
    expect(await tryOut(childrenOf(ACCEPTED))).toContain('deployment.apps/mcp-trial created');
  });

  test.for(REFUSED)('refuses, like cortex validate, %s', async ([, spec]) => {
    await expect(tryOut(childrenOf(spec))).rejects.toThrow(/is invalid|cannot be handled|violate PodSecurity/);
  });
});
