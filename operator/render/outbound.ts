// Gives a pod the install's proxy and CA bundle, in the variables that npm, uv, git and most libraries read.
import type { V1EnvVar } from '@kubernetes/client-node';
import type { McpServerSpec } from '../../crds/mcp-server.ts';
import { PRIVATE_RANGES } from '../../net/addresses.ts';
import { CA_VARIABLES, withPublicRoots } from '../../net/certificates.ts';
import { bothCases, LOOPBACK_HOSTS } from '../../net/proxies.ts';
import { GATEWAY } from '../../routes/state.ts';
import type { Child, PodTemplate } from '../cluster/kinds.ts';
import type { Settings } from '../install/settings.ts';
import { installObject } from './labels.ts';
import { mergeOver } from './merge.ts';
import type { Reference } from './references.ts';
import { base64 } from './secret.ts';

/** The name of the Secret and of the ConfigMap that the operator makes for pods to read. */
export const OUTBOUND_NAME = 'cortex-outbound';
const [URL_KEY, CA_KEY] = ['proxy-url', 'ca.crt'];
const CA_FOLDER = '/etc/cortex-ca';

export const CLUSTER_HOSTS = ['.svc', '.cluster.local'];
/** A private address stays under the pod's own NetworkPolicy. A server reaches its caller's ports by such an address. */
const DIRECT = [...LOOPBACK_HOSTS, GATEWAY.service, 'host.docker.internal', ...CLUSTER_HOSTS, ...PRIVATE_RANGES.ipv4];

export const proxySecret = (url: string): Child => ({
  ...installObject('Secret', OUTBOUND_NAME),
  data: { [URL_KEY]: base64(url) },
});

export const caConfigMap = (certificates: string): Child => ({
  ...installObject('ConfigMap', OUTBOUND_NAME),
  data: { [CA_KEY]: withPublicRoots(certificates) },
});

export const reachesInternet = ({ to, internet = to === undefined }: McpServerSpec['egress'] = {}): boolean => internet;

function proxyEnv({ url, secretName, noProxy }: NonNullable<Settings['proxy']>): V1EnvVar[] {
  const address = secretName ? { valueFrom: { secretKeyRef: { name: OUTBOUND_NAME, key: URL_KEY } } } : { value: url };
  const direct = noProxy.includes('*') ? '*' : [...DIRECT, ...noProxy].join();
  return [
    ...['HTTPS_PROXY', 'HTTP_PROXY'].flatMap(bothCases).map((name) => ({ name, ...address })),
    ...bothCases('NO_PROXY').map((name) => ({ name, value: direct })),
    { name: 'NODE_USE_ENV_PROXY', value: '1' },
  ];
}

export function withOutbound(pod: PodTemplate, egress: McpServerSpec['egress'], settings: Settings): PodTemplate {
  const { caBundle } = settings;
  const proxy = reachesInternet(egress) ? settings.proxy : undefined;
  if (!proxy && !caBundle) return pod;
  const [{ name, env: own = [] } = { name: '' }] = pod.spec.containers;
  const trust = caBundle ? CA_VARIABLES.map((one) => ({ name: one, value: `${CA_FOLDER}/${CA_KEY}` })) : [];
  // A spec's own variable wins in either case, since ours in the other case would hide it from some tools.
  const taken = new Set(own.map((variable) => variable.name.toUpperCase()));
  const env = [...(proxy ? proxyEnv(proxy) : []), ...trust].filter((one) => !taken.has(one.name.toUpperCase()));
  const volumeMounts = caBundle && [{ name: OUTBOUND_NAME, mountPath: CA_FOLDER, readOnly: true }];
  const volumes = caBundle && [{ name: OUTBOUND_NAME, configMap: { name: OUTBOUND_NAME } }];
  return mergeOver(pod, {
    spec: { containers: [{ name, env, ...(volumeMounts && { volumeMounts }) }], ...(volumes && { volumes }) },
  });
}

/** The objects from which the operator makes these. Reading them tells a resource's status which one is missing. */
export function outboundSources(references: Reference[], { proxy, caBundle }: Settings): Reference[] {
  return references.flatMap(({ kind, name }): Reference[] => {
    if (name !== OUTBOUND_NAME) return [];
    if (kind === 'Secret') return proxy?.secretName ? [{ kind, name: proxy.secretName, keys: ['password'] }] : [];
    return caBundle ? [{ kind, name: caBundle.configMapName, keys: [caBundle.key] }] : [];
  });
}
