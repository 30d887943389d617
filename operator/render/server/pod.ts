// Renders the pod template of a server.
import { basename } from 'node:path/posix';
import type { V1Container } from '@kubernetes/client-node';
import { durationMs } from '../../../crds/duration.ts';
import { listenerOf, transportOf, type McpServer, type McpServerSpec } from '../../../crds/mcp-server.ts';
import { resolved, type Resolved } from '../../../routes/problem.ts';
import type { PodTemplate } from '../../cluster/kinds.ts';
import type { Install } from '../../install/configuration.ts';
import type { Settings } from '../../install/settings.ts';
import { withAdapterCommand, withAdapterFiles } from './adapter.ts';
import { HOME, restrictedPod, withPodTemplate } from '../pod.ts';
import { resourcesOf } from './resources.ts';

export const PORT_NAME = 'mcp';
/** An ending pod keeps serving this long, because the gateway learns of the end a moment after the kubelet does. */
const PRE_STOP_SECONDS = 3;

function imageOf({ image, command = [] }: McpServerSpec, settings: Settings): Partial<V1Container> {
  if (image) return { image };
  const needsUv = ['uv', 'uvx'].includes(basename(command[0] ?? ''));
  return { image: needsUv ? settings.uvImage : settings.nodeImage, workingDir: HOME };
}

function probesOf(spec: McpServerSpec): Pick<V1Container, 'readinessProbe' | 'livenessProbe'> {
  const { port } = listenerOf(spec);
  // The readiness probe runs every second, because a call that wakes the server waits for it.
  const often = { periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 3 };
  if (transportOf(spec) !== 'stdio') return { readinessProbe: { tcpSocket: { port }, ...often } };
  return {
    readinessProbe: { httpGet: { port, path: '/readyz' }, ...often },
    livenessProbe: { httpGet: { port, path: '/healthz' }, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6 },
  };
}

export function serverPod(server: McpServer, install: Install): Resolved<PodTemplate> {
  const { spec } = server;
  const container = {
    name: 'server',
    ...imageOf(spec, install.settings),
    ...(spec.workingDir && { workingDir: spec.workingDir }),
    command: spec.command,
    args: spec.args,
    env: spec.env as V1Container['env'],
    envFrom: spec.envFrom,
    volumeMounts: spec.volumeMounts,
    resources: resourcesOf(spec.resources, spec.processes?.max),
    ports: [{ name: PORT_NAME, containerPort: listenerOf(spec).port, protocol: 'TCP' }],
    ...probesOf(spec),
    lifecycle: { preStop: { sleep: { seconds: PRE_STOP_SECONDS } } },
  };
  const terminationGracePeriodSeconds = PRE_STOP_SECONDS + Math.ceil(durationMs(spec.timeout) / 1000) + 5;
  const parts = { container, spec: { volumes: spec.volumes, terminationGracePeriodSeconds } };
  const pod = restrictedPod(server, parts, install);
  if (!pod.ok) return pod;
  if (transportOf(spec) !== 'stdio') return withPodTemplate(pod.value, spec.podTemplate);
  const merged = withPodTemplate(withAdapterFiles(pod.value, install), spec.podTemplate);
  return merged.ok ? resolved(withAdapterCommand(merged.value, server, install)) : merged;
}
