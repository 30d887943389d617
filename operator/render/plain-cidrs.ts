// Writes an `ipBlock` that has `except` as the ranges that are left. The policy agent of EKS makes each exception a
// denial that beats the pod's other rules, those for DNS and the API server included.
import { containsCidr, excludeCidr } from 'cidr-tools';
import { z } from 'zod';
import type { NetworkPeer } from '../../crds/pod.ts';

const anyCidr = z.cidrv4().or(z.cidrv6());

function plainPeers(peer: NetworkPeer): NetworkPeer[] {
  const { cidr = '', except = [] } = peer.ipBlock ?? {};
  if (except.length === 0) return [peer];
  const isValid = [cidr, ...except].every((one) => anyCidr.safeParse(one).success) && containsCidr(cidr, except);
  // The API server says what is wrong with such a block.
  if (!isValid) return [peer];
  return excludeCidr(cidr, except).map((left) => ({ ...peer, ipBlock: { cidr: left } }));
}

/** A rule that is left with no peer is dropped, because a NetworkPolicy would read it as everyone. */
export function withPlainCidrs<Rule extends { to?: NetworkPeer[]; from?: NetworkPeer[] }>(rules: Rule[]): Rule[] {
  return rules.flatMap((rule) => {
    const side = rule.from ? 'from' : 'to';
    if (!rule[side]?.length) return rule;
    const peers = rule[side].flatMap(plainPeers);
    return peers.length > 0 ? { ...rule, [side]: peers } : [];
  });
}
