// Finds the cluster's nameservers, for the DNS policy.
import { getServers } from 'node:dns';
import { isIP } from 'node:net';

/**
 * The addresses that the kubelet gives pods for DNS, read from the operator's own pod, since its Role cannot see into
 * kube-system. Outside a pod the nameservers are those of some other machine, and none is returned.
 */
export function clusterNameservers(): string[] {
  return process.env.KUBERNETES_SERVICE_HOST ? getServers().filter((server) => isIP(server)) : [];
}
