// Renders what a resource with `egress.hosts` needs to use the egress proxy: its login, its list, and its pod's way there.
import { egressPassword, hashToken } from '../../../routes/credentials.ts';
import { EGRESS, encodeHostList, HOST_LIST_LABEL, type HostList } from '../../../routes/egress.ts';
import { resolved, type Resolved } from '../../../routes/problem.ts';
import { GATEWAY } from '../../../routes/state.ts';
import { keyOf, type Child, type PodTemplate, type Resource } from '../../cluster/kinds.ts';
import type { Install } from '../../install/configuration.ts';
import { childName, childOf, LABEL } from '../labels.ts';
import { mergeOver } from '../merge.ts';
import { isContained, proxyEnv, URL_KEY, usesEgressProxy, withDefaultEnv } from '../outbound.ts';
import { base64 } from '../secret.ts';
import { hostsOf } from './hosts.ts';

/** The name of the Secret with the resource's login, and of the ConfigMap with its list. */
export const egressName = (owner: Resource): string => `${childName(owner)}.egress`;

/** The uid is part of it, so that a later resource of the same name has another password. */
const loginOf = (owner: Resource, key: string): string =>
  `${childName(owner)}:${egressPassword(key, `${childName(owner)}:${owner.metadata.uid}`)}`;

const isNoProxy = (variable: string): boolean => variable.toUpperCase() === 'NO_PROXY';

export function egressChildren(owner: Resource, { key }: Install): Child[] {
  if (!usesEgressProxy(owner)) return [];
  const login = loginOf(owner, key);
  const list: HostList = {
    resource: keyOf(owner),
    credentialHash: hashToken(login),
    hosts: hostsOf(owner),
    reportOnly: !isContained(owner),
  };
  const url = `http://${login}@${EGRESS.service}:${EGRESS.port}`;
  const children: Child[] = [
    { ...childOf(owner, 'Secret'), data: { [URL_KEY]: base64(url) } },
    {
      ...childOf(owner, 'ConfigMap', { labels: { [HOST_LIST_LABEL]: '' } }),
      data: encodeHostList(list),
    },
  ];
  return children.map((child) => ({ ...child, metadata: { ...child.metadata, name: egressName(owner) } }));
}

/** All that a pod takes at its start and cannot work without. A change to it restarts even an agent. */
export const egressInputs = (owner: Resource, { egress, key }: Install): string =>
  usesEgressProxy(owner) ? JSON.stringify([isContained(owner), egress, hashToken(loginOf(owner, key))]) : '';

/** A spec's own NO_PROXY is added to Cortex's, since without that an agent would lose its way to the gateway. */
function withProxyVariables(pod: PodTemplate, owner: Resource): PodTemplate {
  const own = (owner.spec.env ?? []).flatMap(({ name, value }) => (isNoProxy(name) && value ? value.split(',') : []));
  const env = proxyEnv({ valueFrom: { secretKeyRef: { name: egressName(owner), key: URL_KEY } } }, own);
  const direct = own.length > 0 ? env.filter(({ name }) => isNoProxy(name)) : [];
  return mergeOver(withDefaultEnv(pod, env), {
    spec: { containers: [{ name: pod.spec.containers[0]?.name, env: direct }] },
  });
}

export function withEgressProxy(pod: PodTemplate, owner: Resource, { egress }: Install): Resolved<PodTemplate> {
  if (!usesEgressProxy(owner)) return resolved(pod);
  if (!egress.ok) return egress;
  const hostAliases = [
    { ip: egress.value.proxy, hostnames: [EGRESS.service] },
    { ip: egress.value.gateway, hostnames: [GATEWAY.service] },
  ];
  const proxied = mergeOver(withProxyVariables(pod, owner), { spec: { hostAliases } });
  if (!isContained(owner)) return resolved(proxied);
  // The policy drops queries to the cluster's resolver. With one that nothing listens at, a lookup fails at once.
  const spec = { dnsPolicy: 'None', dnsConfig: { nameservers: ['127.0.0.1'] } };
  return resolved(mergeOver(proxied, { metadata: { labels: { [LABEL.contained]: 'true' } }, spec }));
}
