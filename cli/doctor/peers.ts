// Asks the API server which pods the peers of a NetworkPolicy select.
import type { NetworkPeer } from '../../crds/pod.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { TYPES } from '../../operator/cluster/kinds.ts';
import { everywhere, NAMESPACES } from './check.ts';

function selectorText({ matchLabels = {}, matchExpressions = [] }: NetworkPeer['podSelector'] = {}): string {
  const expressions = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator === 'Exists') return key;
    return operator === 'DoesNotExist' ? `!${key}` : `${key} ${operator.toLowerCase()} (${values.join()})`;
  });
  return [...Object.entries(matchLabels).map((pair) => pair.join('=')), ...expressions].join();
}

/** A range of addresses counts as a match, since it may stand for a proxy outside the cluster. */
export async function selectsAPod(client: KubeClient, peers: NetworkPeer[]): Promise<boolean> {
  for (const { ipBlock, namespaceSelector, podSelector } of peers) {
    if (ipBlock) return true;
    const labelSelector = namespaceSelector
      ? selectorText(namespaceSelector)
      : `kubernetes.io/metadata.name=${client.namespace}`;
    const namespaces = await client.list<KubeObject>(NAMESPACES, { labelSelector });
    const names = new Set(namespaces.items.map(({ metadata }) => metadata.name));
    const pods = await client.list<KubeObject>(everywhere(TYPES.Pod), { labelSelector: selectorText(podSelector) });
    if (pods.items.some(({ metadata }) => names.has(metadata.namespace ?? ''))) return true;
  }
  return false;
}
