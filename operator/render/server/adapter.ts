// Puts the stdio adapter into any image: an init container copies the adapter, which becomes the container's command.
import { durationMs } from '../../../crds/duration.ts';
import { DEFAULT_IDLE, listenerOf } from '../../../crds/mcp-server.ts';
import { EVERY_ADDRESS } from '../../../net/addresses.ts';
import { routeName, serverChildName, type Served } from '../../../routes/compile.ts';
import { hashToken, serverCredential } from '../../../routes/credentials.ts';
import type { PodTemplate } from '../../cluster/kinds.ts';
import type { Install } from '../../install/configuration.ts';
import { isContained } from '../outbound.ts';
import { workspaceHomes } from './homes.ts';
import { mergeOver } from '../merge.ts';
import { RESTRICTED } from '../pod.ts';
import { processesWithin } from './resources.ts';
import { secretsToMask } from './secrets-to-mask.ts';

/** The OTEL_* keys of this ConfigMap tell every Cortex process where to export. */
export const TELEMETRY_CONFIG = 'cortex-telemetry';

export const INJECTOR = 'cortex-inject';
export const FOLDER = '/cortex';
export const LOADER = [`${FOLDER}/ld.so`, '--library-path', `${FOLDER}/lib`];
export const LAUNCH = [
  ...LOADER,
  `${FOLDER}/node`,
  // Left alone, V8's young space grows to over 100 MiB under steady calls, and makes them no faster.
  '--max-semi-space-size=8',
  `${FOLDER}/app/cortex.js`,
];

export function withAdapterFiles(pod: PodTemplate, { image }: Install): PodTemplate {
  const [{ name, resources } = { name: '' }] = pod.spec.containers;
  const mount = { name: 'cortex-adapter', mountPath: FOLDER };
  const inject = {
    name: INJECTOR,
    image,
    args: ['inject', FOLDER],
    // A pod is charged the larger of its init and main resources, so the same values cost nothing and satisfy a quota.
    resources,
    volumeMounts: [mount],
    securityContext: RESTRICTED,
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  return mergeOver(pod, {
    spec: {
      initContainers: [inject],
      containers: [{ name, volumeMounts: [{ ...mount, readOnly: true }] }],
      volumes: [{ name: mount.name, emptyDir: {} }],
    },
  });
}

function flagsOf(server: Served, key: string, memoryLimit: string | undefined): string[] {
  const { spec } = server;
  const flags = {
    '--host': EVERY_ADDRESS,
    '--port': listenerOf(spec).port,
    '--token-sha256': hashToken(serverCredential(key, routeName(server))),
    // With `isolation: client`, the gateway names the window of each call.
    '--isolation': spec.isolation === 'client' ? 'workspace' : spec.isolation,
    ...(spec.processes?.max && { '--max-processes': spec.processes.max }),
    '--fallback-processes': processesWithin(memoryLimit),
    '--idle-timeout': durationMs(spec.processes?.idleTimeout ?? DEFAULT_IDLE),
    ...(spec.startupTimeout && { '--startup-timeout': durationMs(spec.startupTimeout) }),
  };
  return [...Object.entries(flags).flat().map(String), ...(spec.isolation === 'shared' ? [] : ['--admit-by-memory'])];
}

/** Runs after `podTemplate` is merged, so that the flags follow the container's final command and memory limit. */
export function withAdapterCommand(pod: PodTemplate, server: Served, { key }: Install): PodTemplate {
  const { metadata, spec } = server;
  const [{ name, resources, command, envFrom = [] } = { name: '' }] = pod.spec.containers;
  const homes = workspaceHomes(pod.spec, spec);
  const secrets = secretsToMask(pod.spec);
  const args = [...flagsOf(server, key, resources?.limits?.memory), ...homes.flags, ...secrets.flags];
  const container = {
    name,
    command: [...LAUNCH, 'adapter', ...args, '--'].concat(command ?? []),
    // With the prefix, the server's own OTEL_* variables stay its own.
    env: [{ name: 'CORTEX_OTEL_SERVICE_NAME', value: serverChildName(metadata.name) }, ...secrets.env],
    envFrom: [
      ...envFrom,
      // The collector would be a way out of a contained pod, which could not resolve its name either.
      ...(isContained(server) ? [] : [{ prefix: 'CORTEX_', configMapRef: { name: TELEMETRY_CONFIG, optional: true } }]),
      ...secrets.envFrom,
    ],
    volumeMounts: homes.volumeMounts,
  };
  return mergeOver(pod, { spec: { containers: [container], volumes: homes.volumes } });
}
