// Renders the pod template of a workspace's agent.
import type { V1Container } from '@kubernetes/client-node';
import type { AgentWorkspace } from '../../../crds/agent-workspace.ts';
import { resolved, type Resolved } from '../../../routes/problem.ts';
import {
  AGENT_CONTAINER,
  BUNDLE_KEYS,
  FOLDERS,
  GIT_CONFIG,
  MCP_URL,
  READY_PORT,
  SSH_PROXY_VARIABLE,
  VOLUME_PARTS,
} from '../../../workspace/bundle.ts';
import type { PodTemplate } from '../../cluster/kinds.ts';
import type { Install } from '../../install/configuration.ts';
import { usesEgressProxy } from '../outbound.ts';
import { FOLDER, INJECTOR, LAUNCH, withAdapterFiles } from '../server/adapter.ts';
import { bundleName } from './bundle.ts';
import { childName } from '../labels.ts';
import { mergeOver } from '../merge.ts';
import { HOME, restrictedPod, withPodTemplate } from '../pod.ts';
import { resourcesOf } from '../server/resources.ts';

/** Agents run compilers and test suites. */
const MEMORY_LIMIT_BYTES = 4 * 2 ** 30;
const VOLUME = 'cortex-home';
const VOLUME_ROOT = '/volume';
const MOUNT_PATHS = { ...FOLDERS, home: HOME };

const ENV = [
  { name: 'CORTEX_MCP_URL', value: MCP_URL },
  { name: 'CORTEX_TOKEN_FILE', value: `${FOLDERS.bundle}/${BUNDLE_KEYS.token}` },
  { name: 'GIT_CONFIG_SYSTEM', value: `${FOLDERS.runtime}/${GIT_CONFIG}` },
];
const SSH_PROXY = { name: SSH_PROXY_VARIABLE, value: `${LAUNCH.join(' ')} workspace-pod tunnel '%h:%p'` };

/** Reads only the spec's `restartingFields` and its kind of egress. All else reaches the pod through the bundle, with no restart. */
export function workspacePod(workspace: AgentWorkspace, install: Install): Resolved<PodTemplate> {
  const { agent, image, command, env = [], envFrom, resources, podTemplate } = workspace.spec;
  const container = {
    name: AGENT_CONTAINER,
    image: image ?? (agent && install.settings.agentImages[agent]),
    command,
    workingDir: FOLDERS.checkout,
    ...mergeOver({ env: (usesEgressProxy(workspace) ? [...ENV, SSH_PROXY] : ENV) as V1Container['env'] }, { env }),
    envFrom,
    resources: resourcesOf(resources, 0, MEMORY_LIMIT_BYTES),
    volumeMounts: [
      ...VOLUME_PARTS.map((part) => ({ name: VOLUME, subPath: part, mountPath: MOUNT_PATHS[part] })),
      { name: 'cortex-bundle', mountPath: FOLDERS.bundle, readOnly: true },
      { name: 'cortex-runtime', mountPath: FOLDERS.runtime },
    ],
    readinessProbe: { tcpSocket: { port: READY_PORT }, periodSeconds: 2, timeoutSeconds: 5 },
  };
  const spec = {
    // Otherwise each start would walk the whole volume, and open private keys to the group, which ssh refuses.
    securityContext: { fsGroupChangePolicy: 'OnRootMismatch' },
    volumes: [
      { name: VOLUME, persistentVolumeClaim: { claimName: childName(workspace) } },
      { name: 'cortex-bundle', secret: { secretName: bundleName(workspace) } },
      { name: 'cortex-runtime', emptyDir: { medium: 'Memory' } },
    ],
  };
  const prepare = {
    name: INJECTOR,
    args: ['workspace-pod', 'prepare', FOLDER, VOLUME_ROOT],
    volumeMounts: [{ name: VOLUME, mountPath: VOLUME_ROOT }],
  };
  const restricted = restrictedPod(workspace, { container, spec }, install);
  if (!restricted.ok) return restricted;
  const pod = withAdapterFiles(restricted.value, install);
  const merged = withPodTemplate(mergeOver(pod, { spec: { initContainers: [prepare] } }), podTemplate);
  if (!merged.ok) return merged;
  const launch = [...LAUNCH, 'workspace-pod', 'run', '--', ...(merged.value.spec.containers[0]?.command ?? [])];
  return resolved(mergeOver(merged.value, { spec: { containers: [{ name: AGENT_CONTAINER, command: launch }] } }));
}
