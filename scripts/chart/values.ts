// The chart's values. The names of workloads and containers come from the manifests, and the settings from their schema.
import { z } from 'zod';
import { hostName } from '../../crds/fields.ts';
import { settingsSchema } from '../../operator/install/settings.ts';
import type { Built } from './parts.ts';

const strings = z.record(z.string(), z.string());
const quantities = z.record(z.string(), z.string().or(z.number())).optional();
const anyObject = z.looseObject({});

const byName = (names: string[], value: z.ZodType): z.ZodObject =>
  z.strictObject(Object.fromEntries(names.map((name) => [name, value.optional()])));

const pods = z.strictObject({
  labels: strings.optional().describe("More labels. They cannot replace Cortex's own."),
  annotations: strings.optional().describe('More annotations.'),
  nodeSelector: strings.optional().describe('As in a pod.'),
  tolerations: z.array(anyObject).optional().describe('As in a pod.'),
  affinity: anyObject.optional().describe('As in a pod.'),
  priorityClassName: z.string().optional().describe('As in a pod.'),
});

const image = z.strictObject({
  repository: z
    .string()
    .regex(/^[^\s@]+$/)
    .default('cortex')
    .describe("Where Cortex's image is. The agents' images are beside it, as <repository>-<agent>."),
  tag: z
    .string()
    .regex(/^\w\S*$/)
    .optional()
    .describe("It may end in @sha256:<digest>. Default: the chart's version."),
});

const memory = (mongodbImage: string): z.ZodObject =>
  z.strictObject({
    enabled: z.boolean().default(false).describe('Installs the McpServer memory, its API and MongoDB.'),
    host: hostName.optional().describe("The dashboard's host, where Traefik serves it. Default: memory.<host>."),
    mongodbImage: z.string().min(1).default(mongodbImage).describe('Runs the database.'),
    storageSize: z.string().min(1).optional().describe('The size of its volumes. It cannot change after the install.'),
    storageClassName: z
      .string()
      .min(1)
      .optional()
      .describe("Their class, which cannot change either. Default: the cluster's."),
  });

export function valuesSchema(objects: Built[]): z.ZodObject {
  const deployments = objects.filter(({ kind }) => kind === 'Deployment').map(({ metadata }) => metadata.name);
  const containers = objects
    .flatMap(({ spec }) => spec?.template?.spec ?? [])
    .flatMap((pod) => [...(pod.initContainers ?? []), ...pod.containers]);
  const names = containers.map(({ name }) => name);
  const mongodbImage = z.string().parse(containers.find(({ name }) => name === 'mongodb')?.image);
  return z.strictObject({
    image: image.prefault({}).describe('The image of the operator, the gateway, memory and the adapter.'),
    settings: settingsSchema.optional().describe('The settings of the install: see docs/reference/settings.md.'),
    memory: memory(mongodbImage).prefault({}).describe("The agents' memory."),
    replicated: z
      .boolean()
      .default(false)
      .describe(
        'Runs two of each pod and three of MongoDB, spread and with disruption budgets. It autoscales the gateway, which needs metrics-server.',
      ),
    replicas: byName(deployments, z.int().min(1))
      .optional()
      .describe(`The number of pods of ${deployments.join(', ')}. Under the autoscaler it is the least number.`),
    resources: byName(names, z.strictObject({ requests: quantities, limits: quantities }))
      .optional()
      .describe(`Requests and limits, merged over those of the containers ${names.join(', ')}.`),
    pods: pods.optional().describe("For the chart's own pods. Other servers and workspaces have podTemplate."),
    telemetry: z
      .record(z.string(), z.union([z.string(), z.int(), z.boolean()]))
      .optional()
      .describe('The variables of the ConfigMap cortex-telemetry, such as OTEL_EXPORTER_OTLP_ENDPOINT.'),
    clusterObjects: z
      .boolean()
      .default(true)
      .describe(
        'Whether the chart looks after the namespace and upgrades the CRDs. With no rights outside the namespace, set it to false and pass --skip-crds.',
      ),
    // Helm adds this key when the chart is a dependency of another.
    global: anyObject.optional(),
  });
}
