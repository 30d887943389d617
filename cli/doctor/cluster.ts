// Checks what the cluster has to offer any install: its version, the CRDs, storage and the API server's port.
import { agentWorkspaceKind } from '../../crds/agent-workspace.ts';
import { customResourceDefinition, type OpenApiSchema } from '../../crds/definition.ts';
import { mcpServerKind } from '../../crds/mcp-server.ts';
import { sealedRecordDefinition } from '../../crds/sealed-record.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { OLDEST_KUBERNETES } from '../../kube/version.ts';
import { TYPES } from '../../operator/cluster/kinds.ts';
import { everywhere, fault, isDefaultClass, namesOf, ok, some, warning, type Check } from './check.ts';

const CRDS = everywhere({ apiVersion: 'apiextensions.k8s.io/v1', plural: 'customresourcedefinitions' });
const STORAGE_CLASSES = everywhere({ apiVersion: 'storage.k8s.io/v1', plural: 'storageclasses' });

export const checkVersion: Check = async ({ client }) => {
  const version = await client.version();
  if (version.localeCompare(`v${OLDEST_KUBERNETES}`, 'en', { numeric: true }) >= 0) return ok(version);
  return fault(`${version} is too old`, `Upgrade the cluster to ${OLDEST_KUBERNETES} or later.`);
};

interface Definition extends KubeObject {
  spec: { names: { kind: string }; versions: { schema: { openAPIV3Schema: OpenApiSchema } }[] };
}

const fieldsUnder = (path: string, schema: OpenApiSchema): string[] =>
  Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, field]) => [
    `${path}.${name}`,
    ...fieldsUnder(`${path}.${name}`, field),
  ]);

const fieldsOf = ({ spec }: Definition): Set<string> =>
  new Set(spec.versions.flatMap(({ schema }) => fieldsUnder(spec.names.kind, schema.openAPIV3Schema)));

const APPLY_CRDS = 'Run `kubectl apply -k manifests/cluster`, or `helm upgrade` with the chart of this version.';

export const checkCrds: Check = async ({ client, operator }) => {
  const kinds = [mcpServerKind, agentWorkspaceKind].map(customResourceDefinition);
  const ours = [...kinds, sealedRecordDefinition] as Definition[];
  const stored = await Promise.all(ours.map(({ metadata }) => client.get<Definition>(CRDS, metadata.name)));
  const absent = ours.filter((_, at) => !stored[at]);
  if (absent.length === ours.length && !operator) return ok('not installed yet');
  if (absent.length > 0) return fault(`missing: ${namesOf(absent)}`, APPLY_CRDS);
  const known = new Set(stored.flatMap((one) => (one ? [...fieldsOf(one)] : [])));
  const dropped = ours.flatMap((one) => [...fieldsOf(one).difference(known)]);
  if (dropped.length === 0) return ok('they have every field of this version');
  return fault(`they are older than this command, so the cluster drops ${some(dropped)}`, APPLY_CRDS);
};

interface Claim extends KubeObject {
  spec: { storageClassName?: string };
  status: { phase: string };
}

export const checkStorage: Check = async ({ client }) => {
  const { items: classes } = await client.list<KubeObject>(STORAGE_CLASSES);
  const { items: claims } = await client.list<Claim>(TYPES.PersistentVolumeClaim);
  const standard = classes.filter((one) => isDefaultClass(one, 'storageclass'));
  const names = classes.map(({ metadata }) => metadata.name);
  const stuck = claims.filter(
    ({ spec, status }) => status.phase === 'Pending' && !names.includes(spec.storageClassName ?? ''),
  );
  const advice =
    classes.length > 0
      ? `Choose among ${namesOf(classes)}, and run \`kubectl annotate storageclass NAME storageclass.kubernetes.io/is-default-class=true\`.`
      : "Install a storage provisioner, such as your cloud's CSI driver, with a default StorageClass.";
  if (stuck.length > 0) {
    const message = `these claims have no StorageClass that exists: ${namesOf(stuck)}`;
    return fault(message, standard.length > 0 ? `Delete them, and name one of ${namesOf(classes)} or none.` : advice);
  }
  if (standard.length > 0) return ok(`the default StorageClass is ${namesOf(standard)}`);
  return warning(
    "there is no default StorageClass, so memory and agents' pods get no volume unless they name one",
    advice,
  );
};

/** A policy sees the port behind the Service `kubernetes`, which is not always one of the usual ones. */
export const checkApiPort: Check = async ({ client, settings }) => {
  const selector = {
    fieldSelector: 'metadata.namespace=default',
    labelSelector: 'kubernetes.io/service-name=kubernetes',
  };
  const { items } = await client.list<{ ports?: { port: number }[] }>(everywhere(TYPES.EndpointSlice), selector);
  const ports = [...new Set(items.flatMap(({ ports = [] }) => ports.map(({ port }) => port)))];
  const closed = ports.filter((port) => !settings.apiServerPorts.includes(port));
  if (closed.length === 0) return ok("Cortex's policies allow its port");
  return fault(
    `it listens on port ${closed.join(', ')}, which Cortex's policies do not allow`,
    'Add that to the setting apiServerPorts. Without Helm, add it to the policies cortex-operator-api and memory-api too.',
  );
};
