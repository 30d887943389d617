// The chart, as the real Helm renders it. test-e2e/helm.test.ts installs it.
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { faultsIn } from '../cli/offline/testing/faults.ts';
import { parseSettings, settingsSchema } from '../operator/install/settings.ts';
import manifest from '../package.json' with { type: 'json' };
import { chartFiles } from '../scripts/chart/files.ts';
import { CHART, hasChartPrograms, kustomize, objectsFrom, PATH } from '../scripts/chart/programs.ts';
import { folderWith, ROOT } from '../testing/command.ts';

const TRAEFIK = '--api-versions=traefik.io/v1alpha1';
const memory = { enabled: true };

const render = (values: object = {}, flags = [TRAEFIK], chart = CHART) =>
  objectsFrom(
    'helm',
    ['template', 'cortex', chart, '--namespace=cortex', '--values=-', ...flags],
    JSON.stringify(values),
  );

const find = (objects, kind: string, name: string) =>
  objects.find((one) => one.kind === kind && one.metadata.name === name);
const podOf = (objects, name: string, kind = 'Deployment') => find(objects, kind, name).spec.template;
const imagesIn = (objects) => new Set(JSON.stringify(objects).match(/(?<="image":")[^"]+/g));

function settingsIn(objects) {
  const parsed = parseSettings(find(objects, 'ConfigMap', 'cortex-settings').data);
  if (!parsed.ok) throw new Error(parsed.message);
  return parsed.value;
}

/** By kind and name, with the settings as the operator reads them. */
const comparable = (objects) => ({
  ...Object.fromEntries(
    objects.filter(({ kind }) => kind !== 'Namespace').map((one) => [`${one.kind}/${one.metadata.name}`, one]),
  ),
  'ConfigMap/cortex-settings': settingsIn(objects),
});

beforeEach(({ skip }) => skip(!hasChartPrograms, 'it needs Helm and kustomize'));

test('the generated files are current', { timeout: 120_000 }, () => {
  const stale = [...chartFiles()].filter(([path, text]) => readFileSync(join(ROOT, path), 'utf8') !== text);
  expect(
    stale.map(([path]) => path),
    'run make generate',
  ).toEqual([]);
});

describe('it renders what kustomize builds', () => {
  test('with no values', () => {
    expect(comparable(render())).toEqual(comparable(kustomize({ resources: ['base'] })));
  });

  test('with memory', () => {
    expect(comparable(render({ memory }))).toEqual(comparable(kustomize({ resources: ['base', 'memory'] })));
  });

  test("replicated, but for the budgets of others' pods", () => {
    const built = kustomize({
      resources: ['base', 'memory'],
      components: ['memory/three-members', 'overlays/replicated'],
    });
    const others = ['traefik', 'cloudflared', 'otel-collector', 'mcp-context7'];
    const ours = built.filter(({ metadata }) => !others.includes(metadata.name));
    expect(comparable(render({ memory, replicated: true }))).toEqual(comparable(ours));
  });

  test('in another namespace, where the dashboard asks its own gateway', () => {
    const built = kustomize({ resources: ['base', 'memory'], namespace: 'team-b' });
    find(built, 'Middleware', 'memory-auth').spec.forwardAuth.address =
      'http://agentgateway.team-b.svc:8080/_auth/server/memory';
    const rendered = render({ memory }, [TRAEFIK, '--namespace=team-b']);
    expect(comparable(rendered)).toEqual(comparable(built));
    expect(JSON.stringify(rendered)).not.toMatch(/"namespace":"cortex"|\.cortex\.svc/);
  });
});

test('its namespace is restricted and kept, unless clusterObjects is false', () => {
  expect(find(render(), 'Namespace', 'cortex').metadata).toMatchObject({
    labels: { 'pod-security.kubernetes.io/enforce': 'restricted' },
    annotations: { 'helm.sh/resource-policy': 'keep' },
  });
  expect(find(render({ clusterObjects: false }), 'Namespace', 'cortex')).toBeUndefined();
});

test('with no cluster to look at, as under Argo CD, no CRD becomes a hook', () => {
  expect(JSON.stringify(render({}, ['--is-upgrade', '--include-crds']))).not.toContain('helm.sh/hook');
});

test("without Traefik's CRDs it leaves out Traefik's objects", () => {
  const kinds = render({ memory }, []).map(({ kind }) => kind);
  expect(kinds).toContain('McpServer');
  expect(kinds.filter((kind) => ['IngressRoute', 'Middleware'].includes(kind))).toEqual([]);
});

test('settings and other text reach the cluster exactly as they were written', () => {
  const text = `{{ fail "run" }} 'a' "b" \\ # c: <no value>\n---\nkind: Secret\n`;
  const settings = {
    guardrails: { deny: [{ when: "!has(args.path) && tool != 'on'", message: text }] },
    oidc: { issuer: 'https://login.example.com', clientId: '0123', adminGroups: ['no', '1e3', 'null'] },
    auditArguments: false,
    concurrentUpgrades: 10_000_000,
    tls: {},
  };
  const objects = render({ settings, telemetry: { TEXT: text, OTEL_METRIC_EXPORT_INTERVAL: 3_600_000, on: true } });
  expect(settingsIn(objects)).toEqual(settingsSchema.parse(settings));
  expect(find(objects, 'ConfigMap', 'cortex-telemetry').data).toEqual({
    TEXT: text,
    OTEL_METRIC_EXPORT_INTERVAL: '3600000',
    on: 'true',
  });
});

test("one image value sets every Cortex container's, and the agents' beside it", () => {
  const image = { repository: 'registry.example.com:5000/cortex', tag: '2@sha256:abc' };
  const settings = { agentImages: { codex: 'own:1' } };
  const objects = render({ image, settings, memory: { ...memory, mongodbImage: 'mirror/mongo:7' } });
  expect(imagesIn(objects)).toEqual(new Set([`${image.repository}:${image.tag}`, 'mirror/mongo:7']));
  expect(settingsIn(objects).agentImages).toMatchObject({ codex: 'own:1', claude: `${image.repository}-claude:2` });
});

test("the values for pods reach each of the chart's pods, and cannot change a label that a policy selects", () => {
  const placement = {
    nodeSelector: { pool: 'tools' },
    tolerations: [{ operator: 'Exists' }],
    priorityClassName: 'high',
  };
  const pods = { ...placement, labels: { team: 'a' }, annotations: { note: '{{ .Values }}' } };
  const objects = render({ memory, pods, settings: { imagePullSecrets: ['pull'] } });
  const expected = { metadata: { labels: pods.labels, annotations: pods.annotations }, spec: placement };
  const templates = objects.flatMap(({ spec }) => spec?.template ?? []);
  expect(templates).toHaveLength(4);
  for (const template of [...templates, find(objects, 'McpServer', 'memory').spec.podTemplate])
    expect(template).toMatchObject(expected);
  for (const { spec } of templates) expect(spec.imagePullSecrets).toEqual([{ name: 'pull' }]);
  expect(
    templates.map(({ metadata }) => metadata.labels['cortex.dev/component']).toSorted((a, b) => a.localeCompare(b)),
  ).toEqual(['gateway', 'memory-api', 'memory-mongodb', 'operator']);
  expect(faultsIn(objects.map((one) => `${JSON.stringify(one)}\n`).join('---\n'))).toEqual([]);

  const relabelled = render({ pods: { labels: { 'cortex.dev/component': 'server' } } });
  expect(podOf(relabelled, 'agentgateway').metadata.labels['cortex.dev/component']).toBe('gateway');
});

test('resources merge over those of one container, and replicas go to the autoscaler where there is one', () => {
  const [before, after] = [
    {},
    { resources: { gateway: { limits: { memory: '4Gi' } } }, replicas: { agentgateway: 12 } },
  ].map((values) => find(render(values), 'Deployment', 'agentgateway').spec);
  before.replicas = 12;
  before.template.spec.containers[0].resources.limits.memory = '4Gi';
  expect(after).toEqual(before);

  const scaled = render({ replicated: true, replicas: { agentgateway: 12, 'cortex-operator': 3 } });
  expect(find(scaled, 'HorizontalPodAutoscaler', 'agentgateway').spec).toMatchObject({
    minReplicas: 12,
    maxReplicas: 12,
  });
  expect(find(scaled, 'Deployment', 'agentgateway').spec.replicas).toBeUndefined();
  expect(find(scaled, 'Deployment', 'cortex-operator').spec.replicas).toBe(3);
});

test('a change of telemetry replaces the pods that read it, and not the database', () => {
  const [one, two] = ['a', 'b'].map((host) =>
    render({ memory, telemetry: { OTEL_EXPORTER_OTLP_ENDPOINT: `http://${host}` } }),
  );
  expect(podOf(one, 'agentgateway')).not.toEqual(podOf(two, 'agentgateway'));
  expect(podOf(one, 'memory-mongodb', 'StatefulSet')).toEqual(podOf(two, 'memory-mongodb', 'StatefulSet'));
});

test('where the cluster assigns user ids, no pod names one', () => {
  const ids = (settings: object) =>
    JSON.stringify(render({ memory, settings }, ['--skip-schema-validation'])).match(
      /"(runAsUser|runAsGroup|fsGroup)"/g,
    );
  expect(ids({})).not.toBeNull();
  expect(ids({ userIds: 'assigned' })).toBeNull();
});

test("memory's volume takes its size and class", () => {
  const objects = render({ memory: { ...memory, storageSize: '50Gi', storageClassName: 'fast' } });
  expect(find(objects, 'StatefulSet', 'memory-mongodb').spec.volumeClaimTemplates).toMatchObject([
    { spec: { storageClassName: 'fast', resources: { requests: { storage: '50Gi' } } } },
  ]);
});

test("the dashboard's route follows the settings, and a login knows its host", () => {
  const settings = {
    host: 'tools.example.com',
    entryPoints: ['websecure'],
    tls: {},
    middlewares: [{ name: 'office' }],
  };
  expect(find(render({ memory, settings }), 'IngressRoute', 'memory-web').spec).toMatchObject({
    entryPoints: ['websecure'],
    tls: {},
    routes: [{ match: 'Host("memory.tools.example.com")', middlewares: [{ name: 'office' }, { name: 'memory-auth' }] }],
  });
  const objects = render({
    memory: { ...memory, host: 'notes.example.com' },
    settings: { oidc: { issuer: 'https://a.example.com' } },
  });
  expect(find(objects, 'IngressRoute', 'memory-web').spec.routes[0].match).toBe('Host("notes.example.com")');
  expect(settingsIn(objects).oidc!.pageHosts).toEqual({ memory: 'notes.example.com' });
});

test("the manifests' policies follow the settings for Traefik, the collector and the API server", () => {
  const [traefik, collector, apiServer] = [1, 2, 3].map((n) => [{ ipBlock: { cidr: `10.0.${n}.0/24` } }]);
  const objects = render({ memory, settings: { traefik, collector, apiServer, apiServerPorts: [16443] } });
  const toApiServer = { to: apiServer, ports: [{ port: 16443 }] };
  const { ingress, egress } = find(objects, 'NetworkPolicy', 'memory-api').spec;
  expect(find(objects, 'NetworkPolicy', 'cortex-operator-api').spec.egress).toEqual([toApiServer]);
  expect(egress).toEqual(expect.arrayContaining([toApiServer, expect.objectContaining({ to: collector })]));
  expect(ingress[0].from).toEqual([{ podSelector: { matchLabels: { 'cortex.dev/server': 'memory' } } }, ...traefik!]);
});

test.for([
  [{ setings: {} }, [], 'setings'],
  [{ settings: { hots: 'a' } }, [], 'hots'],
  [{ settings: { host: 'a") || Host("b' } }, [], '/settings/host'],
  [{ resources: { gatewy: {} } }, [], 'gatewy'],
  [{}, ['--namespace=default'], 'cannot share "default"'],
  [{}, ['--kube-version=1.29.9'], 'kubeVersion'],
] as const)('%j %j is refused', ([values, flags, words]) => {
  expect(() => render(values, [...flags])).toThrow(words);
});

test("a cloud's own version of Kubernetes is accepted", () => {
  expect(render({}, ['--kube-version=1.30.0-eks-1a2b'])).not.toEqual([]);
});

test('the release packs a chart that passes helm lint and runs the published images', () => {
  const repository = 'ghcr.io/owner/cortex';
  const archive = execFileSync(join(ROOT, 'scripts/package-chart'), [repository, folderWith({})], {
    encoding: 'utf8',
  }).trim();
  const lint = spawnSync('helm', ['lint', '--strict', '--namespace=cortex', archive], {
    env: { PATH },
    encoding: 'utf8',
  });
  expect(lint.status, lint.stdout).toBe(0);
  const objects = render({}, [], archive);
  expect(imagesIn(objects)).toEqual(new Set([`${repository}:${manifest.version}`]));
  expect(settingsIn(objects).agentImages.codex).toBe(`${repository}-codex:${manifest.version}`);
});
