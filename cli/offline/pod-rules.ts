// Checks a rendered pod as the API server would. A finding names the resource's field that most likely caused it.
import type { V1Container, V1PodSpec, V1SecurityContext } from '@kubernetes/client-node';
import type { PodTemplate } from '../../operator/cluster/kinds.ts';
import { mergeOver } from '../../operator/render/merge.ts';
import { parseQuantity } from '../../operator/render/server/resources.ts';
import { didYouMean } from '../../routes/near-name.ts';
import type { Finding } from '../files/fault.ts';
import { checkMetadataKeys } from './admission.ts';

const containersOf = (pod: V1PodSpec): V1Container[] => [...(pod.initContainers ?? []), ...pod.containers];

const at = (field: string, message: string, suggestion?: string): Finding => ({
  path: ['spec', field],
  message,
  suggestion,
});

const RESOURCE = /^(cpu|memory|ephemeral-storage|hugepages-.+|.+\/.+)$/;

function checkContainer({ name, image, volumeMounts = [], resources }: V1Container, volumes: string[]): Finding[] {
  const suggestion = didYouMean(name, ['server', 'agent']);
  const imageless = image ? [] : [at('podTemplate', `container "${name}" has no image`, suggestion)];
  const unknown = volumeMounts.filter((mount) => !volumes.includes(mount.name));
  const { requests = {}, limits = {} } = resources ?? {};
  const excessive = Object.keys(requests).filter((one) => parseQuantity(requests[one]) > parseQuantity(limits[one]));
  const unnamed = Object.keys({ ...requests, ...limits }).filter((one) => !RESOURCE.test(one));
  return [
    ...imageless,
    ...unknown.map((mount) =>
      at('volumeMounts', `no volume is named "${mount.name}"`, didYouMean(mount.name, volumes)),
    ),
    ...excessive.map((one) => at('resources', `the request for ${one} is above its limit`)),
    ...unnamed.map((one) => at('resources', `"${one}" is not a resource`, didYouMean(one, ['cpu', 'memory']))),
  ];
}

function checkValidity({ metadata, spec }: PodTemplate): Finding[] {
  const volumes = (spec.volumes ?? []).map(({ name }) => name);
  const misnamed = volumes.filter((name) => !/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name));
  return [
    ...checkMetadataKeys(metadata, ['spec', 'podTemplate', 'metadata']),
    ...misnamed.map((name) => at('volumes', `the name "${name}" must be up to 63 of a-z, 0-9 and "-"`)),
    ...((spec.restartPolicy ?? 'Always') === 'Always' ? [] : [at('podTemplate', 'restartPolicy must be Always')]),
    ...containersOf(spec).flatMap((container) => checkContainer(container, volumes)),
  ];
}

const VOLUME_FIELDS =
  /^(name|configMap|csi|downwardAPI|emptyDir|ephemeral|image|persistentVolumeClaim|projected|secret)$/;

function privilegesOf(container: V1Container, pod: V1PodSpec): string[] {
  const context: V1SecurityContext = mergeOver(pod.securityContext ?? {}, container.securityContext ?? {});
  const { capabilities = {}, seccompProfile } = context;
  const { add = [], drop = [] } = capabilities;
  const broken = {
    privileged: context.privileged,
    'allowPrivilegeEscalation other than false': context.allowPrivilegeEscalation !== false,
    'running as root': context.runAsNonRoot !== true || context.runAsUser === 0,
    'capabilities that do not drop ALL': !drop.includes('ALL'),
    'capabilities besides NET_BIND_SERVICE': add.some((one) => one !== 'NET_BIND_SERVICE'),
    'running with no seccomp profile': !/^(RuntimeDefault|Localhost)$/.test(String(seccompProfile?.type)),
    hostPort: container.ports?.some(({ hostPort }) => hostPort),
  };
  return Object.entries(broken).flatMap(([rule, isBroken]) =>
    isBroken ? `${rule} (container "${container.name}")` : [],
  );
}

/** Breaches of the Pod Security level `restricted`, which manifests/cluster enforces. */
function checkRestricted({ spec }: PodTemplate): Finding[] {
  const refused = (field: string, what: string): Finding =>
    at(field, `the restricted level forbids ${what}`, 'in a namespace that allows it, pass --no-restricted');
  const host = (['hostNetwork', 'hostPID', 'hostIPC'] as const).filter((field) => spec[field]);
  const sources = (spec.volumes ?? []).flatMap(Object.keys).filter((field) => !VOLUME_FIELDS.test(field));
  const privileges = containersOf(spec).flatMap((container) => privilegesOf(container, spec));
  return [
    ...[...host, ...privileges].map((what) => refused('podTemplate', what)),
    ...sources.map((source) => refused('volumes', `${source} volumes`)),
  ];
}

export function checkPod(pod: PodTemplate, { restricted }: { restricted: boolean }): Finding[] {
  const invalid = checkValidity(pod);
  const findings = invalid.length > 0 || !restricted ? invalid : checkRestricted(pod);
  // Cortex's init containers take the resources of the main one, and so repeat its faults.
  return [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()];
}
