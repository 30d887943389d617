// Every file of manifests/chart but its templates, and the reference page of its values.
import { stringify } from 'yaml';
import { z } from 'zod';
import type { OpenApiSchema } from '../../crds/definition.ts';
import { fieldTable } from '../../crds/reference.ts';
import { AGENT_NAMES } from '../../crds/workspace-pod.ts';
import { OLDEST_KUBERNETES } from '../../kube/version.ts';
import manifest from '../../package.json' with { type: 'json' };
import { buildParts } from './parts.ts';
import { kustomize, YAML_OPTIONS } from './programs.ts';
import { valuesSchema } from './values.ts';

const NOTICE = 'Written by `make generate`, from the kustomize manifests and scripts/chart.';
const yamlFile = (value: unknown): string => `# ${NOTICE}\n${stringify(value, YAML_OPTIONS)}`;

const chart = {
  apiVersion: 'v2',
  name: 'cortex',
  description: manifest.description,
  version: manifest.version,
  appVersion: manifest.version,
  // Without the suffix, Helm would refuse a version such as 1.34.1-eks-1 as a prerelease.
  kubeVersion: `>=${OLDEST_KUBERNETES}.0-0`,
};

/** A group with no defaults is written empty, so that a template can read its fields. */
function valuesFile(defaults: Record<string, unknown>, { properties = {} }: OpenApiSchema): string {
  const entries = Object.entries(properties).flatMap(([key, { description }]) =>
    description ? `# ${description}\n${stringify({ [key]: defaults[key] ?? {} }, YAML_OPTIONS)}` : [],
  );
  return [`# ${NOTICE}\n# docs/reference/chart.md lists every value.\n`, ...entries].join('\n');
}

function referencePage(schema: OpenApiSchema): string {
  const settings = { type: 'object', description: 'The [settings](settings.md) of the install.' };
  const table = fieldTable({ ...schema, properties: { ...schema.properties, settings } });
  return `<!-- ${NOTICE} -->\n\n# Chart values\n\n[Helm](../helm.md) says how to use them.\n\n${table}\n`;
}

export function chartFiles(): Map<string, string> {
  const parts = buildParts();
  const values = valuesSchema([...parts.base, ...parts.memory]);
  const schema = z.toJSONSchema(values, { target: 'draft-7', io: 'input' }) as OpenApiSchema;
  const cluster = kustomize({ resources: ['cluster'] });
  const crds = cluster.filter(({ kind }) => kind === 'CustomResourceDefinition');
  const files = {
    'Chart.yaml': yamlFile(chart),
    'values.yaml': valuesFile(values.parse({}), schema),
    'values.schema.json': `${JSON.stringify(schema, null, 2)}\n`,
    'built/agents.yaml': yamlFile(AGENT_NAMES),
    'built/namespace.yaml': yamlFile(cluster.find(({ kind }) => kind === 'Namespace')),
    ...Object.fromEntries(Object.entries(parts).map(([name, objects]) => [`built/${name}.yaml`, yamlFile(objects)])),
    ...Object.fromEntries(crds.map((crd) => [`crds/${crd.metadata.name}.yaml`, yamlFile(crd)])),
  };
  return new Map([
    ...Object.entries(files).map(([path, text]) => [`manifests/chart/${path}`, text] as const),
    ['docs/reference/chart.md', referencePage(schema)],
  ]);
}
