// Pure: policies and pods to an nftables script. Each pod gets a chain for each direction in which it is isolated.
import { overIpv6 } from '../environment.ts';
import { POD_RANGE } from '../local/network.ts';
import type { Peer, Policy, Port, Selector } from './schema.ts';

type Labels = Record<string, string>;

export interface Pod {
  address: string;
  namespace: string;
  labels: Labels;
  namespaceLabels: Labels;
  ports: { name?: string; protocol: string; containerPort: number }[];
}

const IP = overIpv6() ? 'ip6' : 'ip';

/** This is IPv6's ARP, which no policy governs. */
const NEIGHBOURS = overIpv6() ? ['icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept'] : [];

const DIRECTIONS = {
  Egress: {
    own: `${IP} saddr`,
    other: `${IP} daddr`,
    rulesOf: (policy: Policy) => policy.egress.map(({ to, ports }) => ({ peers: to, ports })),
  },
  Ingress: {
    own: `${IP} daddr`,
    other: `${IP} saddr`,
    rulesOf: (policy: Policy) => policy.ingress.map(({ from, ports }) => ({ peers: from, ports })),
  },
};

type Direction = keyof typeof DIRECTIONS;

export function selects({ matchLabels, matchExpressions }: Selector, labels: Labels): boolean {
  const meets = ({ key, operator, values }: Selector['matchExpressions'][number]) => {
    const [present, listed] = [Object.hasOwn(labels, key), values.includes(labels[key]!)];
    return { In: listed, NotIn: !listed, Exists: present, DoesNotExist: !present }[operator];
  };
  return Object.entries(matchLabels).every(([key, value]) => labels[key] === value) && matchExpressions.every(meets);
}

const oneOf = (field: string, pods: Pod[]) =>
  pods.length === 0 ? [] : [`${field} { ${pods.map(({ address }) => address).join(', ')} }`];

// The two functions below return alternatives: none matches no packet, and an empty one matches all.

function peerMatches(peer: Peer, field: string, namespace: string, pods: Pod[]): string[] {
  const { ipBlock, namespaceSelector, podSelector } = peer;
  // A pod has an address of only one family.
  if (ipBlock && ipBlock.cidr.includes(':') !== overIpv6()) return [];
  if (ipBlock) return [[`${field} ${ipBlock.cidr}`, ...ipBlock.except.map((cidr) => `${field} != ${cidr}`)].join(' ')];

  const selected = pods
    .filter((pod) =>
      namespaceSelector ? selects(namespaceSelector, pod.namespaceLabels) : pod.namespace === namespace,
    )
    .filter((pod) => !podSelector || selects(podSelector, pod.labels));
  return oneOf(field, selected);
}

function portMatches({ protocol, port, endPort }: Port, destinations: Pod[]): string[] {
  const transport = protocol.toLowerCase();
  if (port === undefined) return [`meta l4proto ${transport}`];
  if (typeof port === 'number')
    return [`${transport} dport ${endPort && endPort > port ? `${port}-${endPort}` : port}`];
  return destinations.flatMap(({ address, ports }) =>
    ports
      .filter((declared) => declared.name === port && declared.protocol === protocol)
      .map(({ containerPort }) => `${IP} daddr ${address} ${transport} dport ${containerPort}`),
  );
}

function allowances(pod: Pod, direction: Direction, policy: Policy, pods: Pod[]): string[] {
  const { other, rulesOf } = DIRECTIONS[direction];
  const destinations = direction === 'Ingress' ? [pod] : pods;
  return rulesOf(policy).flatMap(({ peers, ports }) => {
    const who = peers.length === 0 ? [''] : peers.flatMap((peer) => peerMatches(peer, other, policy.namespace, pods));
    const where = ports.length === 0 ? [''] : ports.flatMap((port) => portMatches(port, destinations));
    return who.flatMap((peer) => where.map((port) => `${peer} ${port} return`));
  });
}

const chain = (name: string, rules: string[]) => [`chain ${name} {`, ...rules, '}'].join('\n');

function chainsOf(direction: Direction, policies: Policy[], pods: Pod[]): string[] {
  const { own, other } = DIRECTIONS[direction];
  const [chains, jumps]: [string[], string[]] = [[], []];
  for (const pod of pods) {
    const isolating = policies
      .filter(({ namespace, policyTypes }) => namespace === pod.namespace && policyTypes.includes(direction))
      .filter(({ podSelector }) => selects(podSelector, pod.labels));
    if (isolating.length === 0) continue;
    const name = `${direction}-${pod.address.replaceAll(':', '.')}`;
    const allowed = isolating.flatMap((policy) => allowances(pod, direction, policy, pods));
    chains.push(chain(name, [`${other} ${pod.address} return`, ...allowed, 'drop']));
    jumps.push(`${own} ${pod.address} jump ${name}`);
  }
  // A pod that is gone from the API may run a moment longer, and must not be freer than it was.
  const known = oneOf(own, pods).map((match) => `${match} return`);
  return [...chains, chain(direction, [...jumps, ...known, `${own} ${POD_RANGE} drop`])];
}

/** Both hooks come after a Service's DNAT. What the node itself sends passes neither, so probes and tests get in. */
export function renderRuleset(policies: Policy[], pods: Pod[]): string {
  const hook = (name: string) => [`type filter hook ${name} priority -10`, 'ct state established,related accept'];
  return [
    // One script is one transaction, so no packet meets the gap between the old table and the new.
    `add table ${IP} network-policy`,
    `delete table ${IP} network-policy`,
    `table ${IP} network-policy {`,
    ...chainsOf('Egress', policies, pods),
    ...chainsOf('Ingress', policies, pods),
    chain('between-pods', [...hook('forward'), 'jump Egress', 'jump Ingress']),
    chain('to-node', [...hook('input'), ...NEIGHBOURS, 'iifname "veth*" jump Egress']),
    '}\n',
  ].join('\n');
}
