// Gives a pod the install's proxy and CA bundle, in the variables that npm, uv, git and most libraries read.
import type { V1EnvVar } from '@kubernetes/client-node';
import type { McpServerSpec } from '../../crds/mcp-server.ts';
import { PRIVATE_RANGES } from '../../net/addresses.ts';
import { CA_VARIABLES, withPublicRoots } from '../../net/certificates.ts';
import { bothCases, LOOPBACK_HOSTS } from '../../net/proxies.ts';
import { GATEWAY } from '../../routes/state.ts';
import type { Child, PodTemplate, Resource } from '../cluster/kinds.ts';
import type { Settings } from '../install/settings.ts';
import { installObject } from './labels.ts';
import { mergeOver } from './merge.ts';
import type { Reference } from './references.ts';
import { base64 } from './secret.ts';

/** The name of the Secret and of the ConfigMap that the operator makes for pods to read. */
export const OUTBOUND_NAME = 'cortex-outbound';
export const URL_KEY = 'proxy-url';
const CA_KEY = 'ca.crt';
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

export const reachesInternet = ({ to, hosts, internet = !to && !hosts }: McpServerSpec['egress'] = {}): boolean =>
  internet;

export const usesEgressProxy = ({ spec }: Resource): boolean => spec.egress?.hosts !== undefined;

/** Whether the egress proxy is the pod's only way to the internet. Such a pod has no DNS. */
export const isContained = (owner: Resource): boolean => usesEgressProxy(owner) && !reachesInternet(owner.spec.egress);

export function proxyEnv(address: Omit<V1EnvVar, 'name'>, noProxy: string[]): V1EnvVar[] {
  const direct = noProxy.includes('*') ? '*' : [...DIRECT, ...noProxy].join();
  return [
    ...['HTTPS_PROXY', 'HTTP_PROXY'].flatMap(bothCases).map((name) => ({ name, ...address })),
    ...bothCases('NO_PROXY').map((name) => ({ name, value: direct })),
    { name: 'NODE_USE_ENV_PROXY', value: '1' },
  ];
}

/** A spec's own variable wins in either case, since ours in the other case would hide it from some tools. */
export function withDefaultEnv(pod: PodTemplate, defaults: V1EnvVar[]): PodTemplate {
  const [{ name, env: own = [] } = { name: '' }] = pod.spec.containers;
  const taken = new Set(own.map((variable) => variable.name.toUpperCase()));
  const env = defaults.filter((one) => !taken.has(one.name.toUpperCase()));
  return mergeOver(pod, { spec: { containers: [{ name, env }] } });
}

function withProxy(pod: PodTemplate, { url, secretName, noProxy }: NonNullable<Settings['proxy']>): PodTemplate {
  const address = secretName ? { valueFrom: { secretKeyRef: { name: OUTBOUND_NAME, key: URL_KEY } } } : { value: url };
  return withDefaultEnv(pod, proxyEnv(address, noProxy));
}

function withCaBundle(pod: PodTemplate): PodTemplate {
  const trust = CA_VARIABLES.map((name) => ({ name, value: `${CA_FOLDER}/${CA_KEY}` }));
  const volumeMounts = [{ name: OUTBOUND_NAME, mountPath: CA_FOLDER, readOnly: true }];
  const volumes = [{ name: OUTBOUND_NAME, configMap: { name: OUTBOUND_NAME } }];
  const containers = [{ name: pod.spec.containers[0]?.name, volumeMounts }];
  return mergeOver(withDefaultEnv(pod, trust), { spec: { containers, volumes } });
}

/** With `egress.hosts`, it is the egress proxy that uses the install's proxy, and not the pod. */
export function withOutbound(
  pod: PodTemplate,
  egress: McpServerSpec['egress'],
  { proxy, caBundle }: Settings,
): PodTemplate {
  const proxied = proxy && reachesInternet(egress) && !egress?.hosts ? withProxy(pod, proxy) : pod;
  return caBundle ? withCaBundle(proxied) : proxied;
}

/** The objects from which the operator makes these. Reading them tells a resource's status which one is missing. */
export function outboundSources(references: Reference[], { proxy, caBundle }: Settings): Reference[] {
  return references.flatMap(({ kind, name }): Reference[] => {
    if (name !== OUTBOUND_NAME) return [];
    if (kind === 'Secret') return proxy?.secretName ? [{ kind, name: proxy.secretName, keys: ['password'] }] : [];
    return caBundle ? [{ kind, name: caBundle.configMapName, keys: [caBundle.key] }] : [];
  });
}
