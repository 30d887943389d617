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
import { PRE_STOP_SECONDS, withDrain } from './drain.ts';
import { withDefaultEnv } from '../outbound.ts';
import { HOME, restrictedPod, withPodTemplate } from '../pod.ts';
import { resourcesOf } from './resources.ts';

export const PORT_NAME = 'mcp';
const PAUSE = { sleep: { seconds: PRE_STOP_SECONDS } };

/** npm's own pauses add up to 70 s for each start, and the pod's status would show its error only after them. */
const NPM_RETRIES = [
  { name: 'npm_config_fetch_retry_mintimeout', value: '1000' },
  { name: 'npm_config_fetch_retry_maxtimeout', value: '3000' },
];

const programOf = ({ command = [] }: McpServerSpec): string => basename(command[0] ?? '');

function imageOf(spec: McpServerSpec, settings: Settings): Partial<V1Container> {
  if (spec.image) return { image: spec.image };
  const needsUv = ['uv', 'uvx'].includes(programOf(spec));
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

/** A hook that `podTemplate` sets or removes is left so. */
function httpPod(pod: PodTemplate, spec: McpServerSpec, install: Install): Resolved<PodTemplate> {
  const merged = withPodTemplate(pod, spec.podTemplate);
  if (!merged.ok || merged.value.spec.containers[0]?.lifecycle?.preStop !== PAUSE) return merged;
  return resolved(withDrain(merged.value, spec, install));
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
    lifecycle: { preStop: PAUSE },
  };
  const terminationGracePeriodSeconds = PRE_STOP_SECONDS + Math.ceil(durationMs(spec.timeout) / 1000) + 5;
  const parts = { container, spec: { volumes: spec.volumes, terminationGracePeriodSeconds } };
  const restricted = restrictedPod(server, parts, install);
  if (!restricted.ok) return restricted;
  const pod = programOf(spec) === 'npx' ? withDefaultEnv(restricted.value, NPM_RETRIES) : restricted.value;
  if (transportOf(spec) !== 'stdio') return httpPod(pod, spec, install);
  const merged = withPodTemplate(withAdapterFiles(pod, install), spec.podTemplate);
  return merged.ok ? resolved(withAdapterCommand(merged.value, server, install)) : merged;
}
