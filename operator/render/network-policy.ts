// The namespace denies everything. Each policy here allows the flows of one kind of pod.
import { isIP } from 'node:net';
import { excludeCidr } from 'cidr-tools';
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { McpServer, McpServerSpec } from '../../crds/mcp-server.ts';
import type { EgressRule, NetworkPeer } from '../../crds/pod.ts';
import { PRIVATE_RANGES, RESERVED_RANGES, unbracketed } from '../../net/addresses.ts';
import { workspaceChildName, type Served } from '../../routes/compile.ts';
import { EGRESS } from '../../routes/egress.ts';
import { GATEWAY } from '../../routes/state.ts';
import { forwardsOf } from '../../workspace/bundle.ts';
import type { Child, Resource } from '../cluster/kinds.ts';
import { namespaceIn, type Settings } from '../install/settings.ts';
import { childOf, installObject, LABEL, podsOf, selectorOf, type Component } from './labels.ts';
import { isContained, reachesInternet } from './outbound.ts';
import { withPlainCidrs } from './plain-cidrs.ts';
import { OPERATOR_NAME } from './pod.ts';
import { PORT_NAME } from './server/pod.ts';

type Ports = NonNullable<EgressRule['ports']>;

const NOT_PUBLIC = [RESERVED_RANGES, PRIVATE_RANGES].flatMap(({ ipv4, ipv6 }) => [...ipv4, ...ipv6]);
const INTERNET: EgressRule = {
  to: excludeCidr(['0.0.0.0/0', '2000::/3'], NOT_PUBLIC).map((cidr) => ({ ipBlock: { cidr } })),
};

export const DNS_POLICY = 'cortex-dns';

const oneAddress = (ip: string): NetworkPeer => ({ ipBlock: { cidr: `${ip}/${isIP(ip) === 4 ? 32 : 128}` } });

/** A policy sees the pod behind a Service. NodeLocal DNSCache is such a pod on some clusters, and an address on others. */
const USUAL_RESOLVERS: NetworkPeer[] = [
  {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'kube-system' } },
    podSelector: {
      matchExpressions: [{ key: 'k8s-app', operator: 'In', values: ['kube-dns', 'coredns', 'node-local-dns'] }],
    },
  },
  oneAddress('169.254.20.10'),
];

const OPENSHIFT_RESOLVER: NetworkPeer = {
  namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'openshift-dns' } },
  podSelector: { matchLabels: { 'dns.operator.openshift.io/daemonset-dns': 'default' } },
};
/** Its Service has port 53, but a policy sees the pod's. */
const OPENSHIFT_DNS_PORT = 5353;

const tcp = (...ports: (number | string)[]): Ports => ports.map((port) => ({ port, protocol: 'TCP' }));
const pods = (...components: Component[]): NetworkPeer[] => components.map((one) => ({ podSelector: podsOf(one) }));

const udpAndTcp = (port: number): Ports => [{ port, protocol: 'UDP' }, ...tcp(port)];

function toDns({ dns }: Settings, nameservers: string[] = []): EgressRule[] {
  if (dns) return [{ to: dns, ports: [53, OPENSHIFT_DNS_PORT].flatMap(udpAndTcp) }];
  return [
    { to: [...USUAL_RESOLVERS, ...nameservers.map(oneAddress)], ports: udpAndTcp(53) },
    { to: [OPENSHIFT_RESOLVER], ports: udpAndTcp(OPENSHIFT_DNS_PORT) },
  ];
}

const dnsAndCollector = (settings: Settings): EgressRule[] => [
  ...toDns(settings),
  { to: settings.collector, ports: tcp(4317, 4318) },
];

function toProxy({ proxy }: Settings): EgressRule[] {
  if (!proxy || proxy.egress) return proxy?.egress ?? [];
  const { hostname, port, protocol } = new URL(proxy.url);
  const namespace = namespaceIn(hostname);
  const peer = namespace
    ? { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } } }
    : oneAddress(unbracketed(hostname));
  return [{ to: [peer], ports: tcp(Number(port || (protocol === 'https:' ? 443 : 80))) }];
}

/** The install's proxy is a way to the internet, so it is open only to a pod that has the internet anyway. */
const requested = (egress: McpServerSpec['egress'], settings: Settings): EgressRule[] => [
  ...(reachesInternet(egress) ? [INTERNET, ...toProxy(settings)] : []),
  ...(egress?.hosts ? [{ to: pods('egress'), ports: tcp(EGRESS.port) }] : []),
  ...(egress?.to ?? []),
];

function policy(podSelector: object, ingress: { from: NetworkPeer[]; ports: Ports }[], egress: EgressRule[]): object {
  return {
    podSelector,
    policyTypes: ['Ingress', 'Egress'],
    ingress: withPlainCidrs(ingress),
    egress: withPlainCidrs(egress),
  };
}

const instancesFor = (workspace: string): NetworkPeer[] => [
  { podSelector: { matchLabels: { ...podsOf('server').matchLabels, [LABEL.caller]: workspace } } },
];

/** Lets an instance reach its workspace's pod. The workspace's own policy narrows this to the declared ports. */
function toCaller({ workspace, spec }: Served): EgressRule[] {
  if (workspace === undefined || spec.guardrails?.rewriteLoopback !== 'caller') return [];
  // EKS opens a Service's address only to a peer whose selector matches the Service's own.
  return [{ to: [{ podSelector: { matchLabels: { [LABEL.workload]: workspaceChildName(workspace) } } }] }];
}

export function workspacePolicy(workspace: AgentWorkspace, settings: Settings): Child {
  const { metadata, spec } = workspace;
  const declared = forwardsOf(spec.ports).map(({ outer }) => outer);
  const hosted = declared.filter((_, at) => spec.ports?.[at]?.host);
  const ingress = [
    { from: instancesFor(metadata.name), ports: tcp(...declared) },
    { from: settings.traefik, ports: tcp(...hosted) },
    // A rule with no ports is dropped, because a NetworkPolicy would read it as all ports.
  ].filter(({ ports }) => ports.length > 0);
  const egress = [
    ...(isContained(workspace) ? [] : toDns(settings)),
    { to: pods('gateway'), ports: tcp(GATEWAY.port) },
    ...requested(spec.egress, settings),
  ];
  const rules = policy({ matchLabels: selectorOf(workspace) }, ingress, egress);
  return { ...childOf(workspace, 'NetworkPolicy'), spec: rules };
}

export function serverPolicy(server: Served, settings: Settings): Child {
  // The port is given by name, so that old and new pods are both admitted while a change of port rolls out.
  const ingress = [{ from: pods('gateway'), ports: tcp(PORT_NAME) }];
  const usual = isContained(server) ? [] : dnsAndCollector(settings);
  const egress = [...usual, ...toCaller(server), ...requested(server.spec.egress, settings)];
  return { ...childOf(server, 'NetworkPolicy'), spec: policy({ matchLabels: selectorOf(server) }, ingress, egress) };
}

/** A NetworkPolicy cannot name a host, so an address with a host name opens its port on every pod. */
function toAddress(address: string): EgressRule {
  const colon = address.lastIndexOf(':');
  const host = unbracketed(address.slice(0, colon));
  const peer = isIP(host) ? oneAddress(host) : { namespaceSelector: {} };
  return { to: [peer], ports: tcp(Number(address.slice(colon + 1))) };
}

/** An issuer with a public name is already covered by INTERNET, and one with a private name by `privateRanges`. */
function issuerAddress({ oidc }: Settings): string[] {
  if (!oidc) return [];
  const { hostname, port, protocol } = new URL(oidc.issuer);
  const inCluster = /^[^.]+$|\.svc(\.|$)/.test(hostname);
  return inCluster || isIP(unbracketed(hostname)) ? [`${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`] : [];
}

export function gatewayPolicy(settings: Settings, servers: McpServer[]): Child {
  const processors = servers.flatMap(({ spec }) => spec.guardrails?.processors ?? []).map(({ address }) => address);
  const route = settings.httpRoute ?? settings.ingress;
  const ingress = [
    { from: [...settings.traefik, ...pods('workspace')], ports: tcp(GATEWAY.port) },
    // No peers means any source. That gives nobody more than the route does, since this port asks for a credential.
    ...(route ? [{ from: route.from ?? [], ports: tcp(GATEWAY.port) }] : []),
    { from: [...pods('gateway', 'operator'), ...settings.collector], ports: tcp(GATEWAY.internalPort) },
  ];
  const egress = [
    ...dnsAndCollector(settings),
    { to: settings.apiServer, ports: tcp(...settings.apiServerPorts) },
    { to: pods('server') },
    { to: pods('gateway'), ports: tcp(GATEWAY.internalPort) },
    { to: pods('egress'), ports: tcp(EGRESS.internalPort) },
    INTERNET,
    ...toProxy(settings),
    ...settings.privateRanges.map((cidr) => ({ to: [{ ipBlock: { cidr } }] })),
    ...[...new Set([...processors, ...issuerAddress(settings)])].sort().map(toAddress),
    ...settings.gatewayEgress,
  ];
  return { ...installObject('NetworkPolicy', GATEWAY.service), spec: policy(podsOf('gateway'), ingress, egress) };
}

export function egressProxyPolicy(settings: Settings): Child {
  const ingress = [
    { from: pods('server', 'workspace'), ports: tcp(EGRESS.port) },
    { from: [...pods('gateway'), ...settings.collector], ports: tcp(EGRESS.internalPort) },
  ];
  const apiServer = { to: settings.apiServer, ports: tcp(...settings.apiServerPorts) };
  const egress = [...dnsAndCollector(settings), apiServer, INTERNET, ...toProxy(settings)];
  return { ...installObject('NetworkPolicy', EGRESS.service), spec: policy(podsOf('egress'), ingress, egress) };
}

/** The operator's access to the API server is in the manifests, where no setting can cut it off. */
export function operatorPolicy(settings: Settings): Child {
  const ingress = [{ from: settings.collector, ports: tcp('metrics') }];
  const egress = [...dnsAndCollector(settings), { to: pods('gateway'), ports: tcp(GATEWAY.internalPort) }];
  return { ...installObject('NetworkPolicy', OPERATOR_NAME), spec: policy(podsOf('operator'), ingress, egress) };
}

/**
 * The nameservers are known only in the cluster, so neither the manifests nor `cortex render` can name them. This one
 * policy opens them to every pod of Cortex that is not contained, and all others stay the same on every cluster.
 */
export function dnsPolicy(settings: Settings, nameservers: string[], contained: Resource[]): Child {
  // A pod from before its resource had `egress.hosts` lacks the label, and may run on while its successor is held up.
  const byName = Object.entries({ McpServer: LABEL.server, AgentWorkspace: LABEL.workspace }).flatMap(([kind, key]) => {
    const values = contained
      .filter((one) => one.kind === kind)
      .map(({ metadata }) => metadata.name)
      .sort();
    return values.length > 0 ? { key, operator: 'NotIn', values } : [];
  });
  const podSelector = {
    matchExpressions: [
      { key: LABEL.component, operator: 'Exists' },
      { key: LABEL.contained, operator: 'DoesNotExist' },
      ...byName,
    ],
  };
  const spec = { podSelector, policyTypes: ['Egress'], egress: withPlainCidrs(toDns(settings, nameservers)) };
  return { ...installObject('NetworkPolicy', DNS_POLICY), spec };
}
